"""One incremental Z3 solver, asked which claims can hold together."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

from tiling_tui.logic.bit_vectors import Encoder
from tiling_tui.logic.symbolic import Claim, Term
from tiling_tui.logic.z3_loader import load_z3

WATCH_INTERVAL_S = 0.02


class Undecided(Exception):
    """Z3 gave up, or the budget ran out. This proves nothing either way."""


class Answer(NamedTuple):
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

    def decide(self, claims: Sequence[Claim], effort: int) -> Answer:
        """The values are those of the unknowns that these claims name.

        `effort` is in Z3's resource units. Unlike a time limit, it gives the same answer on every machine.
        """
        self._solver.set(rlimit=effort)
        verdict = self._check([self._switch(claim) for claim in claims])
        if verdict == self._z3.Z3_L_TRUE:
            model, names = self._solver.model(), sorted({name for claim in claims for name in claim.unknowns})
            return Answer({name: self._encoder.value_of(self._unknowns[name], model) for name in names})
        if verdict == self._z3.Z3_L_FALSE:
            return Answer(None, frozenset(self._keys[switch.get_id()] for switch in self._solver.unsat_core()))
        raise Undecided

    def decide_unless(self, should_stop: Callable[[], bool], claims: Sequence[Claim], effort: int) -> Answer:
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
