"""Sets an operator's code beside a log. It is blamed only for a fault that one of its own mistakes can cause."""

from dataclasses import replace

from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding, Report, by_severity, errors
from tiling_tui.core.rulebook import finding, rule_book
from tiling_tui.core.spelling import plain_name
from tiling_tui.core.text import text
from tiling_tui.jobs.diagnosis import Blame, Diagnosis, GivenProject
from tiling_tui.jobs.project import check_crashed_project


def join_project(
    logged: Report[Diagnosis], project: GivenProject, *, chip: Chip | None, control: Control
) -> Report[Diagnosis]:
    main = next(iter(errors(logged.findings)), None)
    launch = main.facts if main else {}
    checked = check_crashed_project(
        project.path,
        project.request,
        kernel=str(launch["kernel_name"]) if "kernel_name" in launch else None,
        tiling_key=launch.get("tiling_key"),
        block_dim=launch.get("block_dim"),
        chip=chip,
        control=control,
    )
    fields = {**checked.fields, **logged.fields}
    if checked.status in ("error", "cancelled"):
        return Report(checked.status, (*checked.findings, *logged.findings), fields)

    in_code = list(map(_with_failing_sizes, checked.findings))
    kernel, names = launch.get("kernel_name"), [operator.name for operator in checked.sure_detail.operators]
    is_another = kernel is not None and not any(_are_alike(str(kernel), name) for name in names)
    culprits = [found for found in errors(in_code) if main and not is_another and _can_give(found, main)]
    culprits.sort(key=lambda found: found.facts.get("matches_log") is False)
    others = [found for found in in_code if found not in culprits]
    verdict: Blame | None
    if main is None:
        findings, verdict = [*in_code, *logged.findings], "code_only"
    elif culprits:
        is_sure = fields.get("cases_tried") == 1 and _is_certain(culprits[0], main)
        explained = replace(main, tiling_related=culprits[0].tiling_related, fixes=())
        findings, verdict = [explained, *culprits, *logged.findings[1:], *others], "code" if is_sure else "likely_code"
    elif main.tiling_related is False and "source_line" not in main.facts:
        asides = [replace(found, severity="warning") if found.severity == "error" else found for found in others]
        findings, verdict = [*logged.findings, *asides], None
    else:
        variant = "other_kind" if errors(others) else "not_followed" if checked.status == "unknown" else None
        facts = {"log_cause": main.cause} | ({"kernel_name": kernel, "operators": names} if is_another else {})
        cleared = finding("code-does-not-explain", facts, variant="other_kernel" if is_another else variant)
        findings, verdict = [*logged.findings, cleared, *others], "other_code" if errors(others) else None
    status = "fault" if errors(findings) else "ok"
    return Report(status, by_severity(findings), fields, detail=Diagnosis(verdict=verdict, project=project))


def _are_alike(kernel: str, operator: str) -> bool:
    """`AddCustom_8f3a_1`, `add_custom` and `add_kernel` may all be the operator `Add`."""
    logged, own = plain_name(kernel), plain_name(operator)
    return own in logged or logged in own


def _can_give(fault: Finding, main: Finding) -> bool:
    link = rule_book()[main.cause].tiling
    return fault.cause == main.cause or (link is not None and fault.cause in link.mistakes)


def _is_certain(fault: Finding, main: Finding) -> bool:
    link = rule_book()[main.cause].tiling
    return fault.facts.get("matches_log") is not False and (link is None or link.certain)


def _with_failing_sizes(found: Finding) -> Finding:
    remarks = [found.facts["fails"]] if found.facts.get("fails") else []
    remarks += [text("logs.remark.other_launch")] if found.facts.get("matches_log") is False else []
    for remark in remarks:
        found = replace(found, message=text("logs.join.sentences", first=found.message, second=remark))
    return found
