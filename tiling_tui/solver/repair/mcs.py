"""Finds the fewest knobs that must turn for a tiling to exist, and how little each can turn."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tiling_tui.operators.problems import Problem
from tiling_tui.solver.demands import Demand
from tiling_tui.solver.repair.edits import Edit, patch_of
from tiling_tui.solver.repair.options import Knob
from tiling_tui.solver.repair.trials import Case
from tiling_tui.solver.smt.model import Clause, Model
from tiling_tui.solver.smt.nearest import nearest_points
from tiling_tui.solver.smt.session import NEVER, Point
from tiling_tui.solver.smt.z3_solver import Undecided

Turned = tuple[Knob, ...]

WIDEST_LEVEL = 48
"""Sets of one size that are tried. Only a document with many separate faults has more."""


class Relaxation(NamedTuple):
    knobs: Turned
    edits: tuple[Edit, ...]
    point: Point
    """A tiling that exists once the edits are made."""


class Relaxer:
    """Reiter's hitting-set tree: a set that fails grows only by a knob that touches the reason why it failed."""

    def __init__(self, case: Case, model: Model, demands: Callable[[Problem], Iterable[Demand]]) -> None:
        self._case, self._model, self._demands = case, model, demands
        self._variants: dict[tuple[Edit, ...], list[Clause]] = {(): model.clauses(demands(case.problem))}
        self._cores: list[frozenset[int]] = []
        self._points: dict[Turned, Point] = {}
        self._undecided: set[Turned] = set()

    @property
    def clauses(self) -> list[Clause]:
        """Those of the document as it stands."""
        return self._variants[()]

    def smallest_sets(self, knobs: Sequence[Knob], known: Sequence[Turned], most: int) -> list[Turned]:
        """The sets of the least size, up to `most`, that allow a tiling and contain none of the `known` ones."""
        level: list[Turned] = [()]
        for _ in range(most + 1):
            cores = {turned: self._reason_against(turned) for turned in level}
            if working := [turned for turned, core in cores.items() if core is None]:
                return working
            grown = (bigger for turned, core in cores.items() if core for bigger in self._grown(turned, core, knobs))
            level = [t for t in dict.fromkeys(grown) if not any(set(k) <= set(t) for k in known)][:WIDEST_LEVEL]
        return []

    def nearest(self, turned: Turned) -> Iterator[Relaxation]:
        rungs, point = self._nearest_rungs(turned)
        dials = [knob for knob in turned if not knob.rungs]
        # A condition is what the kernel needs, so it is the first to be brought near.
        targets = [knob.target for knob in sorted(dials, key=lambda knob: knob.kind != "condition") if knob.target]
        clauses = self._clauses(turned, rungs)
        for nearest in nearest_points(self._model, clauses, targets, point) if targets else [point]:
            edits = (*rungs, *(knob.edit_at(nearest) for knob in dials))
            yield Relaxation(turned, tuple(edit for edit in edits if edit.new != edit.old), nearest)

    def _reason_against(self, turned: Turned) -> frozenset[int] | None:
        """None when the set works. Empty when Z3 cannot tell, which ends this branch but not the others."""
        clauses = self._clauses(turned)
        keys = {clause.key for clause in clauses}
        if known := [core for core in self._cores if core <= keys]:
            return min(known, key=len)
        if turned in self._undecided:
            return frozenset()
        if turned not in self._points:
            try:
                answer = self._model.ask(clauses)
            except Undecided:
                self._undecided.add(turned)
                return frozenset()
            if answer.values is None:
                self._cores.append(answer.core)
                return answer.core
            self._points[turned] = answer.values
        return None

    def _grown(self, turned: Turned, core: frozenset[int], knobs: Sequence[Knob]) -> Iterator[Turned]:
        def standing(of: Turned) -> int:
            return sum(clause.key in core for clause in self._clauses(of))

        before = standing(turned)
        for knob in knobs:
            bigger = tuple(other for other in knobs if other is knob or other in turned)
            # A rule that can never hold looks the same after a change that helps but is not enough.
            if knob not in turned and (standing(bigger) < before or (NEVER in core and knob.rungs)):
                yield bigger

    def _nearest_rungs(self, turned: Turned) -> tuple[tuple[Edit, ...], Point]:
        rungs, point = _last_rungs(turned), self._points[turned]
        for place, knob in enumerate(knob for knob in turned if knob.rungs):
            for rung in knob.rungs[:-1]:
                nearer = (*rungs[:place], knob.edit_to(rung), *rungs[place + 1 :])
                if found := self._model.ask(self._clauses(turned, nearer)).values:
                    rungs, point = nearer, found
                    break
        return rungs, point

    def _clauses(self, turned: Turned, rungs: tuple[Edit, ...] | None = None) -> list[Clause]:
        rungs = _last_rungs(turned) if rungs is None else rungs
        if rungs not in self._variants:
            variant = self._case.patched(patch_of(self._case.reading, rungs))
            self._variants[rungs] = self._model.clauses(self._demands(variant)) if variant else self.clauses
        dropped = {knob.path for knob in turned}
        return [clause for clause in self._variants[rungs] if clause.demand.path not in dropped]


def _last_rungs(turned: Turned) -> tuple[Edit, ...]:
    return tuple(knob.edit_to(knob.rungs[-1]) for knob in turned if knob.rungs)
