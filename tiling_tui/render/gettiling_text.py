"""CANN's tiling beside ours, for a person."""

from collections.abc import Iterator, Mapping
from typing import Any

from tiling_tui.core.catalogue import t
from tiling_tui.core.findings import Report
from tiling_tui.render.columns import display_width

_NOTICEABLY_SLOWER = 1.1
_ROWS = {
    "cores": "{used_core_num}",
    "share": "{single_core_m} x {single_core_n} x {single_core_k}",
    "block": "{base_m} x {base_n} x {base_k}",
    "steps": "{step_m}, {step_n}, {step_ka}, {step_kb}",
    "depths": "{depth_a1}, {depth_b1}",
}


def comparison_lines(report: Report[object]) -> Iterator[str]:
    """Nothing for a report without a predicted tiling."""
    fields = report.fields
    if "predicted_tiling" not in fields:
        return
    name = t("gettiling.compare.cann" if fields["tiling_certain"] else "gettiling.compare.cann_likely")
    tilings = {name: {**fields["predicted_tiling"], "estimate": fields.get("estimate")}}
    if best := fields.get("best"):
        tilings[t("gettiling.compare.ours")] = best
    rows = [[t("gettiling.compare.field"), *tilings]]
    rows += ([t(f"gettiling.compare.{row}"), *map(form.format_map, tilings.values())] for row, form in _ROWS.items())
    estimates = [tiling["estimate"] for tiling in tilings.values()]
    if any(estimates):
        rows.append([t("gettiling.compare.time"), *map(_time, estimates)])
    widths = [max(map(display_width, column)) + 3 for column in zip(*rows, strict=True)]
    for row in rows:
        yield "".join(
            cell + " " * (width - display_width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
    if best and estimates[0] and (ratio := estimates[0]["time_us"] / estimates[1]["time_us"]) > _NOTICEABLY_SLOWER:
        yield t("gettiling.compare.slower", ratio=ratio)
    if estimates[0] and estimates[0]["typical_error"] is not None:
        yield t("check.time.error", error=estimates[0]["typical_error"])


def _time(estimate: Mapping[str, Any] | None) -> str:
    return t("gettiling.compare.time_value", time=estimate["time_us"], bound=estimate["bound"]) if estimate else "-"
