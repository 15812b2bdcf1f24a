"""The nearest repairs of a document, each tried for real before it is offered."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

from tiling_tui.core.findings import Fix, Repair
from tiling_tui.operators.problems import DEFAULT_TIMEOUT_MS, Problem
from tiling_tui.solver.demands import Demand, FieldPath, pin_demands
from tiling_tui.solver.repair.edits import DocumentEdit, fix_of, patch_of
from tiling_tui.solver.repair.mcs import Mcs, McsSearch, OptionSet
from tiling_tui.solver.repair.options import RepairOption, Resort, shape_options
from tiling_tui.solver.repair.trials import Outcome, ProblemCase
from tiling_tui.solver.searching import Budget
from tiling_tui.solver.smt.model import Claims, domains_for
from tiling_tui.solver.smt.session import Domains
from tiling_tui.solver.smt.z3_solver import Z3GaveUp

SETS_TRIED = {Resort.FIRST: 4, Resort.SECOND: 2, Resort.LAST: 1}
EFFORT_ON_ALTERNATIVES = 4_000_000
LEAST_ROOM_TO_PAD = 4096
WORTHWHILE_SPEEDUP = 1.05

_PREFERENCE = ("hardware", "extended", "value", "condition", "buffer_count", "drop_value", "drop_condition")
"""Among repairs of one size, those that keep more of what the user asked for come first."""


class Goal(NamedTuple):
    """What it means for a document to pass."""

    demands: Callable[[Problem], Iterable[Demand]]
    options: Sequence[RepairOption]
    outcome: Callable[[Problem], Outcome | None]
    """Runs the real job. None when the problem does not pass."""
    given: Mapping[str, int] = {}
    """The tiling that is being judged."""
    more_edits: Callable[[Mcs], Sequence[DocumentEdit]] | None = None
    """What to add when the edits alone do not pass."""


class Remedy(NamedTuple):
    """A fix that was seen to make the whole document pass."""

    edits: tuple[DocumentEdit, ...]
    resort: Resort
    fix: Fix

    @property
    def time_us(self) -> float:
        return float((self.fix.outcome or {}).get("time_us", inf))


class RepairSearch:
    def __init__(self, case: ProblemCase, goal: Goal, budget: Budget) -> None:
        """Raises Undecided when the problem is too large to put to Z3."""
        self._case, self._goal, self._budget = case, goal, budget
        self._working: list[OptionSet] = []
        self.model = Claims(case.problem, self._domains(), budget)
        self.mcs_search = McsSearch(case, self.model, goal.demands)

    def remedies(self, involved: Collection[Demand]) -> list[Remedy]:
        """Best first. `involved` are the demands that are known to be in conflict."""
        found: list[Remedy] = []
        for resort in (Resort.FIRST, Resort.SECOND):
            options = [option for option in self._goal.options if option.resort <= resort]
            # Once there is a repair, a less welcome one is worth showing only if it is no larger.
            most = min(map(len, self._working), default=len(options))
            with suppress(Z3GaveUp):
                found += self._try_sets(self.mcs_search, options, resort, most)
        with suppress(Z3GaveUp):
            found += self._shape_remedies(involved, found)
        return sorted(found, key=_rank)

    def _try_sets(
        self, mcs_search: McsSearch, options: Sequence[RepairOption], resort: Resort, most: int
    ) -> Iterator[Remedy]:
        sets = mcs_search.smallest_sets(options, self._working, most)
        self._working += sets
        sets.sort(key=lambda taken: _least_welcome(option.kind for option in taken))
        has_effort_left, has_remedy = self.model.allowance(EFFORT_ON_ALTERNATIVES), False
        for taken in sets[: SETS_TRIED[resort]]:
            for remedy in filter(None, map(self._verified, mcs_search.nearest(taken))):
                has_remedy = True
                yield remedy
            if has_remedy and not has_effort_left():
                return

    def _verified(self, mcs: Mcs) -> Remedy | None:
        resort = max((option.resort for option in mcs.options), default=Resort.FIRST)
        remedy = try_edits(self._case, self._goal.outcome, mcs.edits, resort)
        if remedy is None and self._goal.more_edits:
            edits = (*mcs.edits, *self._goal.more_edits(mcs))
            return try_edits(self._case, self._goal.outcome, edits, resort)
        return remedy

    def _shape_remedies(self, involved: Collection[Demand], others: Sequence[Remedy]) -> Iterator[Remedy]:
        """A kernel that handles no tails is offered padding. Otherwise a shape changes only if nothing else helps."""
        if others and not any(edit.kind == "tails" for remedy in others for edit in remedy.edits):
            involved = [demand for demand in involved if demand.origin == "condition"]
        read = {field for demand in involved for field in demand.constraint.fields}
        shape = {field: size for field, size in self._case.problem.shape.items() if field in read}
        if not shape:
            return
        padded = {field: (size, size + max(size, LEAST_ROOM_TO_PAD)) for field, size in shape.items()}
        remedies = list(self._try_shapes(shape, padded))
        yield from remedies
        if not remedies and not others:
            yield from self._try_shapes(shape, {field: (1, high) for field, (_, high) in padded.items()})

    def _try_shapes(self, shape: Mapping[str, int], sizes: Domains) -> Iterator[Remedy]:
        """With a model of its own, since unknown shapes would slow down every other question."""
        case = self._case
        largest: dict[str, Any] = {field: high for field, (_, high) in sizes.items()}
        model = Claims(case.problem, self._domains(replace(case.problem, **largest)) | sizes, self._budget)

        def demands(problem: Problem) -> list[Demand]:
            return [*pin_demands(shape), *(d for d in self._goal.demands(problem) if d.origin != "range")]

        options = [*shape_options(shape), *(option for option in self._goal.options if option.resort == Resort.FIRST)]
        most = len(shape) + min(map(len, self._working), default=len(options)) - 1
        yield from self._try_sets(McsSearch(case, model, demands), options, Resort.LAST, most)

    def _domains(self, *more: Problem) -> Domains:
        loosest = [option.edit_to(option.rungs[-1]) for option in self._goal.options if option.rungs]
        relaxed = self._case.patched(patch_of(self._case.reading, loosest)) if loosest else None
        return domains_for([self._case.problem, *filter(None, [relaxed]), *more], self._goal.given)


def try_edits(
    case: ProblemCase, outcome_of: Callable[[Problem], Outcome | None], edits: Sequence[DocumentEdit], resort: Resort
) -> Remedy | None:
    patch = patch_of(case.reading, edits)
    problem = case.patched(patch) if edits else None
    if problem is None:
        return None
    if (outcome := outcome_of(problem)) is None:
        if problem.tiling is not None or not 0 < problem.timeout_ms < DEFAULT_TIMEOUT_MS:
            return None
        longer = DocumentEdit("limit", ("timeout_ms",), "timeout_ms", problem.timeout_ms, DEFAULT_TIMEOUT_MS)
        return try_edits(case, outcome_of, [*edits, longer], resort)
    return Remedy(tuple(edits), resort, fix_of(edits, patch, outcome, problem.handles_tails))


def is_much_faster(remedy: Remedy, others: Iterable[Remedy]) -> bool:
    return all(remedy.time_us * WORTHWHILE_SPEEDUP <= other.time_us for other in others)


def repair_from(remedies: Sequence[Remedy]) -> Repair | None:
    return next((Repair(r.fix.patch, r.fix.applicability) for r in remedies if r.fix.patch), None)


def fixes_about(remedies: Sequence[Remedy], paths: Collection[FieldPath] | None) -> list[Fix]:
    """Every remedy mends every fault, so a later finding lists only those that differ in what they do about it.

    `paths` are the places that the finding is about, or None for the main finding, which lists them all.
    """
    by_effect: dict[tuple[DocumentEdit, ...], Fix] = {}
    for remedy in remedies:
        effect = tuple(edit for edit in remedy.edits if paths is None or edit.path in paths)
        by_effect.setdefault(effect, remedy.fix)
    return list(by_effect.values())


def _rank(remedy: Remedy) -> tuple[float, ...]:
    return remedy.resort, len(remedy.edits), _least_welcome(edit.wording for edit in remedy.edits), remedy.time_us


def _least_welcome(kinds: Iterable[str]) -> int:
    return max((_PREFERENCE.index(kind) if kind in _PREFERENCE else len(_PREFERENCE) for kind in kinds), default=0)
