"""What a fix would change and lead to, shown before it is applied."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from tiling_tui.app.parts.page import Dialog
from tiling_tui.app.parts.words import BAD, GOOD, MUTED, WARN, Heading, Words, joined, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.base.findings import Fix
from tiling_tui.base.patches import apply_patch
from tiling_tui.base.text import text
from tiling_tui.wording.catalogue import word
from tiling_tui.wording.documents import json_text, plain
from tiling_tui.wording.plain_text import fix_standing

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
