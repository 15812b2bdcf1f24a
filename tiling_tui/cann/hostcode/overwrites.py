"""Judges the fields that code writes into the TCubeTiling after GetTiling, by the solver's own rules."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tiling_tui.cann.gettiling.as_problem import matmul_problem
from tiling_tui.cann.hostcode.judging import Judged
from tiling_tui.cann.hostcode.steps import settled_fields
from tiling_tui.cann.hostcode.trace import FieldWrite
from tiling_tui.cann.hostcode.writes import RESULT_FIELDS, last_writes, written_values
from tiling_tui.core.findings import Evidence, Finding, Fix
from tiling_tui.core.text import text
from tiling_tui.operators.interface import Constraint, operator_for
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.solver.judging import constraint_finding, is_broken

MAX_NEARBY_VALUE = 4096

_SMALLEST = {"base_m": 16, "base_n": 16, "base_k": 8}
_SETTERS_OF = {"base_m": "base_m", "base_n": "base_n", "used_core_num": "set_dim"}


class Overwritten(NamedTuple):
    """The tiling that the kernel gets, as far as the code decides it."""

    problem: MatmulProblem
    known: dict[str, int]
    likely: dict[str, int]
    """What CANN is predicted to pick for other fields."""
    writes: dict[str, FieldWrite]
    """The last write to each field."""
    evidence: dict[str, Evidence]

    @property
    def is_whole(self) -> bool:
        return self.known.keys() >= set(MatmulProblem.result_fields) - {"launch_blocks"}


def overwritten(judged: Judged) -> Overwritten | None:
    """None when the code overwrites nothing, or when the solver's rules do not describe this MatMul."""
    attempt, verdict, writes = judged.attempt, judged.verdict, last_writes(judged.attempt)
    if not writes or verdict is None or (problem := matmul_problem(verdict.settings)) is None:
        return None
    if verdict.settings.sparse or any(matrix.position == "TSCM" for matrix in verdict.settings.matrices.values()):
        return None
    settled = settled_fields(judged.chip, attempt.api, judged.calls)
    known = {RESULT_FIELDS[name]: value for name, value in settled.items() if name in RESULT_FIELDS}
    known = {field: value for field, value in known.items() if field not in writes}
    known |= written_values(attempt)
    likely = {f: value for f, value in (verdict.tiling or {}).items() if f not in known and f not in writes}
    blamed = {field: verdict.settings.blame(setting) for field, setting in _SETTERS_OF.items()}
    evidence = {field: judged.steps[calls[0]].place.evidence() for field, calls in blamed.items() if calls}
    evidence = {field: write.place.evidence() for field, write in writes.items()} | {
        field: line for field, line in evidence.items() if field not in writes
    }
    return Overwritten(problem, known, likely, writes, evidence)


def with_evidence(found: Finding, evidence: Mapping[str, Evidence]) -> Finding:
    """Points at the lines of the fields that the finding's figures are made of."""
    fields = {*found.facts, found.facts.get("field")} if found.severity != "note" else set()
    return replace(found, evidence=tuple(dict.fromkeys(line for field, line in evidence.items() if field in fields)))


def partial_findings(tiling: Overwritten) -> Iterator[Finding]:
    """For a tiling in which CANN picks some fields: an error where no pick could help, else a warning."""
    values = {**tiling.problem.shape, **tiling.likely, **tiling.known}
    smallest = values | {field: _SMALLEST.get(field, 1) for field in _open_fields(tiling)}
    rules = [rule for rule in _touched_rules(tiling) if _is_judged(rule, values, smallest)]
    for rule in rules:
        seen = values if values.keys() >= set(rule.fields) else smallest | values
        if not is_broken(tiling.problem, rule, seen):
            continue
        is_open = not _open_fields(tiling).isdisjoint(rule.fields)
        is_sure = not is_open or (rule.needed is not None and is_broken(tiling.problem, rule, smallest))
        found = constraint_finding(rule, seen, fixes=list(_nearest(rule, rules, seen, tiling)))
        yield with_evidence(found if is_sure else replace(found, severity="warning"), tiling.evidence)


def unjudged_fields(tiling: Overwritten) -> list[str]:
    """The fields that share a rule with an overwritten one, and whose values the code does not decide."""
    read = {field for rule in _touched_rules(tiling) for field in rule.fields}
    return [field for field in MatmulProblem.result_fields if field in read and field in _open_fields(tiling)]


def _open_fields(tiling: Overwritten) -> set[str]:
    return set(MatmulProblem.result_fields) - tiling.known.keys()


def _touched_rules(tiling: Overwritten) -> list[Constraint]:
    rules = operator_for(tiling.problem).rules()
    return [r for r in rules if not tiling.writes.keys().isdisjoint(r.fields) and "launch_blocks" not in r.fields]


def _is_judged(rule: Constraint, values: Mapping[str, int], smallest: Mapping[str, int]) -> bool:
    """A capacity rule can be judged without some fields, since it only grows with each."""
    return values.keys() >= set(rule.fields) or (rule.needed is not None and not rule.holds({**smallest, **values}))


def _nearest(
    broken: Constraint, rules: Sequence[Constraint], values: Mapping[str, int], tiling: Overwritten
) -> Iterator[Fix]:
    """For each overwritten field, its nearest value that mends this rule and breaks no other."""
    judged = [rule for rule in rules if values.keys() >= set(rule.fields)]
    kept = [broken, *(rule for rule in judged if rule.holds(values))]
    for field in (field for field in broken.fields if field in tiling.writes and field in tiling.known):
        relevant = [rule for rule in kept if field in rule.fields]
        trials = ({**values, field: value} for value in _by_distance(values[field]))
        if mended := next((trial for trial in trials if all(rule.holds(trial) for rule in relevant)), None):
            title = text("check.fix.field", field=field, value=mended[field])
            change = text("check.fix.field_change", field=field)
            yield Fix(title, {"tiling": {field: mended[field]}}, "confirm", kernel_change=change)


def _by_distance(value: int) -> Iterable[int]:
    return sorted(range(min(2 * abs(value) + 64, MAX_NEARBY_VALUE)), key=lambda other: abs(other - value))
