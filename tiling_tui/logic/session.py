"""One conversation with Z3: unknowns, and questions about which claims can hold together."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tiling_tui.base.control import Control
from tiling_tui.base.terms import Number, Truth
from tiling_tui.logic.symbolic import Claim, Term, variable
from tiling_tui.logic.z3_loader import load_z3

EFFORT = 3_000_000
"""For one question, in Z3's resource units. Unlike a time limit, this gives the same answer on every machine."""

ALWAYS, NEVER = -1, -2


class Undecided(Exception):
    """Z3 gave up, or the budget ran out. This proves nothing either way."""


class Answer(NamedTuple):
    values: Mapping[str, int] | None
    """Values of the unknowns that make every claim hold, or None when it is proved that there are none."""
    core: frozenset[int] = frozenset()
    """With no values, the keys of some of the claims that cannot hold together."""


def key_of(truth: Truth) -> int:
    """The same for claims that are built alike, since Z3 keeps one copy of each formula."""
    if isinstance(truth, Claim):
        return int(truth.formula.get_id())
    return ALWAYS if truth else NEVER


class Session:
    def __init__(self, budget: Control) -> None:
        self._z3 = load_z3()
        self._budget = budget
        # A context of its own keeps the answers independent of what was asked earlier in this process.
        self._context = self._z3.Context()
        self._solver = self._z3.SolverFor("QF_BV", ctx=self._context)
        self._solver.set(rlimit=EFFORT, ctrl_c=False)
        self._switches: dict[int, tuple[Any, Claim]] = {}
        self._keys_of_switches: dict[int, int] = {}
        self.unknowns: dict[str, Number] = {}

    def declare(self, name: str, low: int, high: int) -> None:
        self.unknowns[name], in_range = variable(name, low, high, self._context)
        if isinstance(in_range, Claim):
            self._solver.add(in_range.formula)

    def ask(self, truths: Iterable[Truth]) -> Answer:
        if self._budget.should_stop():
            raise Undecided
        by_key = {key_of(truth): truth for truth in truths}
        if NEVER in by_key:
            return Answer(None, frozenset({NEVER}))
        verdict = self._check([self._switch(key, claim) for key, claim in by_key.items() if key != ALWAYS])
        if verdict == self._z3.Z3_L_TRUE:
            model = self._solver.model()
            return Answer({n: x.value_in(model) if isinstance(x, Term) else x for n, x in self.unknowns.items()})
        if verdict == self._z3.Z3_L_FALSE:
            return Answer(None, frozenset(self._keys_of_switches[s.get_id()] for s in self._solver.unsat_core()))
        raise Undecided

    def _check(self, switches: list[Any]) -> int:
        # Solver.check spends longer casting its arguments than Z3 spends on most questions.
        assumptions = (self._z3.Ast * len(switches))(*(switch.ast for switch in switches))
        context, solver = self._context.ref(), self._solver.solver
        return int(self._z3.Z3_solver_check_assumptions(context, solver, len(switches), assumptions))

    def _switch(self, key: int, claim: Claim) -> Any:
        """A Boolean that turns the claim on. The claim is kept too, or Z3 could give its key to another."""
        if key not in self._switches:
            switch = self._z3.Bool(f"switch {len(self._switches)}", self._context)
            self._solver.add(self._z3.Implies(switch, claim.formula))
            self._switches[key] = (switch, claim)
            self._keys_of_switches[switch.get_id()] = key
        return self._switches[key][0]
