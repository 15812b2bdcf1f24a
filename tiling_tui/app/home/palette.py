"""The command palette: every job, and every action of the screen below, by name."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content

from tiling_tui.app.parts.form import TextField
from tiling_tui.app.parts.key_bar import key_name, worded_bindings
from tiling_tui.app.parts.page import Dialog, Page
from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import MUTED, Line, joined, padded, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.app.routes import MENU
from tiling_tui.core.text import text

NAME_WIDTH = 25
_ONLY_MOVES = ("move", "turn_page", "choose", "step", "palette", "interrupt")


class Command(NamedTuple):
    name: Line
    remark: Line
    run: Callable[[], object]

    def line(self) -> Content:
        return joined(padded(self.name, NAME_WIDTH), HANG, styled(self.remark, MUTED))


class Palette(Dialog[Callable[[], object]]):
    DEFAULT_CSS = """
    Palette { align-vertical: top; }
    """

    def __init__(self, below: Page) -> None:
        super().__init__(text("app.key.palette"))
        self._commands = list(_commands(below))
        self._search, self._listing = TextField(text("home.palette.search")), VerticalGroup()

    def compose_body(self) -> ComposeResult:
        yield from (self._search, self._listing)

    async def on_mount(self) -> None:
        await self.on_field_changed()

    async def on_field_changed(self) -> None:
        await self._listing.remove_children()
        await self._listing.mount_all(Row(found.line, partial(self.answer, found.run)) for found in self._matches())

    def on_field_submitted(self) -> None:
        if matches := self._matches():
            self.answer(matches[0].run)

    def _matches(self) -> list[Command]:
        words = self._search.value.lower().split()
        return [command for command in self._commands if all(word in command.line().plain.lower() for word in words)]


def _commands(page: Page) -> Iterator[Command]:
    """The jobs come before Help and Quit, so that Enter alone does something useful."""
    for item in MENU:
        job, about = text(f"home.job.{item.name}"), text(f"home.about.{item.name}")
        yield Command(job, about, partial(page.shell.run_menu_item, item.name))
    for binding in worded_bindings(page):
        if binding.action.partition("(")[0] not in _ONLY_MOVES:
            yield Command(text(binding.description), key_name(binding), partial(page.app.simulate_key, binding.key))
