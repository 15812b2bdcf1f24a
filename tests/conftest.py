import gc
import tempfile
from pathlib import Path

import pytest

from tiling_tui.core.catalogue import set_language
from tiling_tui.core.rulebook import use_rule_folders


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the developer's own rules, drafts, logs or locale."""
    # pytest's own numbering would list every earlier test's folder.
    homes = tmp_path_factory.getbasetemp() / "homes"
    homes.mkdir(exist_ok=True)
    home = Path(tempfile.mkdtemp(dir=homes))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    for name in ("ASCEND_HOME_PATH", "ASCEND_PROCESS_LOG_PATH", "ASCEND_WORK_PATH", "ASCEND_RT_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    set_language("en")
    use_rule_folders(())
    return home


def pytest_addoption(parser):
    parser.addoption("--key-seed", default="0", help="another seed for the random keys that drive the app")


def pytest_collection_finish():
    """The collector would otherwise search the whole collection again and again."""
    gc.freeze()
    gc.set_threshold(50_000)
