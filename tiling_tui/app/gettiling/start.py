"""The ways in: a paste, a file, or the form."""

from typing import Any, ClassVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from tiling_tui.app.parts.opening import OpenDialog, PasteArea, pasted_input
from tiling_tui.app.parts.page import Frame
from tiling_tui.app.parts.words import MUTED, Words
from tiling_tui.core.text import text


class StartPane(Vertical):
    """What is given opens on the screen that suits it, so a log or a dump may be pasted here too."""

    DEFAULT_CSS = """
    StartPane { padding: 1 1 0 1; }
    StartPane > Words { padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+o", "open", "app.key.open", priority=True),
        Binding("ctrl+n", "form", "code_screen.key.form", priority=True),
    ]

    @property
    def _frame(self) -> Frame[Any]:
        return cast(Frame[Any], self.screen)

    def compose(self) -> ComposeResult:
        yield Words(text("code_screen.start.ask"), "bold")
        yield Words(text("code_screen.start.promise"), MUTED)
        yield PasteArea(text("code_screen.start.placeholder"))

    def on_paste_area_given(self, event: PasteArea.Given) -> None:
        self._frame.shell.open_input(pasted_input(event.source.text))

    def action_open(self) -> None:
        self._frame.shell.ask(OpenDialog(), self._frame.shell.open_input)

    def action_form(self) -> None:
        from tiling_tui.app.gettiling.calls_form import CallsForm

        self.app.push_screen(CallsForm(self._frame.shell.workspace.chip))
