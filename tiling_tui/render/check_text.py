"""The result of `check`, for a person."""

from collections.abc import Iterator

from tiling_tui.core.catalogue import t, word
from tiling_tui.core.findings import Report
from tiling_tui.core.text import Text, text
from tiling_tui.jobs.results import Timed
from tiling_tui.render.documents import json_text, plain
from tiling_tui.render.gettiling_text import comparison_lines
from tiling_tui.render.plain_text import finding_lines

NOTICEABLY_SLOWER = 1.02


def check_paragraphs(report: Report) -> list[str]:
    findings = ("\n".join(finding_lines(found)) for found in report.findings)
    return [headline(report), *findings, _repair(report), "\n".join(time_lines(report))]


def headline(report: Report) -> str:
    fields = report.fields
    if report.status == "error":
        return t("check.unusable")
    if "get_tiling" not in fields:
        return t("check.tiling.ok") if report.status == "ok" else t("check.tiling.illegal")
    code = fields["get_tiling"]
    if code is None and fields.get("unknown"):
        return t("check.verdict.unknown", unknown=fields["unknown"])
    if code is None and report.status == "unknown":
        return t("check.verdict.open")
    verdict = word(verdict_text(code, fields["certain"], fields["soc"]))
    return t("check.verdict.but", verdict=verdict) if code == 0 and report.status != "ok" else verdict


def verdict_text(code: int | None, certain: bool, soc: str) -> Text:
    """A code of None is a crash."""
    key = "check.verdict.certain" if certain else "check.verdict.likely"
    return text(f"{key}_crash", soc=soc) if code is None else text(key, code=code, soc=soc)


def time_lines(report: Report) -> Iterator[str]:
    """The estimate of a finished tiling, beside that of the best one that the solver finds."""
    yield from comparison_lines(report)
    if not isinstance(report.detail, Timed) or report.detail.estimate is None or report.status != "ok":
        return
    estimate, best = report.detail.estimate, report.detail.best
    yield t("check.time.estimate", time=estimate.time_us, bound=estimate.bound)
    if best:
        yield t("check.time.best", time=best.estimate.time_us, bound=best.estimate.bound)
        if estimate.time_us > best.estimate.time_us * NOTICEABLY_SLOWER:
            yield t("check.time.slower", ratio=estimate.time_us / best.estimate.time_us)
    if estimate.typical_error is not None:
        yield t("check.time.error", error=estimate.typical_error)


def _repair(report: Report) -> str:
    """Left out when one of the fixes above already shows it, and for host code, to which no patch applies."""
    shown = [fix.patch for finding in report.findings for fix in finding.fixes]
    if report.repair is None or report.repair.patch in shown or "unknown" in report.fields:
        return ""
    standing = t(f"common.applicability.{report.repair.applicability}")
    return t("check.repair", standing=standing, patch=json_text(plain(report.repair.patch), one_line=True))
