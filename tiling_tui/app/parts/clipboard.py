"""Copying. Over SSH nothing confirms that a copy arrived, so the wording never says that it did."""

import os
import subprocess
from contextlib import suppress
from typing import Any

from tiling_tui.app.parts.page import Frame
from tiling_tui.base.text import text


def copy(frame: Frame[Any], content: str) -> None:
    content = content.encode(errors="replace").decode()
    frame.app.copy_to_clipboard(content)
    is_in_tmux = not frame.app.is_headless and _fill_tmux_buffer(content)
    frame.say(text("app.copied_tmux") if is_in_tmux else text("app.copied"))


def _fill_tmux_buffer(content: str) -> bool:
    """By default tmux drops an app's own clipboard request. Before 3.2 it has no -w, which passes the text on."""
    if not os.environ.get("TMUX"):
        return False
    for flags in (["-w"], []):
        with suppress(OSError, subprocess.SubprocessError):
            command = ["tmux", "load-buffer", *flags, "-"]
            subprocess.run(command, input=content.encode(), capture_output=True, timeout=1, check=True)
            return True
    return False
