"""Proves claims about one size for a whole range of it, in Z3's integer arithmetic.

A formula divides by constants, or by terms that leave a small quotient, such as a count of cores. Written out case by
case, such quotients and their products are linear, and Z3 decides that far sooner than it does bit-vectors.
"""

from collections.abc import Sequence
from typing import Any

from tiling_tui.solver.smt.z3_loader import load_z3
from tiling_tui.solver.smt.z3_solver import Z3GaveUp
from tiling_tui.terms.arithmetic import Truth
from tiling_tui.terms.symbolic import MEANINGS, SymbolicNode, bounds

MOST_CASES = 256
EFFORT = 3_000_000


def least_counterexample(truths: Sequence[Truth], name: str, sizes: range) -> int | None:
    """The smallest size at which one of them fails. None is a proof that there is none. Raises Undecided."""
    if not truths or any(truth is False for truth in truths):
        return sizes[0] if truths else None
    z3 = load_z3()
    context = z3.Context()
    size, solver, encoder = z3.Int(name, context), z3.SimpleSolver(ctx=context), _IntegerEncoder(z3, context)
    solver.set(rlimit=EFFORT, ctrl_c=False)
    solver.add(z3.Not(z3.And([encoder.encode(truth) for truth in truths])), (size - sizes.start) % sizes.step == 0)
    found, low, high = None, sizes[0], sizes[-1]
    while low <= high:
        limit = high if found is None else (low + high) // 2
        verdict = solver.check(size >= low, size <= limit)
        if verdict == z3.unknown:
            raise Z3GaveUp
        if verdict == z3.sat:
            found = int(solver.model()[size].as_long())
            high = found - 1
        else:
            low = limit + 1
    return found


class _IntegerEncoder:
    def __init__(self, z3: Any, context: Any) -> None:
        self._z3, self._context = z3, context
        self._encoded: dict[int, Any] = {}

    def encode(self, node: Any) -> Any:
        if not isinstance(node, SymbolicNode):
            return self._z3.IntVal(int(node), self._context)
        if node.key not in self._encoded:
            self._encoded[node.key] = self._new(node)
        return self._encoded[node.key]

    def _new(self, node: SymbolicNode) -> Any:
        z3, operation = self._z3, node.operation
        if not node.operands:
            return z3.Int(operation, self._context)
        if operation in ("//", "%"):
            return self._division(operation, *node.operands)
        operands = [self.encode(operand) for operand in node.operands]
        if operation == "*" and all(isinstance(operand, SymbolicNode) for operand in node.operands):
            narrow, other = sorted(node.operands, key=lambda term: term.high - term.low)
            return self._times(self.encode(narrow), *bounds(narrow), self.encode(other))
        return ({"and": z3.And, "or": z3.Or, "not": z3.Not, "if": z3.If}.get(operation) or MEANINGS[operation])(
            *operands
        )

    def _division(self, operation: str, a: Any, b: Any) -> Any:
        (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
        if b_low < 1:
            raise Z3GaveUp  # Z3 and Python agree on positive divisors only.
        x, y = self.encode(a), self.encode(b)
        low, high = min(a_low // b_low, a_low // b_high), max(a_high // b_low, a_high // b_high)
        if b_low == b_high or high - low > MOST_CASES:
            return x / y if operation == "//" else x % y
        quotient = self.encode(low)
        for case in range(low + 1, high + 1):
            quotient = self._z3.If(x >= case * y, self.encode(case), quotient)
        return quotient if operation == "//" else x - self._times(quotient, low, high, y)

    def _times(self, narrow: Any, low: int, high: int, other: Any) -> Any:
        if high - low > MOST_CASES:
            return narrow * other
        product = low * other
        for case in range(low + 1, high + 1):
            product = self._z3.If(narrow == case, case * other, product)
        return product
