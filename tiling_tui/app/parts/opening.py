"""The dialog that picks a file, and the box that takes a paste."""

import os
import re
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.message import Message
from textual.widgets import TextArea

from tiling_tui.app.parts.form import TextField
from tiling_tui.app.parts.page import Dialog
from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import Wording, styled
from tiling_tui.core.source import Source, source_from
from tiling_tui.core.text import text

LISTED = 40
SCANNED = 20_000


def pasted_source(content: str) -> Source:
    return source_from("<paste>", content)


def pasted_input(content: str) -> Path | Source:
    """A path stands for its file, even one that is missing: read as a log, it would show no fault."""
    path = os.path.expanduser(content.strip().strip("'\""))
    is_path = os.path.exists(path) or re.fullmatch(r"[\w.+-]*(?:/[\w.+-]*)+", path)
    return Path(path) if is_path else pasted_source(content)


class OpenDialog(Dialog[Path]):
    """Lists what matches the typed path. With `folders`, a folder can be the answer too."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete", "app.key.complete", priority=True)]

    def __init__(self, heading: Wording | None = None, *, folders: bool = False) -> None:
        super().__init__(heading or text("app.open.title"))
        self._takes_folders = folders
        self._path = TextField(text("app.open.path"), help=text("app.open.help"))
        self._path.input.select_on_focus = False
        self._listing = VerticalGroup()

    def compose_body(self) -> ComposeResult:
        yield from (self._path, self._listing)

    async def on_mount(self) -> None:
        await self.on_field_changed()

    async def on_field_changed(self) -> None:
        self._path.remark("")
        is_answer = self._takes_folders and os.path.isdir(os.path.expanduser(self._path.input.value.strip()))
        self._path.show_help(text("app.open.this_folder" if is_answer else "app.open.help"))
        await self._listing.remove_children()
        await self._listing.mount_all(Row(path, partial(self._choose, path)) for path in self._matches()[:LISTED])

    def on_field_submitted(self) -> None:
        typed = self._path.input.value.strip()
        path = Path(os.path.expanduser(typed))
        if os.path.isfile(path) or (typed and self._takes_folders and os.path.isdir(path)):
            self.answer(path)
        elif typed and os.path.isdir(path):
            self._type(os.path.join(typed, ""))
        elif len(matches := self._matches()) == 1:
            self._choose(matches[0])
        elif matches:
            self.action_move(1)
        else:
            self._path.remark(text("app.open.missing", path=typed))

    def action_complete(self) -> None:
        if matches := self._matches():
            self._type(os.path.commonprefix(matches))  # noqa: RUF071 - completion does go by characters

    def _choose(self, path: str) -> None:
        if path.endswith(os.sep):
            self._type(path)
        else:
            self.answer(Path(os.path.expanduser(path)))

    def _type(self, path: str) -> None:
        self._path.input.value = styled(path).plain
        self._path.input.cursor_position = len(path)
        self._path.focus()

    def _matches(self) -> list[str]:
        folder, start = os.path.split(self._path.input.value.strip())
        try:
            with os.scandir(os.path.expanduser(folder) or ".") as entries:
                names = [
                    entry.name + (os.sep if entry.is_dir() else "")
                    for entry in islice(entries, SCANNED)
                    if entry.name.startswith(start) and (start or not entry.name.startswith("."))
                ]
        except (OSError, ValueError):
            return []
        return [os.path.join(folder, name) for name in sorted(names)]


class PasteArea(TextArea):
    """A paste is handed over whole and at once, since showing a large one freezes the screen. Typing works too."""

    DEFAULT_CSS = """
    PasteArea {
        height: 1fr; min-height: 4; border: round $panel; background: $background;
        &:focus { border: round $accent; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "submit", "app.key.submit")]

    @dataclass
    class Given(Message):
        source: Source

    def __init__(self, placeholder: Wording, **options: Any) -> None:
        super().__init__(soft_wrap=False, highlight_cursor_line=False, **options)
        self.cursor_blink = False
        self._placeholder_wording = placeholder
        self.reword()

    def reword(self) -> None:
        self.placeholder = styled(self._placeholder_wording)

    def action_submit(self) -> None:
        if self.text.strip():
            self.post_message(self.Given(pasted_source(self.text)))

    async def _on_paste(self, event: events.Paste) -> None:
        event.prevent_default()
        event.stop()
        if event.text.strip():
            self.post_message(self.Given(pasted_source(event.text)))
