"""Judges a finished tiling by the solver's own rules, on plain integers, and makes a finding of each broken one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tiling_tui.core.findings import Evidence, Finding, Fix
from tiling_tui.core.rulebook import FixFunctions, cause_of_constraint, finding
from tiling_tui.operators.accesses import physical_end
from tiling_tui.operators.interface import Constraint, MemoryUse, Operator, operator_for
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.solver.demands import Demand, FieldPath, holds, kernel_demands
from tiling_tui.solver.repair.edits import as_written, assignment
from tiling_tui.solver.repair.trials import Outcome, ProblemCase, outcome_of

_RESERVED_IN = {"L1_SIZE": "L1", "UB_SIZE": "UB"}


class ReservedUse(NamedTuple):
    """A buffer that fits only by reaching into the bytes that the platform holds back."""

    demand: Demand
    memory: str
    bytes_needed: int
    bytes_available: int


class Judgement(NamedTuple):
    operator: Operator
    tiling: Tiling
    """The user's, with the fields filled in that follow from it."""
    missing: tuple[str, ...] = ()
    broken: tuple[Demand, ...] = ()
    reserved: tuple[ReservedUse, ...] = ()

    @property
    def is_legal(self) -> bool:
        return not self.missing and not self.broken


def judge(problem: Problem) -> Judgement:
    operator = operator_for(problem)
    tiling = operator.complete(problem.tiling or {})
    if missing := tuple(field for field in problem.result_fields if field not in tiling):
        return Judgement(operator, tiling, missing)
    values = {**problem.shape, **tiling}
    demands = kernel_demands(problem, operator)
    reserved = tuple(use for demand in demands if (use := _reserved_use(problem, demand, values)))
    broken = [demand for demand in demands if is_broken(problem, demand.constraint, values)]
    return Judgement(operator, tiling, (), _without_echoes(broken, problem.tiling or {}), reserved)


def judged_outcome(problem: Problem) -> Outcome | None:
    judgement = judge(problem)
    if not judgement.is_legal:
        return None
    return outcome_of(judgement.operator, judgement.tiling, judgement.operator.estimate(judgement.tiling))


def is_broken(problem: Problem, constraint: Constraint, values: Tiling) -> bool:
    """Reaching into the bytes that the platform holds back breaks no rule."""
    return holds(constraint, values) is False and not _reserved_use(problem, Demand(constraint, "rule"), values)


def _without_echoes(broken: Sequence[Demand], given: Tiling) -> tuple[Demand, ...]:
    """A field left at zero breaks a rule of its own. The sums that it then spoils would only bury that."""
    alone = {demand.constraint.fields[0] for demand in broken if len(demand.constraint.fields) == 1}
    unset = {field for field in alone if given.get(field, 1) < 1}
    return tuple(d for d in broken if len(d.constraint.fields) == 1 or unset.isdisjoint(d.constraint.fields))


def _reserved_use(problem: Problem, demand: Demand, values: Tiling) -> ReservedUse | None:
    constraint = demand.constraint
    field = next((field for field in constraint.hardware_fields if field in _RESERVED_IN), None)
    if field is None or constraint.needed is None or holds(constraint, values) is None:
        return None
    needed, usable = constraint.needed(values), getattr(problem.chip.hardware, field)
    use = MemoryUse(_RESERVED_IN[field], min(getattr(problem.hardware, field), usable), ())
    return ReservedUse(demand, use.memory, needed, usable) if usable < needed <= physical_end(problem, use) else None


def constraint_finding(
    constraint: Constraint, values: Mapping[str, int], evidence: Iterable[Evidence] = (), fixes: Sequence[Fix] = ()
) -> Finding:
    facts = constraint.facts(values)
    variant = facts.pop("variant", None)
    if constraint.name == "pin":
        field = facts["field"]
        facts |= {"pinned": as_written(field, facts["pinned"]), "value": as_written(field, values[field])}
    if constraint.name == "require":
        facts["values"] = [assignment(field, values[field]) for field in constraint.fields]
        variant = None if constraint.fields else "constant"
    cause = cause_of_constraint(constraint.name)
    return finding(cause, facts, variant=variant, evidence=evidence, functions=offering(fixes))


def offering(fixes: Sequence[Fix]) -> FixFunctions:
    return {"nearest_repairs": lambda _: fixes}


def evidence_for(case: ProblemCase, demands: Sequence[Demand], first: Iterable[FieldPath] = ()) -> tuple[Evidence, ...]:
    """The pins and conditions, and then whatever else in the document the rules read."""
    problem = case.problem
    paths = [*first, *(demand.path for demand in demands if demand.path)]
    for constraint in (demand.constraint for demand in demands):
        paths += [(field,) for field in constraint.hardware_fields]
        paths += [(field,) for field in constraint.fields if field in problem.shape]
        if "UB_SIZE" in constraint.hardware_fields:
            paths += [("ub_buffers", index) for index in range(len(problem.ub_buffers))]
    if _rests_on_no_tails(problem, demands):
        paths.append(("handles_tails",))
    return tuple(dict.fromkeys(line for path in paths for line in case.reading.evidence(*path)))


def _rests_on_no_tails(problem: Problem, demands: Sequence[Demand]) -> bool:
    if problem.handles_tails is not False:
        return False
    regardless = {rule.name for rule in operator_for(replace(problem, handles_tails=True)).rules()}
    return any(demand.origin == "rule" and demand.constraint.name not in regardless for demand in demands)
