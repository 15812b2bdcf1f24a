"""The probe's checks, one to a line, filled in as the answers arrive."""

from collections.abc import Iterable

from textual.content import Content

from tiling_tui.app.parts.words import BAD, GOOD, MUTED, WARN, Words, joined, padded, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.base.text import text
from tiling_tui.probe.checklist import CHECK_NAMES, Check

MARKS = {"ok": ("✓", GOOD), "absent": ("-", MUTED), "warning": ("!", WARN), "error": ("✗", BAD)}
LABEL_WIDTH = 14


class ChecklistView(Words):
    DEFAULT_CSS = """
    ChecklistView { padding-left: 1; }
    """

    def __init__(self) -> None:
        super().__init__(lambda: stacked(_line(name, check) for name, check in self._checks.items()))
        self._checks: dict[str, Check | None] = {}

    def wait_for_this_host(self) -> None:
        self._checks = {name: None for name in CHECK_NAMES if name != "binary"}
        self.reword()

    def tick(self, check: Check) -> None:
        self._checks[check.name] = check
        self.reword()

    def settle(self, checks: Iterable[Check]) -> None:
        self._checks = {check.name: check for check in checks}
        self.reword()


def _line(name: str, check: Check | None) -> Content:
    mark, colour = MARKS[check.state] if check else ("…", MUTED)
    summary = styled(check.summary if check else text("probe.screen.waiting"), MUTED if colour == MUTED else "")
    return joined(styled(f"{mark} ", f"bold {colour}"), padded(text(f"probe.check.{name}"), LABEL_WIDTH), HANG, summary)
