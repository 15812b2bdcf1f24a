"""Sections that are tabs on a narrow terminal, and stand side by side on a wide one."""

from collections.abc import Callable, Mapping, Sequence

from textual import events
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, Vertical, VerticalGroup
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from tiling_tui.app.parts.findings import FindingsView
from tiling_tui.app.parts.rows import Body
from tiling_tui.app.parts.words import ACCENT, MUTED, Drawing, Heading, Words, joined, styled
from tiling_tui.core.text import text

WIDE = 136


class Tabs(Vertical):
    """`result.tab.<name>` words each section. One that is in no column takes the whole width, below the others."""

    DEFAULT_CSS = """
    Tabs {
        & #tabs { padding: 0 2 1 2; }
        & .column { width: 1fr; }
        & .section { display: none; padding: 0 1; }
        & .section.chosen { display: block; }
        & Heading { display: none; }
        &.wide #tabs { display: none; }
        &.wide .section, &.wide Heading { display: block; }
        & .column { display: none; }
        & .column.chosen, &.wide .column { display: block; }
    }
    """

    def __init__(
        self,
        sections: Mapping[str, FindingsView | Callable[[int], Content]],
        columns: Sequence[Sequence[str]],
        chosen: str,
    ) -> None:
        super().__init__()
        self._sections, self._chosen = sections, chosen
        self._columns = [[name for name in names if name in sections] for names in columns]
        self._tabs = Words(self._tabs_line, id="tabs")

    @property
    def has_tabs(self) -> bool:
        return not self.has_class("wide")

    def compose(self) -> ComposeResult:
        yield self._tabs
        with Body():
            with HorizontalGroup():
                for names in self._columns:
                    yield VerticalGroup(*map(self._section, names), classes="column")
            yield from (self._section(name) for name in self._sections if not any(name in c for c in self._columns))

    def on_mount(self) -> None:
        self.choose(self._chosen)

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= WIDE, "wide")
        self.screen.refresh_bindings()

    def on_click(self, event: events.Click) -> None:
        if name := event.style.meta.get("tab"):
            self.choose(name)

    def turn(self, step: int) -> None:
        names = list(self._sections)
        self.choose(names[(names.index(self._chosen) + step) % len(names)])

    def choose(self, name: str) -> None:
        self._chosen = name
        for section in self.query(".section"):
            section.set_class(section.id == name, "chosen")
        for column, names in zip(self.query(".column"), self._columns, strict=True):
            column.set_class(name in names, "chosen")
        self._tabs.reword()
        self.query_one(Body).scroll_home(animate=False, immediate=True)
        self.screen.set_focus(None)
        if isinstance(findings := self._sections[name], FindingsView):
            self.call_after_refresh(findings.focus_first_fix)

    def _section(self, name: str) -> Widget:
        content = self._sections[name]
        widget = content if isinstance(content, FindingsView) else Drawing(content)
        return VerticalGroup(Heading(text(f"result.tab.{name}")), widget, id=name, classes="section")

    def _tabs_line(self) -> Content:
        def tab(name: str) -> Content:
            content = self._sections[name]
            count = f" ({len(content.findings)})" if isinstance(content, FindingsView) else ""
            style = f"bold reverse {ACCENT}" if name == self._chosen else MUTED
            label = styled(joined(" ", text(f"result.tab.{name}"), count, " "), style)
            return label.stylize(Style.from_meta({"tab": name}))

        return Content(" ").join(map(tab, self._sections))
