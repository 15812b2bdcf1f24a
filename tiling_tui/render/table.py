"""A batch's results as CSV for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from tiling_tui.core.catalogue import word
from tiling_tui.core.findings import Report
from tiling_tui.render.plain_text import printable

_LAST = ("cause", "message")
_FORMULA = re.compile(r"\s*[=+@＝＋－＠-]")
_READ_AS_A_VALUE = re.compile(r"0\d+|\d{12,}|[\d.]+e\d+|\d+[-/:]\d+(?:[-/:]\d+)?", re.IGNORECASE)


def results_csv(rows: Iterable[tuple[str, Report]]) -> str:
    """Each row is a problem's summary and its report. The byte order mark makes Excel read it as UTF-8."""
    records = [_record(summary, report) for summary, report in rows]
    names = dict.fromkeys(name for record in records for name in record if name not in _LAST)
    out = io.StringIO()
    writer = csv.DictWriter(out, [*names, *_LAST])
    writer.writeheader()
    writer.writerows(records)
    return "\ufeff" + out.getvalue()


def _record(summary: str, report: Report) -> dict[str, Any]:
    fields = report.fields
    record = {"id": fields.get("id", ""), "problem": summary, "status": report.status}
    record |= {
        name: value for name, value in fields.items() if isinstance(value, int | str) and name != "solve_time_ms"
    }
    record |= {name: value for name, value in (fields.get("estimate") or {}).items() if name in ("time_us", "bound")}
    if main := next((found for found in report.findings if found.severity != "note"), None):
        record |= {"cause": main.cause, "message": word(main.message)}
    return {name: _as_text(value) if isinstance(value, str) else value for name, value in record.items()}


def _as_text(cell: str) -> str:
    """A spreadsheet would run `=...`, and turn `007` or `1-2` into a number or a date."""
    cell = printable(cell)
    return f"'{cell}" if _FORMULA.match(cell) or _READ_AS_A_VALUE.fullmatch(cell) else cell
