"""Decides claims on a few fields by halving their ranges, for the products that Z3 finds hard bit by bit."""

from collections.abc import Mapping, Sequence
from math import isqrt
from typing import Any

from tiling_tui.logic.symbolic import Claim, Node
from tiling_tui.logic.z3_solver import Answer, Undecided
from tiling_tui.operators.intervals import span

Box = Mapping[str, tuple[int, int]]


def suits_splitting(claim: Claim) -> bool:
    """Bounds tell little about an equality of several fields, or about a division by a field."""
    return len(claim.unknowns) == 1 or _is_smooth(claim)


def _is_smooth(node: Node) -> bool:
    if node.operation == "==" or (node.operation in ("//", "%") and isinstance(node.operands[1], Node)):
        return False
    return all(_is_smooth(operand) for operand in node.operands if isinstance(operand, Node))


def decide_by_splitting(claims: Sequence[Claim], whole: Box, most_boxes: int) -> Answer:
    """A box is dropped once a claim fails all over it, and those claims are the core. Raises Undecided."""
    core: set[int] = set()
    ahead = [(whole, claims, "")]
    for _ in range(most_boxes):
        box, doubtful, halved = ahead.pop()
        refuting, doubtful = _sifted(doubtful, box, halved)
        if refuting is not None:
            core.add(refuting.key)
        elif not doubtful:
            return Answer({name: low for name, (low, _) in box.items()})
        else:
            name = _loosest(box, {name for claim in doubtful for name in claim.unknowns})
            ahead += [({**box, name: half}, doubtful, name) for half in reversed(_halves(*box[name]))]
        if not ahead:
            return Answer(None, frozenset(core))
    raise Undecided


def _sifted(claims: Sequence[Claim], box: Box, halved: str) -> tuple[Claim | None, list[Claim]]:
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


def _loosest(box: Box, names: set[str]) -> str:
    """By ratio, since that is what blurs a product."""
    return max(sorted(names), key=lambda name: (box[name][1] - box[name][0]) / max(abs(box[name][0]), 1))


def _halves(low: int, high: int) -> tuple[tuple[int, int], tuple[int, int]]:
    middle = isqrt(low * high) if low > 0 else (low + high) // 2
    return (low, middle), (middle + 1, high)
