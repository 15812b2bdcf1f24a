"""Decides whether claims can hold together, and shows Z3 as few of them as it can.

A MatMul's rules hold some twenty divisions, and Z3 takes up to a second to satisfy them all, though most play no part
in a given question. So a question starts from a likely point. Only the claims that the point breaks go to Z3, which
either refutes them or moves the point. A refutation is thus always Z3's, and a solution is always checked on integers.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tiling_tui.base.control import Control
from tiling_tui.base.terms import Number, Truth
from tiling_tui.logic.symbolic import Claim, Graph, Term, unknown
from tiling_tui.logic.z3_solver import Answer, Undecided, Z3Solver

Domains = dict[str, tuple[int, int]]
Point = Mapping[str, int]

ALWAYS, NEVER = -1, -2
RECENT_POINTS = 3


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
        self._z3 = Z3Solver(self.unknowns)

    def ask(self, truths: Iterable[Truth]) -> Answer:
        by_key = {key_of(truth): truth for truth in truths}
        if NEVER in by_key:
            return Answer(None, frozenset({NEVER}))
        claims = [claim for key, claim in by_key.items() if key != ALWAYS]
        pinned = _pinned_values(claims)
        starts = ({**start, **pinned} for start in (self._home, *self._recent))
        point = min(starts, key=lambda start: len(_broken(claims, start)))
        shown: dict[int, Claim] = {}
        while broken := _broken(claims, point):
            shown |= {claim.key: claim for claim in broken}
            shown |= {claim.key: claim for claim in self._cheap_to_add(claims, shown.values())}
            answer = self._move_little(list(shown.values()), point)
            if answer.values is None:
                return answer
            point = _pulled_back({**point, **answer.values}, point, list(shown.values()))
        self._recent = [point, *(other for other in self._recent if other != point)][:RECENT_POINTS]
        return Answer(point)

    def _cheap_to_add(self, claims: Sequence[Claim], shown: Iterable[Claim]) -> list[Claim]:
        names = {name for claim in shown for name in claim.unknowns}
        return [c for c in claims if c.unknowns <= names and (len(c.unknowns) == 1 or self._z3.has_read(c))]

    def _move_little(self, claims: Sequence[Claim], point: Point) -> Answer:
        """Each unknown is held where it is until Z3 shows that it stands in the way."""
        names = sorted({name for claim in claims for name in claim.unknowns})
        keys = {claim.key for claim in claims}
        holds = [hold for name in names if (hold := self.unknowns[name] == point[name]).key not in keys]
        while True:
            if self._budget.should_stop():
                raise Undecided
            answer = self._z3.decide([*claims, *holds])
            if answer.values is not None or answer.core <= keys:
                return answer
            holds = [hold for hold in holds if hold.key not in answer.core]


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
