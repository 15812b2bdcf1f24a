"""A project's report as text. Each finding starts with `file:line: severity`, which editors and CI can jump to."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from tiling_tui.cann.project.detail import OperatorDetail, ProjectDetail
from tiling_tui.core.catalogue import t, word
from tiling_tui.core.findings import Edit, Finding, Report

MAX_QUOTED = 5


def project_paragraphs(report: Report[ProjectDetail]) -> list[str]:
    detail = report.sure_detail
    paragraphs, shown = [], set[tuple[Edit, ...]]()
    for found in report.findings:
        fresh = tuple(fix for fix in found.fixes if fix.edits not in shown)
        same = [f"  {t('project.fix_label')} {t('project.fix.as_above')}"] * (len(fresh) < len(found.fixes))
        paragraphs.append("\n".join((*finding_lines(replace(found, fixes=fresh)), *same)))
        shown.update(fix.edits for fix in fresh if fix.edits)
    closing = [operator_verdict(operator) for operator in detail.operators]
    if detail.diff:
        closing.append(
            t("project.see_diff_here" if detail.root == "." else "project.see_diff", folder=shlex.quote(detail.root))
        )
    return [*paragraphs, "\n".join(closing)]


def finding_lines(found: Finding) -> Iterator[str]:
    places = [f"{quoted.file}:{quoted.line}" for quoted in found.evidence]
    # The severity stays in English, since tools match on it.
    yield f"{places[0] + ': ' if places else ''}{found.severity} [{found.cause}] {word(found.message)}"
    values = {(value["file"], value["line"]): value for value in found.facts.get("values", ())}
    for index, quoted in enumerate(found.evidence[: MAX_QUOTED if found.severity == "error" else 2]):
        line = f"  {places[index]}: {quoted.text}" if index else f"    {quoted.text}"
        if value := values.get((quoted.file, quoted.line)):
            key = "project.value" if value["exact"] is None else "project.lost_value"
            line += f"  // {t(key, **value)}"
        yield line
    if found.facts.get("fails"):
        yield f"  {word(found.facts['fails'])}"
    for fix in found.fixes:
        yield f"  {t('project.fix_label')} {word(fix.title)}"
        for edit in fix.edits:
            yield f"    - {edit.old.strip()}"
            yield f"    + {edit.new.strip()}"
        yield from (f"    $ {command}" for command in fix.commands)


def operator_verdict(operator: OperatorDetail) -> str:
    verdicts = [tried.verdict for tried in operator.tried]
    counts = {"op": operator.name, "tried": len(verdicts), "failed": verdicts.count("error")}
    if len(verdicts) != 1:
        verdict = t(f"project.verdict.{operator.status}", **counts)
        refused = verdicts.count("refused")
        return t("project.verdict.refusing", verdict=verdict, refused=refused) if refused else verdict
    verdict = t(f"project.verdict.one_{'refused' if verdicts == ['refused'] else operator.status}", **counts)
    if launch := operator.launch:
        return t("project.verdict.launched", verdict=verdict, ub_size=operator.ub_size, **launch._asdict())
    return verdict
