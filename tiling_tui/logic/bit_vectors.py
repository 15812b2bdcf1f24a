"""Turns symbolic terms into Z3 bit-vectors.

Z3's nonlinear integer arithmetic is slow and erratic, while every field of a tiling has a small range. Each term gets
just the bits that its bounds need, so nothing can overflow. They are unsigned unless the term can be negative.
"""

from typing import Any

from tiling_tui.base.terms import Number
from tiling_tui.logic.symbolic import MEANINGS, Claim, Node, Term, bounds
from tiling_tui.logic.z3_loader import load_z3


class Encoder:
    def __init__(self, context: Any) -> None:
        self._z3, self._context = load_z3(), context
        self._encoded: dict[int, Any] = {}

    def encode(self, node: Node) -> Any:
        if node.key not in self._encoded:
            self._encoded[node.key] = self._number(node) if isinstance(node, Term) else self._truth(node)
        return self._encoded[node.key]

    def within_bounds(self, unknown: Term) -> Any:
        """Must be asserted: every other term's width relies on it."""
        return self._z3.And(self._at_most(unknown.low, unknown), self._at_most(unknown, unknown.high))

    def value_of(self, unknown: Term, model: Any) -> int:
        value = model.eval(self.encode(unknown), model_completion=True)
        return int(value.as_signed_long() if unknown.low < 0 else value.as_long())

    def _truth(self, claim: Node) -> Any:
        if claim.operation == "<=":
            return self._at_most(*claim.operands)
        if claim.operation == "==":
            a, b = self._at_width(_width(*claim.operands), *claim.operands)
            return a == b
        join = {"and": self._z3.And, "or": self._z3.Or, "not": self._z3.Not}[claim.operation]
        return join(*map(self.encode, claim.operands))

    def _at_most(self, a: Number, b: Number) -> Any:
        left, right = self._at_width(_width(a, b), a, b)
        return left <= right if _can_be_negative(a, b) else self._z3.ULE(left, right)

    def _number(self, term: Term) -> Any:
        width = _width(term)
        match term.operation, term.operands:
            case name, ():
                return self._z3.BitVec(name, width, self._context)
            case "if", (Claim() as truth, *choices):
                return self._z3.If(self.encode(truth), *self._at_width(width, *choices))
            case "//" | "%", (a, b):
                return self._z3.Extract(width - 1, 0, self._division(term.operation, a, b))
        # Sums and products are right modulo any power of two, so the result's own width is enough to work in.
        return MEANINGS[term.operation](*self._at_width(width, *term.operands))

    def _division(self, operation: str, a: Number, b: Number) -> Any:
        z3 = self._z3
        if _can_be_negative(a, b):
            x, y = self._at_width(_width(a, b) + 2, a, b)
            # Z3's signed division rounds towards zero, so the remainder is taken off first.
            result = x % y if operation == "%" else (x - x % y) / y
        else:
            x, y = self._at_width(_width(a, b), a, b)
            result = z3.URem(x, y) if operation == "%" else z3.UDiv(x, y)
        return result if bounds(b)[0] > 0 else z3.If(y == 0, y, result)

    def _at_width(self, width: int, *numbers: Number) -> list[Any]:
        return [self._resized(number, width) for number in numbers]

    def _resized(self, number: Number, width: int) -> Any:
        if not isinstance(number, Term):
            return self._z3.BitVecVal(int(number), width, self._context)
        bits, extra = self.encode(number), width - _width(number)
        if extra <= 0:
            return self._z3.Extract(width - 1, 0, bits) if extra else bits
        return self._z3.SignExt(extra, bits) if number.low < 0 else self._z3.ZeroExt(extra, bits)


def _can_be_negative(*numbers: Number) -> bool:
    return any(bounds(number)[0] < 0 for number in numbers)


def _width(*numbers: Number) -> int:
    """The bits that hold any of these."""
    ends = [end for number in numbers for end in bounds(number)]
    low, high = min(ends), max(ends)
    return max(high.bit_length(), 1) if low >= 0 else max(~low, high).bit_length() + 1
