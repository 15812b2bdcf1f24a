"""Follows one operator for a case, from its host code into its kernel."""

import contextlib
import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tiling_tui.cann.kernel.outcome import NotFollowed
from tiling_tui.cann.project.cases import Case
from tiling_tui.cann.project.detail import CaseOutcome
from tiling_tui.cann.project.direct import DirectProgram
from tiling_tui.cann.project.discovery import FoundOperator, reached_files
from tiling_tui.cann.project.files import ProjectFiles
from tiling_tui.cann.project.host import HostHalf
from tiling_tui.cann.project.kernel_entry import KernelHalf
from tiling_tui.cann.project.opdef import Definition
from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.core.findings import Edit
from tiling_tui.core.text import text
from tiling_tui.inputs.operator_folders import code_of
from tiling_tui.interpreter.places import Place, TooComplex

OVERTIME_MS = 3000
LARGE_BYTES = 2**30
LITERALS = range(64, 2**20)


class SweepStopped(Exception):
    """The time limit has passed, or the user asked for what has been found so far."""

    def __init__(self, place: Place | None) -> None:
        self.place = place
        """Where following had got to."""


class _Clock(Control):
    """The user's control, which can be given a little more time to explain what was found."""

    def __init__(self, users: Control) -> None:
        super().__init__()
        self.users = self.current = users
        self.polls_left = math.inf

    def should_stop(self) -> bool:
        """A machine asks after every so many steps, so counting its questions bounds a case alike on any computer."""
        self.polls_left -= 1
        return self.polls_left < 0 or self.current.should_stop()

    def raise_if_cancelled(self) -> None:
        self.users.raise_if_cancelled()


class Follower:
    def __init__(self, files: ProjectFiles, operator: FoundOperator, control: Control) -> None:
        self.files, self.operator = files, operator
        self._clock = control if isinstance(control, _Clock) else _Clock(control)
        self._host = HostHalf(files, operator, self._clock)
        self._kernel = KernelHalf(files, operator, self._clock)
        self._direct = DirectProgram(files, operator, self._clock)

    @property
    def definition(self) -> Definition:
        return self._host.definition if self.operator.has_opdef else Definition(self.operator.name)

    @cached_property
    def literals(self) -> list[int]:
        """The numbers in the code that may be lengths."""
        sources = (self.files.source(name).text for name in self._own_files)
        numbers = {int(digits) for source in sources for digits in re.findall(r"\b[1-9][0-9]{1,6}\b", code_of(source))}
        return sorted(number for number in numbers if number in LITERALS)[:12]

    @property
    def multiplies_matrices(self) -> bool:
        return any(re.search(r"\b(?:TCubeTiling|Mmad)\b", self.files.source(name).text) for name in self._own_files)

    @property
    def tiling_keys(self) -> set[int]:
        return self._kernel.keys if self.operator.has_opdef else set()

    @cached_property
    def _own_files(self) -> list[str]:
        return reached_files(self.files, self.operator.host_units + self.operator.kernel_units)

    def declare_variables(self, names: Sequence[str]) -> None:
        self._direct.declare_variables(names)

    def edited(self, edits: Sequence[Edit]) -> "Follower":
        """A half that no edit touches is shared, with all that was prepared for it."""
        other = Follower(self.files.edited(edits), self.operator, self._clock)
        touched = {edit.file for edit in edits}
        if touched.isdisjoint(self._host.file_names):
            other._host = self._host
        if touched.isdisjoint(self._kernel.file_names):
            other._kernel = self._kernel
        other._direct.variables = self._direct.variables
        return other

    @contextlib.contextmanager
    def overtime(self) -> Iterator[None]:
        users = self._clock.users
        self._clock.current = users.side_job(
            OVERTIME_MS + max(0, round(users.limit_ms - users.elapsed_ms)) * (not users.stopped)
            if users.limit_ms or users.stopped
            else 0
        )
        try:
            yield
        finally:
            self._clock.current = users

    def inferred_shapes(self, case: Case, chip: Chip) -> dict[str, tuple[int, ...]]:
        return self._host.inferred_shapes(case, chip)

    def run(
        self,
        case: Case,
        chip: Chip,
        *,
        host_only: bool = False,
        traced: bool = False,
        with_shares: bool = False,
        work: float = math.inf,
    ) -> CaseOutcome:
        """`work` is in polls of the clock. Raises OutOfTime."""
        self._clock.polls_left = work
        try:
            if not self.operator.has_opdef:
                outcome = self._direct.run(case, chip, host_only=host_only, traced=traced, with_shares=with_shares)
            else:
                outcome, tiled = self._host.run(case, chip, traced=traced)
                if tiled and not host_only:
                    outcome = self._kernel.run(outcome, tiled, chip, traced=traced, with_shares=with_shares)
        except TooComplex:
            outcome = CaseOutcome(
                not_followed=(NotFollowed(None, text("project.unfollowed.too_complex")),), cut_short=True
            )
        is_spent, self._clock.polls_left = self._clock.polls_left < 0, math.inf
        if self._clock.should_stop():
            raise SweepStopped(outcome.not_followed[-1].place if outcome.cut_short and outcome.not_followed else None)
        if is_spent:
            place = outcome.not_followed[-1].place if outcome.not_followed else None
            gaps = (
                *(gap for gap in outcome.not_followed if ".limit" not in gap.what.key),
                NotFollowed(place, text("project.unfollowed.work")),
            )
            faults = tuple(fault for fault in outcome.faults if fault.severity != "note")
            outcome = outcome._replace(faults=faults, not_followed=gaps, cut_short=True)
        # In a small case, what passes 32 bits was a negative number first.
        is_small = case.tensors and all(tensor.bytes < LARGE_BYTES for tensor in case.tensors.values())
        return outcome._replace(wrapped=False) if is_small else outcome
