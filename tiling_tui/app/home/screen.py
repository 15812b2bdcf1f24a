"""The first screen: the user's jobs, any unfinished drafts, and what is known of this host."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from tiling_tui.app import routes
from tiling_tui.app.drafts import waiting_drafts
from tiling_tui.app.parts.page import Page
from tiling_tui.app.parts.rows import Body, Row
from tiling_tui.app.parts.words import ACCENT, MUTED, Heading, Line, Words, joined, padded, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.core.text import text

JOB_WIDTH = 27
GROUPS = {"project": "troubleshoot", "wizard": "build", "probe": "look_up"}
"""The heading that starts at each of these items."""


class HomeScreen(Page):
    DEFAULT_CSS = """
    HomeScreen #tagline, HomeScreen #hint { margin-top: 1; }
    """
    AUTO_FOCUS = "#project"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", show=False),
        *(Binding(item.key, f"run({number})", show=False) for number, item in enumerate(routes.MENU)),
        Binding("r", "resume", show=False),
    ]

    def __init__(self, *, probes: bool) -> None:
        super().__init__("", text("home.help.about"))
        self._probes = probes
        self._draft_count = 0
        self._operator_here: Path | None = None

    def compose_body(self) -> ComposeResult:
        with Body():
            yield Words(text("home.tagline"), id="tagline")
            for number, item in enumerate(routes.MENU):
                if group := GROUPS.get(item.name):
                    yield Heading(text(f"home.group.{group}"))
                yield Row(partial(self._menu_entry, item), partial(self.action_run, number), id=item.name)
                if item.name == "open":
                    yield Row(self._drafts_entry, self.action_resume, id="drafts")
            yield Words(text("home.paste_hint"), MUTED, id="hint")
            yield Words(id="broken-rules")

    def on_mount(self) -> None:
        self.on_screen_resume()
        self.call_after_refresh(self._look_around)

    def on_screen_resume(self) -> None:
        self._draft_count = len(waiting_drafts())
        row = self.query_one("#drafts", Row)
        row.display = self._draft_count > 0
        row.reword()

    def on_paste(self, event: events.Paste) -> None:
        from tiling_tui.app.parts.opening import pasted_input

        if event.text.strip():
            self.shell.open_input(pasted_input(event.text))

    def action_back(self) -> None:
        """There is nothing behind the home screen."""

    def action_run(self, number: int) -> None:
        if routes.MENU[number].name == "project" and self._operator_here:
            self.shell.open_input(self._operator_here)
        else:
            self.shell.run_menu_item(routes.MENU[number].name)

    def action_resume(self) -> None:
        from tiling_tui.app.wizard.resume import ResumeDialog

        if self._draft_count:
            self.shell.ask(ResumeDialog(), lambda draft: self.app.push_screen(routes.wizard_screen(draft)))

    def _menu_entry(self, item: routes.MenuItem) -> Content:
        if item.name == "project" and self._operator_here:
            return _entry(item.key, styled(text("home.job.here"), "bold"), self._operator_here.name)
        return _entry(item.key, text(f"home.job.{item.name}"), text(f"home.about.{item.name}"))

    def _drafts_entry(self) -> Content:
        return _entry("r", text("home.job.resume"), text("home.about.resume", count=self._draft_count))

    def _look_around(self) -> None:
        from tiling_tui.app.parts.findings import finding_line
        from tiling_tui.core.rulebook import broken_rule_findings

        self._operator_here = _operator_around()
        self.query_one("#project", Row).reword()
        broken = broken_rule_findings()
        self.query_one("#broken-rules", Words).show(lambda: stacked(map(finding_line, broken)))
        if self._probes and self.shell.workspace.probe is None:
            self.shell.probe_in_background()


def _operator_around() -> Path | None:
    """The current folder, or the one just above it. Nothing is searched, since that may be a whole home folder."""
    with suppress(OSError):
        here = Path.cwd()
        for folder in (here, *here.parents[:1]):
            if (folder / "op_kernel").is_dir() or (folder == here and any(folder.glob("*.asc"))):
                return folder
    return None


def _entry(key: str, job: Line, about: Line) -> Content:
    return joined(" ", styled(key, f"bold {ACCENT}"), "  ", padded(job, JOB_WIDTH), HANG, styled(about, MUTED))
