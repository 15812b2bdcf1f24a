"""Decodes what the terminal sends, in place of Textual's own decoder.

That one ends the app at a GBK byte, and its parser turns colour codes inside a pasted log into key presses.
"""

import codecs
from collections.abc import Callable

from tiling_tui.core.source import decode

PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"
_SHORTEST_HELD = 3
"""A shorter start of the mark may be the Esc key, which must not wait."""


class TerminalDecoder:
    def __init__(self, on_paste: Callable[[str], object]) -> None:
        self._on_paste = on_paste
        self._keys = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._pending = bytearray()
        self._is_in_paste = False

    def decode(self, data: bytes, final: bool = False) -> str:
        """Returns the keys. A paste goes to `on_paste`, whole."""
        searched = max(len(self._pending) - len(PASTE_END), 0)
        self._pending += data
        keys = bytearray()
        while (position := self._pending.find(PASTE_END if self._is_in_paste else PASTE_START, searched)) >= 0:
            if self._is_in_paste:
                self._on_paste(decode(bytes(self._pending[:position])))
            else:
                keys += self._pending[:position]
            del self._pending[: position + len(PASTE_END)]
            self._is_in_paste, searched = not self._is_in_paste, 0
        if not self._is_in_paste:
            sizes = range(_SHORTEST_HELD, len(PASTE_START))
            ready = len(self._pending) - next((n for n in sizes if self._pending.endswith(PASTE_START[:n])), 0)
            keys += self._pending[:ready]
            del self._pending[:ready]
        return self._keys.decode(bytes(keys), final)
