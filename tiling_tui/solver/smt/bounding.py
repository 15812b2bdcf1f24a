"""Decides claims by interval arithmetic and by halving ranges, for the products that Z3 finds hard bit by bit.

That a product of large fields is large is plain from their bounds, yet it is hard for Z3 to see bit by bit.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import isqrt
from typing import Any

from tiling_tui.core.control import Control
from tiling_tui.solver.smt.z3_solver import Z3Answer, Z3GaveUp
from tiling_tui.terms.intervals import span
from tiling_tui.terms.symbolic import Claim, SymbolicNode, Term

MOST_SPLITS = 120


class Bounder:
    def __init__(self, unknowns: dict[str, Term], budget: Control) -> None:
        self._unknowns, self._budget = unknowns, budget
        self._ends: dict[tuple[str | int, ...], tuple[int, int]] = {}

    def core_against(self, suspects: Sequence[Claim], claims: Sequence[Claim]) -> frozenset[int] | None:
        """A suspect that fails everywhere within the bounds that the other claims set, with those claims."""
        for suspect in (suspect for suspect in suspects if len(suspect.unknowns) > 1):
            if self._budget.should_stop():
                raise Z3GaveUp
            bounding = {name: _about_only(name, claims) for name in suspect.unknowns}
            box = {name: span(*self._narrowed(name, own)) for name, own in bounding.items()}
            core = frozenset({suspect.key, *(claim.key for own in bounding.values() for claim in own)})
            if suspect.at(box, {}) is False:
                return core
            for claim, term, floor in _floors(claims):
                if term.unknowns <= suspect.unknowns and suspect.at(box, {term.key: span(floor, term.high)}) is False:
                    return core | {claim.key}
        return None

    def lowest(self, name: str, claims: Sequence[Claim]) -> int:
        return self._narrowed(name, _about_only(name, claims))[0]

    def _narrowed(self, name: str, claims: Sequence[Claim]) -> tuple[int, int]:
        key: tuple[str | int, ...] = (name, *(claim.key for claim in claims))
        if key not in self._ends:
            high = self._unknowns[name].high
            low = _edge(name, claims, self._unknowns[name].low, high)
            self._ends[key] = low, _edge(name, claims, high, low)
        return self._ends[key]


def _about_only(name: str, claims: Sequence[Claim]) -> list[Claim]:
    return [claim for claim in claims if len(claim.unknowns) == 1 and name in claim.unknowns]


def _floors(claims: Sequence[Claim]) -> Iterator[tuple[Claim, Term, int]]:
    """The claims such as `base_m * base_n >= 65536`, each with its term and the least that this can be."""
    for claim in claims:
        is_negated = claim.operation == "not"
        comparison = claim.operands[0] if is_negated else claim
        if comparison.operation == "<=":
            floor, term = reversed(comparison.operands) if is_negated else comparison.operands
            if isinstance(floor, int) and term.operands:
                yield claim, term, floor + is_negated


def _edge(name: str, claims: Sequence[Claim], start: int, end: int) -> int:
    """Going from `start` towards `end`, the first value that the claims are not seen to rule out."""
    ahead = [(start, end)]
    for _ in range(MOST_SPLITS):
        near, far = ahead.pop()
        if all(claim.at({name: span(min(near, far), max(near, far))}, {}) is not False for claim in claims):
            if near == far:
                return near
            way = 1 if far > near else -1
            middle = near + way * (abs(far - near) // 2)
            ahead += [(middle + way, far), (near, middle)]
        elif not ahead:
            return end
    return ahead[-1][0]


Bounds = Mapping[str, tuple[int, int]]


def suits_splitting(claim: Claim) -> bool:
    """Bounds tell little about an equality of several fields, or about a division by a field."""
    return len(claim.unknowns) == 1 or _is_smooth(claim)


def _is_smooth(node: SymbolicNode) -> bool:
    if node.operation == "==" or (node.operation in ("//", "%") and isinstance(node.operands[1], SymbolicNode)):
        return False
    return all(_is_smooth(operand) for operand in node.operands if isinstance(operand, SymbolicNode))


def decide_by_splitting(claims: Sequence[Claim], whole: Bounds, most_boxes: int) -> Z3Answer:
    """A box is dropped once a claim fails all over it, and those claims are the core. Raises Undecided."""
    core: set[int] = set()
    ahead = [(whole, claims, "")]
    for _ in range(most_boxes):
        box, doubtful, halved = ahead.pop()
        refuting, doubtful = _sifted(doubtful, box, halved)
        if refuting is not None:
            core.add(refuting.key)
        elif not doubtful:
            return Z3Answer({name: low for name, (low, _) in box.items()})
        else:
            name = _loosest(box, {name for claim in doubtful for name in claim.unknowns})
            ahead += [({**box, name: half}, doubtful, name) for half in reversed(_halves(*box[name]))]
        if not ahead:
            return Z3Answer(None, frozenset(core))
    raise Z3GaveUp


def _sifted(claims: Sequence[Claim], box: Bounds, halved: str) -> tuple[Claim | None, list[Claim]]:
    """A claim that fails all over the box, or else those that are not yet seen to hold all over it."""
    spans = {name: span(*ends) for name, ends in box.items()}
    known: dict[int, Any] = {}
    doubtful = []
    for claim in claims:
        verdict = claim.at(spans, known) if not halved or halved in claim.unknowns else None
        if verdict is False:
            return claim, []
        if verdict is not True:
            doubtful.append(claim)
    return None, doubtful


def _loosest(box: Bounds, names: set[str]) -> str:
    """By ratio, since that is what blurs a product."""
    return max(sorted(names), key=lambda name: (box[name][1] - box[name][0]) / max(abs(box[name][0]), 1))


def _halves(low: int, high: int) -> tuple[tuple[int, int], tuple[int, int]]:
    middle = isqrt(low * high) if low > 0 else (low + high) // 2
    return (low, middle), (middle + 1, high)
