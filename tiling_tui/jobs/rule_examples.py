"""Runs the examples that stand beside each rule."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from tiling_tui.base.findings import Finding
from tiling_tui.rulebook.engine import matches
from tiling_tui.rulebook.rule import Example, Observation, Rule

_RUNNERS = "tiling_tui.jobs.example_kinds"


class ExampleRun(NamedTuple):
    example: Example
    findings: tuple[Finding, ...]
    """Those of the rule's own cause."""
    passed: bool


def run_examples(rule: Rule) -> Iterator[ExampleRun]:
    for example in rule.examples:
        if example.kind == "observe":
            yield ExampleRun(example, (), _observes(rule, example.content) == example.must_trigger)
        elif example.kind.isidentifier() and find_spec(f"{_RUNNERS}.{example.kind}"):
            seen: Iterable[Finding] = import_module(f"{_RUNNERS}.{example.kind}").run(example.content)
            own = tuple(finding for finding in seen if finding.cause == rule.cause)
            yield ExampleRun(example, own, bool(own) == example.must_trigger)
        else:
            yield ExampleRun(example, (), False)


def _observes(rule: Rule, content: Any) -> bool | None:
    """None for an example that is not an observation, which fails either way."""
    try:
        return any(found.cause == rule.cause for found, _ in matches(Observation(**content)))
    except TypeError:
        return None
