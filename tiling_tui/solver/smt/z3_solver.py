"""One incremental Z3 solver over bit-vectors, asked which claims can hold together.

Z3's nonlinear integer arithmetic is slow and erratic, while every field of a tiling has a small range. Each term gets
just the bits that its bounds need, so nothing can overflow. They are unsigned unless the term can be negative.
"""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

from tiling_tui.core.control import Control
from tiling_tui.solver.smt.z3_loader import load_z3
from tiling_tui.terms.arithmetic import Number
from tiling_tui.terms.symbolic import MEANINGS, Claim, SymbolicNode, Term, bounds


class Encoder:
    def __init__(self, context: Any) -> None:
        self._z3, self._context = load_z3(), context
        self._encoded: dict[int, Any] = {}
        self._gates = 0

    def encode(self, node: SymbolicNode) -> Any:
        if node.key not in self._encoded:
            self._encoded[node.key] = self._number(node) if isinstance(node, Term) else self._truth(node)
        return self._encoded[node.key]

    def within_bounds(self, unknown: Term) -> Any:
        """Must be asserted: every other term's width relies on it."""
        return self._z3.And(self._at_most(unknown.low, unknown), self._at_most(unknown, unknown.high))

    def value_of(self, unknown: Term, model: Any) -> int:
        value = model.eval(self.encode(unknown), model_completion=True)
        return int(value.as_signed_long() if unknown.low < 0 else value.as_long())

    def _truth(self, claim: SymbolicNode) -> Any:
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
        if term.operation in ("*", "//", "%"):
            self._gates += _width(term, *term.operands) ** 2
            if self._gates > MOST_GATES:
                raise Z3GaveUp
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


WATCH_INTERVAL_S = 0.02
MOST_GATES = 100_000
"""Products and quotients take the square of their bits. This many keep Z3 under about 150 MB."""
NO_TIMEOUT = 2**32 - 1


class Z3GaveUp(Exception):
    """Z3 gave up, or the budget ran out. This proves nothing either way."""


class Z3Answer(NamedTuple):
    values: Mapping[str, int] | None
    """Values of the unknowns that make every claim hold, or None when it is proved that there are none."""
    core: frozenset[int] = frozenset()
    """With no values, the keys of some of the claims that cannot hold together."""


class Z3Solver:
    def __init__(self, unknowns: Mapping[str, Term]) -> None:
        self._z3, self._unknowns = load_z3(), unknowns
        # A context of its own keeps the answers independent of what was asked earlier in this process.
        self._context = self._z3.Context()
        self._encoder = Encoder(self._context)
        # On many small questions the plain SMT core is about twice as fast as the solver for QF_BV.
        self._solver = self._z3.SimpleSolver(ctx=self._context)
        self._solver.set(relevancy=0, ctrl_c=False)
        self._bounded: set[str] = set()
        self._switches: dict[int, Any] = {}
        self._keys: dict[int, int] = {}

    def has_read(self, claim: Claim) -> bool:
        return claim.key in self._switches

    @property
    def effort_spent(self) -> int:
        statistics = self._solver.statistics()
        return int(statistics.get_key_value("rlimit count")) if self._switches else 0

    def decide(self, claims: Sequence[Claim], effort: int, budget: Control | None = None) -> Z3Answer:
        """The values are those of the unknowns that these claims name.

        `effort` is in Z3's resource units. Unlike a time limit, it gives the same answer on every machine.
        """
        switches = [self._switch(claim) for claim in claims]
        left_ms = max(int(budget.limit_ms - budget.elapsed_ms), 1) if budget and budget.limit_ms else NO_TIMEOUT
        self._solver.set(rlimit=effort, timeout=left_ms)
        verdict = self._check(switches)
        if verdict == self._z3.Z3_L_TRUE:
            model, names = self._solver.model(), sorted({name for claim in claims for name in claim.unknowns})
            return Z3Answer({name: self._encoder.value_of(self._unknowns[name], model) for name in names})
        if verdict == self._z3.Z3_L_FALSE:
            return Z3Answer(None, frozenset(self._keys[switch.get_id()] for switch in self._solver.unsat_core()))
        raise Z3GaveUp

    def decide_unless(self, should_stop: Callable[[], bool], claims: Sequence[Claim], effort: int) -> Z3Answer:
        """For a long question. Z3 works in another thread, so that this one still sees Ctrl+C, a stop or a cancel."""
        with ThreadPoolExecutor(1) as pool:
            deciding = pool.submit(self.decide, claims, effort)
            try:
                while not should_stop() and wait([deciding], WATCH_INTERVAL_S).not_done:
                    pass
            finally:
                # An interrupt that comes before the check has begun is lost.
                while not deciding.done():
                    self._z3.Z3_solver_interrupt(self._context.ref(), self._solver.solver)
                    wait([deciding], WATCH_INTERVAL_S)
        return deciding.result()

    def _check(self, switches: list[Any]) -> int:
        # Solver.check spends longer casting its arguments than Z3 spends on most questions.
        assumptions = (self._z3.Ast * len(switches))(*(switch.ast for switch in switches))
        context, solver = self._context.ref(), self._solver.solver
        return int(self._z3.Z3_solver_check_assumptions(context, solver, len(switches), assumptions))

    def _switch(self, claim: Claim) -> Any:
        """A Boolean that turns the claim on."""
        if claim.key not in self._switches:
            for name in sorted(claim.unknowns - self._bounded):
                self._solver.add(self._encoder.within_bounds(self._unknowns[name]))
            self._bounded |= claim.unknowns
            switch = self._z3.Bool(f"claim {claim.key}", self._context)
            self._solver.add(self._z3.Implies(switch, self._encoder.encode(claim)))
            self._switches[claim.key], self._keys[switch.get_id()] = switch, claim.key
        return self._switches[claim.key]
