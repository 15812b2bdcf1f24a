"""Decides whether claims can hold together, and shows Z3 as few of them as it can.

A MatMul's rules hold some twenty divisions, and Z3 takes up to a second to satisfy them all, though most play no part
in a given question. So a question starts from a likely point. Only the claims that the point breaks go to Z3, which
either refutes them or moves the point. A solution has thus always been checked on plain integers.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tiling_tui.core.control import Control
from tiling_tui.solver.smt.bounding import Bounder, decide_by_splitting, suits_splitting
from tiling_tui.solver.smt.z3_solver import Z3Answer, Z3GaveUp, Z3Solver
from tiling_tui.terms.arithmetic import Number, Truth
from tiling_tui.terms.symbolic import Claim, Graph, Term, unknown

Domains = dict[str, tuple[int, int]]
Point = Mapping[str, int]

ALWAYS, NEVER = -1, -2
RECENT_POINTS = 3
FULL_EFFORT = 2_500_000
EFFORT_ON_A_GUESS = 200_000
FIELDS_IN_A_HARD_CLAIM = 3
FEW_BOXES, MOST_BOXES = 600, 6000


def key_of(truth: Truth) -> int:
    """The same for claims that are built alike."""
    if isinstance(truth, Claim):
        return truth.key
    return ALWAYS if truth else NEVER


class Session:
    def __init__(self, domains: Domains, likely: Point, budget: Control) -> None:
        graph: Graph = {}
        self.unknowns: dict[str, Number] = {name: unknown(graph, name, *ends) for name, ends in domains.items()}
        self._home = {name: min(max(likely.get(name, low), low), high) for name, (low, high) in domains.items()}
        self._recent: list[Point] = []
        self._budget = budget
        self._bounder = Bounder(self.unknowns, budget)
        self._z3 = Z3Solver(self.unknowns)

    @property
    def effort_spent(self) -> int:
        return self._z3.effort_spent

    def ask(self, truths: Iterable[Truth]) -> Z3Answer:
        by_key = {key_of(truth): truth for truth in truths}
        if NEVER in by_key:
            return Z3Answer(None, frozenset({NEVER}))
        claims = [claim for key, claim in by_key.items() if key != ALWAYS]
        pinned = _pinned_values(claims)
        starts = ({**start, **pinned} for start in (self._home, *self._recent))
        point = min(starts, key=lambda start: len(_broken(claims, start)))
        shown: dict[int, Claim] = {}
        while broken := _broken(claims, point):
            if self._budget.should_stop():
                raise Z3GaveUp
            # Once, the other claims are tried too: a plain conflict among them spares Z3 a subtle one here.
            if core := self._bounder.core_against(broken if shown else [*broken, *claims], claims):
                return Z3Answer(None, core)
            shown |= {claim.key: claim for claim in broken}
            shown |= {claim.key: claim for claim in self._cheap_to_add(claims, shown.values())}
            answer = self._move_little(list(shown.values()), point)
            if answer.values is None:
                return answer
            point = _pulled_back({**point, **answer.values}, point, list(shown.values()))
        self._recent = [point, *(other for other in self._recent if other != point)][:RECENT_POINTS]
        return Z3Answer(point)

    def _cheap_to_add(self, claims: Sequence[Claim], shown: Iterable[Claim]) -> list[Claim]:
        names = {name for claim in shown for name in claim.unknowns}
        return [c for c in claims if c.unknowns <= names and (len(c.unknowns) == 1 or self._z3.has_read(c))]

    def _move_little(self, claims: Sequence[Claim], point: Point) -> Z3Answer:
        """Staying near the point can amount to factoring a large number, which small values usually avoid."""
        names = sorted({name for claim in claims for name in claim.unknowns})
        widest_first = sorted(names, key=lambda name: self.unknowns[name].low - self.unknowns[name].high)
        with suppress(Z3GaveUp):
            return self._split(claims, names, FEW_BOXES)
        with suppress(Z3GaveUp):
            return self._decide_near(claims, {name: point[name] for name in widest_first})
        with suppress(Z3GaveUp):
            return self._split(claims, names, MOST_BOXES)
        with suppress(Z3GaveUp):
            return self._decide_near(claims, {name: self._bounder.lowest(name, claims) for name in widest_first})
        return self._z3.decide_unless(self._budget.should_stop, claims, FULL_EFFORT)

    def _split(self, claims: Sequence[Claim], names: Sequence[str], most_boxes: int) -> Z3Answer:
        suitable = [claim for claim in claims if suits_splitting(claim)]
        if all(len(claim.unknowns) < FIELDS_IN_A_HARD_CLAIM for claim in suitable):
            raise Z3GaveUp
        box = {name: (self.unknowns[name].low, self.unknowns[name].high) for name in names}
        answer = decide_by_splitting(suitable, box, most_boxes)
        if answer.values is not None and _broken(claims, answer.values):
            raise Z3GaveUp
        return answer

    def _decide_near(self, claims: Sequence[Claim], guess: Point) -> Z3Answer:
        """Each unknown is held at its guess until Z3 shows that it stands in the way. The first ones give way first."""
        keys = {claim.key for claim in claims}
        holds = [hold for name, value in guess.items() if (hold := self.unknowns[name] == value).key not in keys]
        while True:
            answer = self._decide([*claims, *holds], EFFORT_ON_A_GUESS)
            if answer.values is not None or answer.core <= keys:
                return answer
            del holds[next(place for place, hold in enumerate(holds) if hold.key in answer.core)]

    def _decide(self, claims: Sequence[Claim], effort: int) -> Z3Answer:
        if self._budget.should_stop():
            raise Z3GaveUp
        return self._z3.decide(claims, effort, self._budget)


def _broken(claims: Iterable[Claim], point: Point) -> list[Claim]:
    known: dict[int, Any] = {}
    return [claim for claim in claims if not claim.at(point, known)]


def _pinned_values(claims: Iterable[Claim]) -> dict[str, int]:
    equalities = (claim.operands for claim in claims if claim.operation == "==")
    return {a.operation: b for a, b in equalities if isinstance(a, Term) and not a.operands and isinstance(b, int)}


def _pulled_back(moved: dict[str, int], origin: Point, claims: Sequence[Claim]) -> dict[str, int]:
    """Z3 picks any value that will do, and each needless move may break a claim that it has not seen."""
    for name in [name for name in moved if moved[name] != origin[name]]:
        restored = {**moved, name: origin[name]}
        if not _broken((claim for claim in claims if name in claim.unknowns), restored):
            moved = restored
    return moved
