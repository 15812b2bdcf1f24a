"""A broken constraint as a finding, with the lines of the document that take part."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tiling_tui.base.findings import Evidence, Finding, Fix
from tiling_tui.logic.demands import Demand, Path
from tiling_tui.logic.edits import as_written, assignment
from tiling_tui.logic.trials import Case
from tiling_tui.operators.interface import Constraint, operator_for
from tiling_tui.problem.problems import Problem
from tiling_tui.rulebook.engine import FixFunctions, cause_of_constraint, finding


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


def evidence_for(case: Case, demands: Sequence[Demand], first: Iterable[Path] = ()) -> tuple[Evidence, ...]:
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
