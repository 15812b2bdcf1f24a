import os

import pytest

from tiling_tui.core.files import write_atomically
from tiling_tui.core.source import source_from


def test_an_existing_file_is_replaced_only_on_request_and_keeps_its_mode_and_link(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    with pytest.raises(FileExistsError):
        write_atomically(link, "new")
    write_atomically(link, "新", overwrite=True)
    assert (link.is_symlink(), target.read_text(encoding="utf-8"), target.stat().st_mode & 0o777) == (True, "新", 0o600)


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    target = tmp_path / "target"
    target.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="target"):
        write_atomically(target, "new", overwrite=True)
    assert (target.read_text(), list(tmp_path.iterdir())) == ("old", [target])


TEXTS = [
    '{"M"：4096}',
    '{"id":"测"}',
    "// 注释\nint a;",
    "x µs ° × y",
    "{}",
    "\x1b[31m[ERROR]\x1b[0m x",
    '{"id":"café"}',
]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gbk", "cp1252"]
)
def test_short_text_is_read_in_any_usual_encoding(encoding):
    for content in TEXTS:
        saved = content.encode(encoding, errors="ignore")
        if saved.decode(encoding) == content:
            assert source_from("", saved).text == content


def test_zeros_in_narrow_text_stay_zeros():
    assert source_from("", b"\0" * 300 + b"[ERROR] x").text.endswith("\0[ERROR] x")
