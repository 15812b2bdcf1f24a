"""What a finished solve or check shows: a headline, then the tiling or the findings."""

from collections.abc import Iterator
from functools import partial

from textual.widget import Widget

from tiling_tui.app.parts.findings import FindingsView, finding_line
from tiling_tui.app.parts.rows import Body
from tiling_tui.app.parts.words import BAD, GOOD, MUTED, WARN, Drawing, Heading, Line, joined, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.app.solve.result import Explained, ResultView
from tiling_tui.core.findings import Report
from tiling_tui.core.text import text
from tiling_tui.jobs.check_tiling import Checked
from tiling_tui.jobs.solve import Solved
from tiling_tui.operators.interface import Candidate, MemoryUse, operator_for
from tiling_tui.render.memory_map import memory_map


def explained_tiling(report: Report) -> Explained | None:
    """The legal tiling in a report: ours, or the user's own when that was judged."""
    detail: object = report.detail
    if isinstance(detail, Solved) and detail.best and detail.reading.problem:
        others = {"tail_free": [detail.tail_free] if detail.tail_free else [], "runners_up": detail.runners_up}
        original = report.fields.get("original", {}).get("tiling") or {}
        return Explained(detail.reading.problem, detail.best, others, original, detail.ranged)
    if not isinstance(detail, Checked) or report.status != "ok":
        return None
    if detail.tiling and detail.estimate and detail.reading.problem:
        own = Candidate(detail.tiling, detail.estimate)
        return Explained(detail.reading.problem, own, {"best": [detail.best] if detail.best else []}, {})
    return None


def outcome_widgets(report: Report) -> Iterator[Widget]:
    explained = explained_tiling(report)
    yield Drawing(lambda width: stacked(_headline(report, explained, width)), id="headline")
    if explained:
        ran_out = any(finding.cause == "solver-timeout" for finding in report.findings)
        yield ResultView(explained, report.findings, findings_first=ran_out or report.exit_status != 0)
    else:
        yield Body(FindingsView(report.findings), *_overflow_maps(report))


def _headline(report: Report, explained: Explained | None, width: int) -> Iterator[Line]:
    if explained is None:
        mark, colour = ("·", WARN) if report.status == "cancelled" else ("✗", BAD)
        standing = styled(joined(f"{mark} ", HANG, text(f"solving.status.{report.status}")), f"bold {colour}")
        yield joined(standing, "  ", styled(text("solving.repair_hint") if report.repair else "", MUTED))
        return
    if "original" in report.fields:
        yield from (finding_line(report.findings[0]), styled(text("solving.our_own"), MUTED))
    estimate = explained.own.estimate
    kind = (
        "legal" if isinstance(report.sure_detail, Checked) else "optimal" if report.sure_detail.optimal else "unproved"
    )
    error, ranged = estimate.typical_error, explained.ranged
    verdict = text("solving.status.bucketed", count=len(ranged.buckets)) if ranged else text(f"solving.status.{kind}")
    yield joined(
        styled(joined("✓ ", HANG, verdict), f"bold {GOOD}"),
        "  ",
        joined(text("result.range.largest", field=ranged.field, size=ranged.buckets[-1].last), " ") if ranged else "",
        text("solving.estimate", time=estimate.time_us, bound=estimate.bound),
        " ",
        styled(text("solving.unmeasured") if error is None else text("solving.error", error=error), MUTED),
    )
    if isinstance(report.detail, Checked) and (best := report.detail.best):
        yield joined("  ", text("solving.our_best", time=best.estimate.time_us))
    telling = [f for f in report.findings if f.severity != "note" or f.cause == "chip-assumed"]
    if telling and "original" not in report.fields:
        yield finding_line(telling[0]).split("\n")[0].truncate(width, ellipsis=True)


def _overflow_maps(report: Report) -> Iterator[Widget]:
    detail = report.detail
    if isinstance(detail, Checked) and detail.tiling and detail.reading.problem:
        for use in operator_for(detail.reading.problem).memory_use(detail.tiling):
            if use.used > use.available:
                yield Heading(text("result.memory.map", memory=use.memory))
                yield Drawing(partial(_map, use))


def _map(use: MemoryUse, width: int) -> Line:
    return stacked(memory_map(use, width))
