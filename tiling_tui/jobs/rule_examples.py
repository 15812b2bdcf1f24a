"""Runs the examples that stand beside each rule, through the real jobs."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tiling_tui.chips.table import find_chip
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import matches
from tiling_tui.core.rulebook_files import Example, Observation, Rule
from tiling_tui.core.source import source_from
from tiling_tui.inputs.batch import read_batch
from tiling_tui.inputs.files import UnusableFile, read_file
from tiling_tui.inputs.kinds import wrong_command
from tiling_tui.inputs.problem import read_problem
from tiling_tui.jobs.check import check
from tiling_tui.jobs.check_calls import check_calls
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.cycles import cycles
from tiling_tui.jobs.diagnose import diagnose
from tiling_tui.jobs.probe import probe
from tiling_tui.jobs.solve import solve
from tiling_tui.jobs.symptoms import all_symptoms, follow_symptom
from tiling_tui.jobs.validate import validate
from tiling_tui.logs.files import Log
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.walks import symptom_findings, walk_findings

Runner = Callable[[Any], Iterable[Finding]]


class ExampleRun(NamedTuple):
    example: Example
    findings: tuple[Finding, ...]
    """Those of the rule's own cause."""
    passed: bool


def _table(content: Any, key: str) -> dict[str, Any]:
    """An example may be its main member alone."""
    return content if isinstance(content, dict) else {key: content}


def _problem(content: Any) -> Any:
    return source_from("input.json", content) if isinstance(content, str) else content


def _code(content: Any) -> Iterable[Finding]:
    table = _table(content, "text")
    source = source_from("example", table.get("text", ""))
    return check(source, chip=find_chip(table.get("soc", "")), values=table.get("set")).findings


def _file(path: str) -> Iterable[Finding]:
    try:
        read_file(path)
    except UnusableFile as unusable:
        yield unusable.finding


def _log(content: Any) -> Iterable[Finding]:
    table = _table(content, "text")
    logs: list[Log] = [Path(str(name)) for name in table.get("files", ())]
    if "text" in table:
        logs.append(source_from("example.log", str(table["text"])))
    return diagnose(logs, given=table.get("input")).findings


def _probe(content: Any) -> Iterable[Finding]:
    table = _table(content, "paste")
    return probe(source_from("example", table["paste"]), device=table.get("device")).findings


def _walk(content: Mapping[str, Any]) -> Iterable[Finding]:
    reading = read_problem(content)
    if (problem := reading.problem) is None:
        return reading.findings
    tiling = operator_for(problem).complete(problem.tiling or {})
    return walk_findings(problem, tiling) + symptom_findings(problem, tiling)


def _batch(content: str) -> Iterable[Finding]:
    return (
        found for row in read_batch(io.BytesIO(content.encode()), "example") for found in read_problem(row).findings
    )


RUNNERS: Mapping[str, Runner] = {
    "batch": _batch,
    "command": lambda content: filter(None, [wrong_command(content[0], source_from("example", content[1]))]),
    "calls": lambda content: check_calls(_table(content, "calls")).findings,
    "code": _code,
    "cycles": lambda content: cycles(**content).findings,
    "file": _file,
    "log": _log,
    "probe": _probe,
    "solve": lambda content: solve(_problem(content)).findings,
    "symptom": lambda content: follow_symptom(content).findings if str(content) in all_symptoms() else (),
    "tiling": lambda content: check_tiling(_problem(content)).findings,
    "validate": lambda content: validate(_problem(content)).findings,
    "validate_fix": lambda content: validate(content, fix=True).findings,
    "walk": _walk,
}


def needs_fixtures(example: Example) -> bool:
    """A stand-in program or a made-up host, which only the project's tests build."""
    return example.kind == "original" or (example.kind == "probe" and "paste" not in _table(example.content, "paste"))


def run_examples(rule: Rule, runners: Mapping[str, Runner] = RUNNERS) -> Iterator[ExampleRun]:
    for example in rule.examples:
        if example.kind == "observe":
            yield ExampleRun(example, (), _observes(rule, example.content) == example.must_trigger)
        elif example.kind in runners:
            own = tuple(found for found in runners[example.kind](example.content) if found.cause == rule.cause)
            yield ExampleRun(example, own, bool(own) == example.must_trigger)
        else:
            yield ExampleRun(example, (), False)


def _observes(rule: Rule, content: Any) -> bool | None:
    """None for an example that is not an observation, which fails either way."""
    try:
        return any(found.cause == rule.cause for found, _ in matches(Observation(**content)))
    except TypeError:
        return None
