"""Finds the fewest options that must be taken for a tiling to exist, and how little each can change."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tiling_tui.operators.problems import Problem
from tiling_tui.solver.demands import Demand
from tiling_tui.solver.repair.edits import DocumentEdit, patch_of
from tiling_tui.solver.repair.options import RepairOption
from tiling_tui.solver.repair.trials import ProblemCase
from tiling_tui.solver.smt.model import Claims, Clause
from tiling_tui.solver.smt.nearest import nearest_points
from tiling_tui.solver.smt.session import NEVER, Point
from tiling_tui.solver.smt.z3_solver import Z3GaveUp

OptionSet = tuple[RepairOption, ...]

WIDEST_LEVEL = 48
"""Sets of one size that are tried. Only a document with many separate faults has more."""


class Mcs(NamedTuple):
    """A minimal correction set."""

    options: OptionSet
    edits: tuple[DocumentEdit, ...]
    point: Point
    """A tiling that exists once the edits are made."""


class McsSearch:
    """Reiter's hitting-set tree: a set that fails grows only by an option that touches the reason why it failed."""

    def __init__(self, case: ProblemCase, model: Claims, demands: Callable[[Problem], Iterable[Demand]]) -> None:
        self._case, self._model, self._demands = case, model, demands
        self._variants: dict[tuple[DocumentEdit, ...], list[Clause]] = {(): model.clauses(demands(case.problem))}
        self._cores: list[frozenset[int]] = []
        self._points: dict[OptionSet, Point] = {}
        self._undecided: set[OptionSet] = set()

    @property
    def clauses(self) -> list[Clause]:
        """Those of the document as it stands."""
        return self._variants[()]

    def smallest_sets(self, options: Sequence[RepairOption], known: Sequence[OptionSet], most: int) -> list[OptionSet]:
        """The sets of the least size, up to `most`, that allow a tiling and contain none of the `known` ones."""
        level: list[OptionSet] = [()]
        for _ in range(most + 1):
            cores = {taken: self._reason_against(taken) for taken in level}
            if working := [taken for taken, core in cores.items() if core is None]:
                return working
            grown = (bigger for taken, core in cores.items() if core for bigger in self._grown(taken, core, options))
            level = [t for t in dict.fromkeys(grown) if not any(set(k) <= set(t) for k in known)][:WIDEST_LEVEL]
        return []

    def nearest(self, taken: OptionSet) -> Iterator[Mcs]:
        rungs, point = self._nearest_rungs(taken)
        moved = [option for option in taken if not option.rungs]
        # A condition is what the kernel needs, so it is the first to be brought near.
        targets = [
            option.target for option in sorted(moved, key=lambda option: option.kind != "condition") if option.target
        ]
        clauses = self._clauses(taken, rungs)
        for nearest in nearest_points(self._model, clauses, targets, point) if targets else [point]:
            edits = (*rungs, *(option.edit_at(nearest) for option in moved))
            yield Mcs(taken, tuple(edit for edit in edits if edit.new != edit.old), nearest)

    def _reason_against(self, taken: OptionSet) -> frozenset[int] | None:
        """None when the set works. Empty when Z3 cannot tell, which ends this branch but not the others."""
        clauses = self._clauses(taken)
        keys = {clause.key for clause in clauses}
        if known := [core for core in self._cores if core <= keys]:
            return min(known, key=len)
        if taken in self._undecided:
            return frozenset()
        if taken not in self._points:
            try:
                answer = self._model.ask(clauses)
            except Z3GaveUp:
                self._undecided.add(taken)
                return frozenset()
            if answer.values is None:
                self._cores.append(answer.core)
                return answer.core
            self._points[taken] = answer.values
        return None

    def _grown(self, taken: OptionSet, core: frozenset[int], options: Sequence[RepairOption]) -> Iterator[OptionSet]:
        def standing(of: OptionSet) -> int:
            return sum(clause.key in core for clause in self._clauses(of))

        before = standing(taken)
        for option in options:
            bigger = tuple(other for other in options if other is option or other in taken)
            # A rule that can never hold looks the same after a change that helps but is not enough.
            if option not in taken and (standing(bigger) < before or (NEVER in core and option.rungs)):
                yield bigger

    def _nearest_rungs(self, taken: OptionSet) -> tuple[tuple[DocumentEdit, ...], Point]:
        rungs, point = _last_rungs(taken), self._points[taken]
        for place, option in enumerate(option for option in taken if option.rungs):
            for rung in option.rungs[:-1]:
                nearer = (*rungs[:place], option.edit_to(rung), *rungs[place + 1 :])
                if found := self._model.ask(self._clauses(taken, nearer)).values:
                    rungs, point = nearer, found
                    break
        return rungs, point

    def _clauses(self, taken: OptionSet, rungs: tuple[DocumentEdit, ...] | None = None) -> list[Clause]:
        rungs = _last_rungs(taken) if rungs is None else rungs
        if rungs not in self._variants:
            if self._model.budget.should_stop():
                raise Z3GaveUp
            variant = self._case.patched(patch_of(self._case.reading, rungs))
            self._variants[rungs] = self._model.clauses(self._demands(variant)) if variant else self.clauses
        dropped = {option.path for option in taken}
        return [clause for clause in self._variants[rungs] if clause.demand.path not in dropped]


def _last_rungs(taken: OptionSet) -> tuple[DocumentEdit, ...]:
    return tuple(option.edit_to(option.rungs[-1]) for option in taken if option.rungs)
