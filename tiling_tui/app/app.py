"""Wires the screens together. Each is imported when first shown, to keep the first frame quick."""

import asyncio
import signal
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.screen import Screen

from tiling_tui.app import routes
from tiling_tui.app.child.background_probe import probe_this_host
from tiling_tui.app.child.job import ChildJob
from tiling_tui.app.home.screen import HomeScreen
from tiling_tui.app.parts.page import Answer, Dialog, Frame, Page
from tiling_tui.app.parts.type_ahead import TypeAhead
from tiling_tui.app.parts.words import BAD, Wording
from tiling_tui.app.theme import THEME, theme_name
from tiling_tui.app.workspace import Workspace
from tiling_tui.core.catalogue import LANGUAGES, language, set_language
from tiling_tui.core.findings import Report
from tiling_tui.core.source import Source
from tiling_tui.core.text import text


class TilingApp(App[None]):
    TITLE = "tiling-tui"
    ENABLE_COMMAND_PALETTE = False  # Textual's speaks English only, so home/palette.py takes its place.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "help", "app.key.help", priority=True),
        Binding("question_mark", "help", show=False),
        Binding("f2,ctrl+l", "switch_language", "app.key.language", priority=True),
        Binding("ctrl+p", "palette", "app.key.palette", priority=True),
        Binding("ctrl+c", "interrupt", "app.key.interrupt", show=False, priority=True),
        Binding("ctrl+q", "quit", "app.key.quit", priority=True),
    ]

    def __init__(
        self, workspace: Workspace | None = None, first: Path | Source | None = None, *, probes: bool = True
    ) -> None:
        # Unless Textual knows of the ANSI theme from the start, NO_COLOR turns it black on black.
        super().__init__(ansi_color=theme_name() != THEME.name)
        self.workspace = workspace or Workspace()
        self.fault: Exception | None = None
        self.type_ahead = TypeAhead(self)
        self.animation_level = "none"
        self._first, self._probes = first, probes
        self._probing: ChildJob | None = None
        self.register_theme(THEME)
        self.theme = theme_name()

    def get_default_screen(self) -> Screen[None]:
        return HomeScreen(probes=self._probes)

    def on_mount(self) -> None:
        if not self.is_headless:
            # Left to the default, `kill` would leave the terminal raw and on the alternate screen.
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, partial(self.exit, return_code=128 + number))
        self.call_after_refresh(self._open_first)

    def _open_first(self) -> None:
        if self._first:
            self.open_input(self._first)
        self.type_ahead.begin()

    def on_unmount(self) -> None:
        if self._probing:
            self._probing.cancel()

    def probe_in_background(self) -> None:
        def probed(report: Report) -> None:
            if self.is_running and report.status != "cancelled":
                self.call_later(self._adopt_probe, report)

        self._probing = ChildJob(probe_this_host, lambda _: None, probed)

    def _adopt_probe(self, report: Report) -> None:
        self.workspace.probe = self.workspace.probe or report  # One that the user has loaded meanwhile wins.
        self.refresh_titles()

    def run_menu_item(self, name: str) -> None:
        from tiling_tui.app.parts.opening import OpenDialog

        if screen := next(item.screen for item in routes.MENU if item.name == name):
            self.push_screen(screen())
        else:
            self.ask(OpenDialog(text(f"home.open.{name}"), folders=True), self.open_input)

    def open_input(self, given: Path | Source) -> None:
        """Solve, check or diagnose it, by what it holds."""
        from tiling_tui.inputs.files import UnusableFile
        from tiling_tui.inputs.kinds import identify

        try:
            self.push_screen(routes.screen_for(identify(given)))
        except UnusableFile as unusable:
            self.say(unusable.finding.message, BAD)
        except OSError as error:
            self.say(text("app.open.failed", path=given.name, reason=error.strerror), BAD)

    def open_problem(self, document: Mapping[str, Any]) -> None:
        """Solve it, or judge its `tiling`, with guided fixing and export."""
        self.push_screen(routes.problem_screen(document))

    def explain(self, name: str) -> None:
        self.push_screen(routes.explain_screen(name))

    def say(self, wording: Wording, style: str = "") -> None:
        if isinstance(self.screen, Frame):
            self.screen.say(wording, style)

    def ask(self, dialog: Dialog[Answer], then: Callable[[Answer], object]) -> None:
        """`then` runs once the dialog has gone, unless it was closed with no answer."""

        def answered(answer: Answer | None) -> None:
            if answer is not None:
                self.call_later(then, answer)

        self.push_screen(dialog, answered)

    def refresh_titles(self) -> None:
        """After the workspace's chip has changed."""
        for screen in self.screen_stack:
            if isinstance(screen, Page):
                screen.follow_workspace()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif not self.type_ahead.holds_back(event):
            self.say("")
            await super().on_event(event)
            self.type_ahead.delivered(event)

    def action_switch_language(self) -> None:
        set_language(LANGUAGES[(LANGUAGES.index(language()) + 1) % len(LANGUAGES)])
        for screen in self.screen_stack:
            for node in screen.walk_children(with_self=True):
                if reword := getattr(node, "reword", None):
                    reword()

    def action_help(self) -> None:
        from tiling_tui.app.home.help import HelpDialog

        if not isinstance(self.screen, HelpDialog):
            self.push_screen(HelpDialog(self.screen))

    def action_palette(self) -> None:
        from tiling_tui.app.home.palette import Palette

        if isinstance(self.screen, Page):
            self.ask(Palette(self.screen), lambda command: command())

    def action_interrupt(self) -> None:
        if isinstance(self.screen, Frame) and self.screen.job:
            self.screen.job.cancel()
        else:
            self.exit(return_code=130)

    def _fatal_error(self) -> None:
        """Textual would print a traceback here. The command line saves a report instead."""
        self.fault = self._exception
        self._close_messages_no_wait()
