"""The guide for failures that leave no log. Each symptom is a rule, which names the checks to run on a tiling."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding, Report, by_severity, errors
from tiling_tui.core.rulebook import finding, matches
from tiling_tui.core.rulebook_files import Observation, Rule
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.jobs.diagnosis import Blame, Diagnosis, GivenProject
from tiling_tui.jobs.join_tiling import Examined, bad_accesses, examine, memories_to_draw
from tiling_tui.operators.walks import symptom_findings

_PREFIX = "symptom-"
_ABOUT_RESULTS = ("dropped-tail", "overlapping-cores")


def all_symptoms() -> dict[str, Rule]:
    """By short name, commonest first."""
    return {rule.cause.removeprefix(_PREFIX): rule for rule, _ in matches(Observation(status="symptom"))}


def checks_for(name: str) -> list[str]:
    """Empty for a symptom that no tiling can cause."""
    return [fix.function for fix in all_symptoms()[name].fixes if fix.function and fix.function in _CHECKS]


def follow_symptom(
    name: str,
    *,
    given: Source | Mapping[str, Any] | GivenProject | None = None,
    chip: Chip | None = None,
    control: Control | None = None,
) -> Report[Diagnosis]:
    """What to check for a symptom in `all_symptoms`, after whatever the tiling in `given` shows of it."""
    cause, checks = all_symptoms()[name].cause, checks_for(name)
    guide = finding(cause, traits=chip.traits if chip else None)
    if isinstance(given, GivenProject):
        from tiling_tui.jobs.join_project import join_project

        joined = join_project(Report("ok", (guide,)), given, chip=chip, control=control or Control())
        return replace(joined, detail=Diagnosis(verdict="other_code", project=given))
    if given is None or not checks:
        return Report("ok", (guide,))
    examined = examine(given, chip, control)
    checked, guide = examined.report, finding(cause, traits=examined.reading.chip.traits)
    if examined.tiling is None:
        status = "error" if checked.status == "error" else "fault"
        return Report(status, (*checked.findings, guide), repair=checked.repair, detail=Diagnosis(examined.reading))

    shown = [found for check in checks for found in _CHECKS[check](examined)]
    said = {found.cause for found in shown if found.severity != "error"}
    findings = [*shown, *(found for found in checked.findings if found.severity != "note" and found.cause not in said)]
    if not any(found.severity != "note" for found in shown) and not errors(findings):
        passed = text("logs.remark.checks_passed", checks=[text(f"logs.check.{check}") for check in checks])
        guide = replace(guide, message=text("logs.join.sentences", first=guide.message, second=passed))
    verdict: Blame = "likely_tiling" if errors(shown) else "two_faults"
    detail = Diagnosis(examined.reading, memories_to_draw(examined), verdict if errors(findings) else None)
    status = "fault" if errors(findings) else "ok"
    return Report(status, by_severity([*findings, guide]), repair=checked.repair, detail=detail)


def _signs(examined: Examined) -> list[Finding]:
    return symptom_findings(examined.problem, examined.tiling) if examined.problem and examined.tiling else []


def _check_results(examined: Examined) -> list[Finding]:
    """A bad access can spoil results silently too, when it lands in another tensor."""
    return [*(found for found in _signs(examined) if found.cause in _ABOUT_RESULTS), *bad_accesses(examined)]


def _check_speed(examined: Examined) -> list[Finding]:
    """Whether a faster tiling exists is `check`'s judgement, so that the two never disagree."""
    from tiling_tui.jobs.profile_input import better_tiling

    signs = [found for found in _signs(examined) if found.cause not in _ABOUT_RESULTS]
    faster = better_tiling(examined.report) if examined.problem and examined.problem.tiling else None
    if faster is None:
        return signs
    return [faster, *(found for found in signs if found.cause != "low-ub-use" or found.severity != "note")]


_CHECKS: dict[str, Callable[[Examined], list[Finding]]] = {
    "check_results": _check_results,
    "check_speed": _check_speed,
    "check_accesses": bad_accesses,
}
