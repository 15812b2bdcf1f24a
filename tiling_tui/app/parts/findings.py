"""Findings with their evidence and fixes, the same on every screen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.message import Message

from tiling_tui.app.parts.checklist import Checklist
from tiling_tui.app.parts.page import Frame
from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import ACCENT, BAD, GOOD, MUTED, WARN, Line, Words, joined, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.base.findings import Finding, Fix
from tiling_tui.base.text import Template, text
from tiling_tui.rulebook.book import rule_book
from tiling_tui.wording.plain_text import evidence_place, fix_standing

SHOWN_FINDINGS = 40
SHOWN_EVIDENCE = 4
EVIDENCE_LENGTH = 200
MARKS = {"error": ("✗", BAD), "warning": ("!", WARN), "note": ("·", ACCENT)}


def finding_line(finding: Finding) -> Content:
    """The mark and the message alone, for forms and summaries."""
    mark, colour = MARKS[finding.severity]
    return joined(styled(f"{mark} ", f"bold {colour}"), HANG, finding.message)


class FindingsView(VerticalGroup):
    """Enter on a finding explains it, on a manual fix opens the checklist, and on a patch posts `FixChosen`."""

    DEFAULT_CSS = """
    FindingsView > .finding { margin-top: 1; }
    FindingsView > .finding:first-child { margin-top: 0; }
    """

    @dataclass
    class FixChosen(Message):
        finding: Finding
        fix: Fix

    def __init__(self, findings: Sequence[Finding] = (), **options: Any) -> None:
        super().__init__(**options)
        self._findings = findings

    async def show(self, findings: Sequence[Finding]) -> None:
        self._findings = findings
        await self.recompose()

    def compose(self) -> ComposeResult:
        for finding in self._findings[:SHOWN_FINDINGS]:
            yield Row(partial(_finding_text, finding), partial(self._explain, finding), classes="finding")
            for fix in finding.fixes:
                classes = "fix" if fix.patch is None else "fix patch"
                yield Row(partial(_fix_text, fix), partial(self._choose, finding, fix), classes=classes)
        if (more := len(self._findings) - SHOWN_FINDINGS) > 0:
            yield Words(text("app.findings.more", count=more), MUTED)

    def focus_first_fix(self) -> None:
        """Enter then does the obvious thing. The view does not scroll away from the main finding."""
        rows = [*self.query(".patch"), *self.query(Row)]
        in_view = [row for row in rows if row.region.area and row.region.y < self.screen.size.height - 3]
        if rows:
            self.screen.set_focus((in_view or list(self.query(Row)))[0], scroll_visible=False)

    def _explain(self, finding: Finding) -> None:
        cast(Frame[Any], self.screen).shell.explain(finding.cause)

    def _choose(self, finding: Finding, fix: Fix) -> None:
        if fix.patch is None:
            self.app.push_screen(Checklist(finding, fix))
        else:
            self.post_message(self.FixChosen(finding, fix))


def _finding_text(finding: Finding) -> Content:
    return stacked(_finding_lines(finding))


def _finding_lines(finding: Finding) -> Iterator[Line]:
    mark, colour = MARKS[finding.severity]
    severity = styled(joined(f"{mark} ", HANG, text(f"common.severity.{finding.severity}")), f"bold {colour}")
    title = styled(Template(rule.title, {}), "bold") if (rule := rule_book().get(finding.cause)) else ""
    yield joined(severity, "  ", title, styled(f"  {finding.cause}", MUTED))
    yield from (joined("  ", line) for line in styled(finding.message).split("\n"))
    for evidence in finding.evidence[:SHOWN_EVIDENCE]:
        quoted = styled(evidence.text.replace("\n", " ")).truncate(EVIDENCE_LENGTH, ellipsis=True)
        yield styled(joined("  │ ", HANG, evidence_place(evidence), "  ", quoted), MUTED)
    if rest := finding.evidence[SHOWN_EVIDENCE:]:
        lines = [evidence.line or evidence.file for evidence in rest]
        yield styled(joined("  │ ", HANG, text("app.findings.more_lines", lines=lines)), MUTED)


def _fix_text(fix: Fix) -> Content:
    standing = styled(f"({fix_standing(fix)})", GOOD if fix.verified else MUTED)
    title = joined(styled("  → ", ACCENT), HANG, fix.title, " ", standing)
    return stacked([title, *(styled(f"    $ {HANG}{command}", MUTED) for command in fix.commands)])
