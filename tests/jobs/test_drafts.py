import json
import random
import signal
import subprocess
import sys
import time

import pytest

from tiling_tui.app.drafts import DraftFile, waiting_drafts
from tiling_tui.core.files import state_folder


def saved(document):
    file = DraftFile()
    file.save(document, "shape")
    return file


def test_a_draft_is_offered_only_once_its_owner_lets_go():
    file = saved({"M": "12x"})
    assert waiting_drafts() == []
    file.release()
    assert [(draft.document, draft.step) for draft in waiting_drafts()] == [({"M": "12x"}, "shape")]


def test_two_copies_that_resume_one_draft_both_keep_their_work():
    original = saved({"M": "1"})
    original.release()
    first, second = DraftFile(original.path), DraftFile(original.path)
    first.save({"M": "2"}, "shape")
    second.save({"M": "3"}, "shape")
    first.release()
    second.release()
    assert sorted(draft.document["M"] for draft in waiting_drafts()) == ["2", "3"]


def test_a_draft_that_another_copy_has_open_cannot_be_discarded():
    owner = saved({"M": "1"})
    DraftFile(owner.path).discard()
    assert owner.path.exists()
    owner.discard()
    assert list(owner.path.parent.iterdir()) == []


def test_a_draft_in_format_1_opens():
    folder = state_folder() / "drafts"
    folder.mkdir(parents=True)
    (folder / "a.json").write_text('{"format": 1, "step": "options", "document": {"type": "vector", "fixed": {}}}')
    assert [(draft.step, draft.document) for draft in waiting_drafts()] == [
        ("options", {"type": "vector", "fixed": {}})
    ]


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b'{"format": 2}', b'{"format": 1, "document": 3}'])
def test_a_file_that_cannot_be_read_is_left_alone(content):
    folder = state_folder() / "drafts"
    folder.mkdir(parents=True)
    (folder / "a.json").write_bytes(content)
    assert waiting_drafts() == []
    assert (folder / "a.json").read_bytes() == content


WRITER = """
import json, sys
from pathlib import Path
from tiling_tui.core.files import write_atomically
from tiling_tui.app.drafts import DraftFile
draft = DraftFile()
for turn in range(10**9):
    document = {"id": "ab"[turn % 2] * 200_000}
    draft.save(document, "shape")
    write_atomically(Path(sys.argv[1]), json.dumps(document), overwrite=True)
    if turn == 0:
        print(flush=True)
"""


def test_a_kill_during_a_save_or_an_export_leaves_a_whole_file(tmp_path):
    exported, pauses = tmp_path / "input.json", random.Random(1)
    whole = [{"id": letter * 200_000} for letter in "ab"]
    for kills in range(1, 7):
        with subprocess.Popen([sys.executable, "-c", WRITER, exported], stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            time.sleep(pauses.uniform(0, 0.03))
            writer.send_signal(signal.SIGKILL)
        assert json.loads(exported.read_text()) in whole
        assert [draft.document in whole for draft in waiting_drafts()] == [True] * kills
