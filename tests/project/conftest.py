import shutil
from pathlib import Path

import pytest

from tiling_tui.cann.project import mending, sweep

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def short_sweeps(monkeypatch):
    """The most telling sizes come first, so a short sweep finds what these tests plant."""
    monkeypatch.setattr(sweep, "CASES", 24)
    monkeypatch.setattr(mending, "COMPARED", 12)
    monkeypatch.setattr(mending, "TRIALS_IN_A_SWEEP", 20)
    monkeypatch.setattr(mending, "NEIGHBOURS", 6)


@pytest.fixture
def operator(tmp_path):
    """Copies one of our operators, replacing each `old` text with its `new` wherever it stands."""

    def copy(name, *old_and_new, to=None):
        source = ROOT / "examples/gelu" if name == "gelu" else ROOT / "benchmarks/cases/projects" / name
        folder = Path(shutil.copytree(source, tmp_path / (to or name)))
        for old, new in zip(old_and_new[::2], old_and_new[1::2], strict=True):
            holders = [path for path in folder.rglob("*.*") if old in path.read_text(encoding="utf-8")]
            assert holders, old
            for path in holders:
                path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
        return folder

    return copy
