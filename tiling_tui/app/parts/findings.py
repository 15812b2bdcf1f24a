"""Findings with their evidence and fixes, the same on every screen, and what a fix would change."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.message import Message

from tiling_tui.app.parts.checklist import Checklist
from tiling_tui.app.parts.page import Dialog, Frame
from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import ACCENT, BAD, GOOD, MUTED, WARN, Heading, Line, Words, joined, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.core.catalogue import word
from tiling_tui.core.findings import Evidence, Finding, Fix, Patch
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.rulebook import rule_book
from tiling_tui.core.text import Template, text
from tiling_tui.render.documents import json_text, plain
from tiling_tui.render.plain_text import evidence_place, fix_standing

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
        self.findings = findings

    async def show(self, findings: Sequence[Finding]) -> None:
        self.findings = findings
        await self.recompose()

    def compose(self) -> ComposeResult:
        offered: list[Patch | None] = []
        for finding in self.findings[:SHOWN_FINDINGS]:
            yield Row(partial(_finding_text, finding), partial(self._explain, finding), classes="finding")
            for fix in finding.fixes:
                if fix.patch and fix.patch in offered:
                    continue  # One patch often mends several conflicts, and would push the next off the screen.
                offered.append(fix.patch)
                classes = "fix patch" if _can_be_applied(fix) else "fix"
                yield Row(partial(_fix_text, fix), partial(self._choose, finding, fix), classes=classes)
        if (more := len(self.findings) - SHOWN_FINDINGS) > 0:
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
        if not _can_be_applied(fix):
            self.app.push_screen(Checklist(finding, fix))
        else:
            self.post_message(self.FixChosen(finding, fix))


def _can_be_applied(fix: Fix) -> bool:
    return fix.patch is not None or bool(fix.edits)


def _finding_text(finding: Finding) -> Content:
    return stacked(_finding_lines(finding))


def _finding_lines(finding: Finding) -> Iterator[Line]:
    mark, colour = MARKS[finding.severity]
    severity = styled(joined(f"{mark} ", HANG, text(f"common.severity.{finding.severity}")), f"bold {colour}")
    title = styled(Template(rule.title, {}), "bold") if (rule := rule_book().get(finding.cause)) else ""
    yield joined(severity, "  ", title, styled(f"  {finding.cause}", MUTED))
    yield from (joined("  ", line) for line in styled(finding.message).split("\n"))
    if (where := finding.facts.get("fails")) and word(where) not in word(finding.message):
        yield joined("  ", word(where))
    for evidence in finding.evidence[:SHOWN_EVIDENCE]:
        quoted = styled(evidence.text.replace("\n", " ")).truncate(EVIDENCE_LENGTH, ellipsis=True)
        yield styled(joined("  │ ", HANG, evidence_place(evidence), "  ", quoted), MUTED)
    if rest := finding.evidence[SHOWN_EVIDENCE:]:
        yield styled(joined("  │ ", HANG, text("app.findings.more_lines", lines=list(_places(rest)))), MUTED)


def _places(quoted: Sequence[Evidence]) -> Iterator[str]:
    """Each file is named once."""
    for file in dict.fromkeys(evidence.file for evidence in quoted):
        lines = sorted({evidence.line for evidence in quoted if evidence.file == file and evidence.line})
        yield f"{file}:{','.join(map(str, lines))}" if lines else file


def _fix_text(fix: Fix) -> Content:
    standing = styled(f"({fix_standing(fix)})", GOOD if fix.verified else MUTED)
    title = joined(styled("  → ", ACCENT), HANG, fix.title, " ", standing)
    return stacked([title, *(styled(f"    $ {HANG}{command}", MUTED) for command in fix.commands)])


SHOWN_DIFF_LINES = 200


class FixPreview(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,y", "apply", "app.key.apply")]

    def __init__(self, fix: Fix, before: str, after: str) -> None:
        super().__init__(fix.title)
        self._fix, self._before, self._after = fix, before, after

    @classmethod
    def of_document(cls, fix: Fix, document: Mapping[str, Any]) -> "FixPreview":
        return cls(fix, _as_lines(document), _as_lines(apply_patch(document, fix.patch or {})))

    def compose_body(self) -> ComposeResult:
        fix = self._fix
        yield Words(lambda: fix_standing(fix), GOOD if fix.verified else MUTED)
        if kernel_change := fix.kernel_change:
            yield Words(lambda: joined("! ", HANG, kernel_change), WARN)
        yield Heading(text("app.fix.change"))
        yield Words(stacked(list(_diff(self._before, self._after))[:SHOWN_DIFF_LINES]))
        if outcome := fix.outcome:
            yield Heading(text("app.fix.outcome"))
            yield Words(lambda: _outcome(outcome))

    def action_apply(self) -> None:
        self.answer(True)


def _as_lines(document: Mapping[str, Any]) -> str:
    """A line for each field, pin and list item, with no commas to make an untouched neighbour look changed."""
    lines = []
    for name, value in plain(document).items():
        if isinstance(value, dict) and value:
            lines += [f"{name}.{key}: {json_text(inner, one_line=True)}" for key, inner in value.items()]
        else:
            items = value if isinstance(value, list) and value else [value]
            lines += [f"{name}: {json_text(item, one_line=True)}" for item in items]
    return "\n".join(lines)


def _diff(before: str, after: str) -> Iterator[Content]:
    for line in list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm=""))[3:]:
        if line.startswith("@@"):
            yield styled("  …", MUTED)
        else:
            yield styled(f"{line[0]} {HANG}{line[1:]}", {"+": GOOD, "-": BAD}.get(line[0], MUTED))


def _outcome(outcome: Mapping[str, Any]) -> Content:
    figures = {name: value for name, value in outcome.items() if isinstance(value, int | str)}
    lines = [joined(*(joined(styled(f"{name}=", MUTED), word(value), "  ") for name, value in figures.items()))]
    if time_us := outcome.get("time_us"):
        lines.insert(0, styled(text("app.fix.time", time_us=time_us), "bold"))
    return stacked(lines)
