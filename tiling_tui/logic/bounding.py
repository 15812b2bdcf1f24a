"""Refutes a claim by interval arithmetic where that is enough.

That a product of large fields is large is plain from their bounds, yet it is hard for Z3 to see bit by bit.
"""

from collections.abc import Iterator, Sequence

from tiling_tui.logic.symbolic import Claim, Term
from tiling_tui.operators.intervals import span

MOST_SPLITS = 120


class Bounder:
    def __init__(self, unknowns: dict[str, Term]) -> None:
        self._unknowns = unknowns
        self._ends: dict[tuple[str | int, ...], tuple[int, int]] = {}

    def core_against(self, suspects: Sequence[Claim], claims: Sequence[Claim]) -> frozenset[int] | None:
        """A suspect that fails everywhere within the bounds that the other claims set, with those claims."""
        for suspect in (suspect for suspect in suspects if len(suspect.unknowns) > 1):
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
