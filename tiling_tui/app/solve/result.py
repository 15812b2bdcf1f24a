"""A tiling, explained: in tabs on a narrow terminal, and side by side on a wide one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, Vertical, VerticalGroup
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from tiling_tui.app.parts.findings import FindingsView
from tiling_tui.app.parts.rows import Body
from tiling_tui.app.parts.words import ACCENT, MUTED, Drawing, Heading, Line, Words, joined, stacked, styled
from tiling_tui.app.solve import pictures
from tiling_tui.base.findings import Finding
from tiling_tui.base.text import text
from tiling_tui.operators.interface import Candidate, operator_for
from tiling_tui.problem.problems import Problem

WIDE = 150
_COLUMNS = (("tiling", "others"), ("memory", "cores", "time"))


class Explained(NamedTuple):
    problem: Problem
    own: Candidate
    others: Mapping[str, Sequence[Candidate]]
    """By the catalogue key `result.others.<name>`."""
    original: Mapping[str, Any]
    """The original solver's tiling, when that ran and gave one."""


class ResultView(Vertical):
    DEFAULT_CSS = """
    ResultView {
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

    def __init__(self, explained: Explained, findings: Sequence[Finding], *, findings_first: bool) -> None:
        super().__init__()
        self._explained, self._findings = explained, findings
        self._operator = operator_for(explained.problem)
        self._names = ["tiling", "memory", "cores", "time", "others", *(["findings"] if findings else [])]
        self._chosen = "findings" if findings and findings_first else "tiling"
        self._tabs = Words(self._tabs_line, id="tabs")

    @property
    def has_tabs(self) -> bool:
        return not self.has_class("wide")

    def compose(self) -> ComposeResult:
        yield self._tabs
        with Body():
            with HorizontalGroup():
                for names in _COLUMNS:
                    yield VerticalGroup(*map(self._section, names), classes="column")
            if self._findings:
                yield self._section("findings")

    def on_mount(self) -> None:
        self.choose(self._chosen)

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= WIDE, "wide")
        self.screen.refresh_bindings()

    def on_click(self, event: events.Click) -> None:
        if name := event.style.meta.get("tab"):
            self.choose(name)

    def turn(self, step: int) -> None:
        self.choose(self._names[(self._names.index(self._chosen) + step) % len(self._names)])

    def choose(self, name: str) -> None:
        self._chosen = name
        for section in self.query(".section"):
            section.set_class(section.id == name, "chosen")
        for column, names in zip(self.query(".column"), _COLUMNS, strict=True):
            column.set_class(name in names, "chosen")
        self._tabs.reword()
        self.query_one(Body).scroll_home(animate=False, immediate=True)
        self.screen.set_focus(None)
        if name == "findings":
            self.call_after_refresh(self.query_one(FindingsView).focus_first_fix)

    def _section(self, name: str) -> Widget:
        content = FindingsView(self._findings) if name == "findings" else Drawing(partial(self._draw, name))
        return VerticalGroup(Heading(text(f"result.tab.{name}")), content, id=name, classes="section")

    def _draw(self, name: str, width: int) -> Content:
        operator, (problem, (tiling, estimate), _, original) = self._operator, self._explained
        match name:
            case "tiling":
                return stacked(pictures.field_lines(operator.result_fields(tiling), problem.fixed, original))
            case "memory":
                return stacked(pictures.memory_lines(operator.memory_use(tiling), width))
            case "cores":
                return stacked(pictures.core_lines(operator.core_loads(tiling), width))
            case "time":
                return stacked(pictures.pipe_lines(estimate, width))
        return stacked(list(self._other_tilings()) or [styled(text("result.others.none"), MUTED)])

    def _other_tilings(self) -> Iterator[Line]:
        own, fields_of = self._explained.own, self._operator.result_fields
        for kind, candidates in self._explained.others.items():
            if candidates:
                yield text(f"result.others.{kind}")
            for other in candidates:
                yield pictures.other_line(other, fields_of(other.tiling), own, fields_of(own.tiling))

    def _tabs_line(self) -> Content:
        def tab(name: str) -> Content:
            count = f" ({len(self._findings)})" if name == "findings" else ""
            style = f"bold reverse {ACCENT}" if name == self._chosen else MUTED
            label = styled(joined(" ", text(f"result.tab.{name}"), count, " "), style)
            return label.stylize(Style.from_meta({"tab": name}))

        return Content(" ").join(map(tab, self._names))
