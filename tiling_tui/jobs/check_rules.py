"""Checks a team's own rules: that they load, that their examples hold, and that their wording is complete."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tiling_tui.core.files import config_folder
from tiling_tui.core.findings import Evidence, Finding, Report, by_severity, errors
from tiling_tui.core.rulebook import RuleBook, broken_rule_findings, finding, rule_book
from tiling_tui.core.rulebook_files import Example, Rule, built_in_folder
from tiling_tui.core.text import Template
from tiling_tui.inputs.values import shown
from tiling_tui.jobs.rule_examples import RUNNERS, ExampleRun, needs_fixtures, run_examples

_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)")


def team_folder() -> Path:
    return config_folder() / "rules"


def check_rules(*, built_in: bool = False) -> Report:
    """Checks the team's rules that are in force, and with `built_in` ours too, which theirs may have displaced."""
    rules = [*rule_book().all(), *rule_book().signatures()]
    own = [rule for rule in rules if not Path(rule.file).is_relative_to(built_in_folder())]
    findings = [replace(broken, severity="error") for broken in broken_rule_findings()]
    outcomes: list[bool] = []
    for rule in rules if built_in else own:
        runs = [_run(rule, example) for example in rule.examples if not needs_fixtures(example)]
        outcomes += [isinstance(run, ExampleRun) and run.passed for run in runs]
        findings += _failures(rule, runs)
        findings += _gaps(rule, [run for run in runs if isinstance(run, ExampleRun)])
    ours = set(RuleBook().causes())
    fields = {
        "rules": [rule.name for rule in (rules if built_in else own)],
        "replaced": [rule.name for rule in own if rule.name in ours],
        "passed": outcomes.count(True),
        "failed": outcomes.count(False),
    }
    return Report("fault" if errors(findings) else "ok", by_severity(findings), fields)


def _run(rule: Rule, example: Example) -> ExampleRun | Finding:
    kinds = ["observe", *RUNNERS]
    if example.kind not in kinds:
        return _about(rule, "rule-example-failed", "kind", kind=example.kind, kinds=kinds)
    try:
        return next(run_examples(rule._replace(examples=(example,))))
    except Exception as error:  # An example is free-form, and one of the wrong shape can fail anywhere in its job.
        reason = f"{type(error).__name__}: {error}"[:200]
        return _about(rule, "rule-example-failed", "unusable", example=_quoted(example), reason=reason)


def _failures(rule: Rule, runs: list[ExampleRun | Finding]) -> Iterator[Finding]:
    for run in runs:
        if isinstance(run, Finding):
            yield run
        elif not run.passed:
            variant = "must" if run.example.must_trigger else "must_not"
            yield _about(rule, "rule-example-failed", variant, example=_quoted(run.example))


def _gaps(rule: Rule, runs: list[ExampleRun]) -> Iterator[Finding]:
    for key, must_trigger in (("must", True), ("must_not", False)):
        if all(example.must_trigger != must_trigger for example in rule.examples):
            yield _about(rule, "rule-incomplete", "examples", key=key)
    for texts in (rule.message, *rule.variants.values()):
        if len({frozenset(_PLACEHOLDER.findall(template)) for template in texts.values()}) > 1:
            yield _about(rule, "rule-incomplete", "languages")
    messages = [found.message for run in runs for found in run.findings if isinstance(found.message, Template)]
    unfilled = {
        name
        for message in messages
        for name in _PLACEHOLDER.findall(message.languages["en"])
        if message.figures.get(name) is None
    }
    if unfilled:
        yield _about(rule, "rule-incomplete", "figures", names=sorted(unfilled))


def _quoted(example: Example) -> str:
    return f"{example.kind} = {shown(example.content)}"


def _about(rule: Rule, cause: str, variant: str, **facts: Any) -> Finding:
    evidence = [Evidence(rule.file, rule.line, "[[rule]]")]
    return finding(cause, {"rule": rule.name, **facts}, variant=variant, evidence=evidence)
