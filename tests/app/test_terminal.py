import os
import pty
from contextlib import suppress

import pytest

from tiling_tui.app.terminal_input import PASTE_END, PASTE_START, TerminalDecoder
from tiling_tui.app.terminal_output import TerminalOutput


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_paste_arrives_whole_wherever_a_read_ends(encoding):
    log = "\x1b[31m错误 507035\x1b[0m\r"
    sent = b"a" + PASTE_START + log.encode(encoding) + PASTE_END + "中".encode()
    for cut in range(4, len(sent)):
        pastes = []
        decoder = TerminalDecoder(pastes.append)
        assert (decoder.decode(sent[:cut]) + decoder.decode(sent[cut:]), pastes) == ("a中", [log])


def test_escape_and_bad_bytes_pass_at_once():
    decoder = TerminalDecoder(pytest.fail)
    assert [decoder.decode(b"\x1b"), decoder.decode(b"\xb4q")] == ["\x1b", "\ufffdq"]


def test_output_to_a_terminal_that_has_gone_is_dropped():
    ours, theirs = pty.openpty()
    os.close(ours)
    with suppress(OSError), open(theirs, "w") as terminal:
        with pytest.raises(OSError):
            terminal.write("x" * 100_000)
        output = TerminalOutput(terminal)
        output.write("x" * 100_000)
        output.flush()
        survived = True
    assert survived
