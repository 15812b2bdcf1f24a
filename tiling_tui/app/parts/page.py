"""The frames that screens and dialogs share: a title, a body, a line for news and the keys."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen, Screen

from tiling_tui.app.child.job import ChildJob
from tiling_tui.app.child.worker import Job
from tiling_tui.app.parts.key_bar import KeyBar
from tiling_tui.app.parts.rows import Body
from tiling_tui.app.parts.words import ACCENT, MUTED, Drawing, Wording, Words, joined, padded, styled
from tiling_tui.app.workspace import Workspace
from tiling_tui.core.control import Progress
from tiling_tui.core.findings import Report
from tiling_tui.core.source import Source

Answer = TypeVar("Answer")


class Shell(Protocol):
    """What screens may ask of the app, which they do not import."""

    workspace: Workspace

    def ask(self, dialog: "Dialog[Answer]", then: Callable[[Answer], object]) -> None: ...
    def say(self, wording: Wording, style: str = "") -> None: ...
    def explain(self, name: str) -> None: ...
    def open_input(self, given: Path | Source) -> None: ...
    def open_problem(self, document: Mapping[str, Any]) -> None: ...
    def run_menu_item(self, name: str) -> None: ...
    def probe_in_background(self) -> None: ...
    def refresh_titles(self) -> None: ...


class Frame(Screen[Answer]):
    DEFAULT_CSS = """
    Frame #news { padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move(1)", "app.key.down", show=False, key_display="↓"),
        Binding("up", "move(-1)", "app.key.up", show=False, key_display="↑"),
        Binding("pagedown", "turn_page(1)", "app.key.page_down", show=False, key_display="PgDn"),
        Binding("pageup", "turn_page(-1)", "app.key.page_up", show=False, key_display="PgUp"),
    ]

    def __init__(self, heading: Wording, about: Wording = "") -> None:
        """`about` is what the help says that the screen is for."""
        super().__init__()
        self.heading, self.about = heading, about
        self.job: ChildJob | None = None

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def say(self, wording: Wording, style: str = "") -> None:
        """News, shown above the keys until the next key is pressed."""
        for news in self.query("#news").results(Words):
            news.show(wording, style)

    def start_job(
        self, job: Job, on_done: Callable[[Report], object], on_progress: Callable[[Progress], object] | None = None
    ) -> None:
        """Replaces any job that is running. A cancelled one ends with the status `cancelled`."""
        self.drop_job()

        def progressed(progress: Progress) -> object:
            return on_progress(progress) if on_progress and self.job is child else None

        def finished(report: Report) -> object:
            if self.job is not child:
                return None
            self.job = None
            self.refresh_bindings()
            return on_done(report)

        def relay(callback: Callable[..., object], value: Progress | Report) -> None:
            if self.is_running:
                self.call_later(callback, value)

        self.job = child = ChildJob(job, lambda p: relay(progressed, p), lambda r: relay(finished, r))
        self.refresh_bindings()

    def drop_job(self) -> None:
        """End the job and ignore whatever it still sends."""
        if self.job:
            self.job.cancel()
            self.job = None

    def on_unmount(self) -> None:
        self.drop_job()

    def action_move(self, direction: int) -> None:
        if body := self._visible_body():
            body.move(direction)

    def action_turn_page(self, direction: int) -> None:
        if body := self._visible_body():
            body.scroll_relative(y=direction * max(body.size.height - 2, 1), animate=False, immediate=True)

    def _visible_body(self) -> Body | None:
        return next((body for body in self.query(Body) if body.region.area), None)


class Page(Frame[None]):
    """A whole screen. Esc cancels its job, or else goes back."""

    DEFAULT_CSS = """
    Page > #title { height: 1; padding: 0 1; background: $panel; }
    Page > #page { height: 1fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back", "app.key.back")]

    def compose(self) -> ComposeResult:
        yield Drawing(self._title_line, id="title")
        with Vertical(id="page"):
            yield from self.compose_body()
        yield Words(id="news")
        yield KeyBar()

    def action_back(self) -> None:
        if self.job:
            self.job.cancel()
        elif self.is_active:
            self.dismiss()

    def corner(self) -> Wording:
        """What stands at the right of the title."""
        return self.shell.workspace.chip_label()

    def follow_workspace(self) -> None:
        """The workspace's chip has changed."""
        self.refresh_title()

    def refresh_title(self) -> None:
        for title in self.query("#title").results(Drawing):
            title.reword()

    def _title_line(self, width: int) -> Content:
        corner = styled(self.corner(), MUTED)
        title = joined(styled("tiling-tui", f"bold {ACCENT}"), "  ", styled(self.heading, "bold"))
        room = max(width - corner.cell_length, 2)
        return joined(padded(title.truncate(room - 1, ellipsis=True), room), corner)


class Dialog(Frame[Answer | None], ModalScreen[Answer | None]):
    """A box over the screen. Esc closes it with None."""

    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 70%;
        & > #box { width: 100%; max-width: 100; height: auto; border: round $accent; background: $background; }
        & #title { padding: 0 1; text-style: bold; }
        & Body { height: auto; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "app.key.close")]
    _FRAME_LINES = 8
    """Borders, title, news and keys: what the body must leave room for."""

    def compose(self) -> ComposeResult:
        with Vertical(id="box"):
            yield Words(self.heading, id="title")
            with Body():
                yield from self.compose_body()
            yield Words(id="news")
            yield KeyBar()

    def on_resize(self) -> None:
        self.query_one(Body).styles.max_height = max(self.size.height - self._FRAME_LINES, 3)

    def answer(self, value: Answer | None) -> None:
        if self.is_active:  # A second key can arrive while the dialog is closing.
            self.dismiss(value)

    def action_close(self) -> None:
        self.answer(None)
