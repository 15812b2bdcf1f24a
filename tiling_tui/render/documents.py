"""Reports as the JSON documents that scripts read."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from tiling_tui.core.catalogue import word
from tiling_tui.core.findings import Finding, Fix, Report
from tiling_tui.core.text import Template, Text

_ACTED_ON = "[\x80-\x9f\u2028-\u202e\u2066-\u2069]"
"""By a terminal, although JSON lets them stand."""
FAILURES = ("unsat", "timeout", "error", "illegal", "fault")


def report_document(report: Report) -> dict[str, Any]:
    document = {"status": report.status, **plain(report.fields)}
    document["findings"] = [finding_document(finding) for finding in report.findings]
    if report.repair or report.status in FAILURES:
        document["repair"] = plain(report.repair.patch) if report.repair else None
        document["repair_applicability"] = report.repair.applicability if report.repair else None
    return document


def finding_document(finding: Finding) -> dict[str, Any]:
    return {
        "cause": finding.cause,
        "severity": finding.severity,
        "message": word(finding.message),
        "tiling_related": finding.tiling_related,
        "facts": plain(finding.facts),
        "evidence": [evidence._asdict() for evidence in finding.evidence],
        "fixes": [_fix_document(fix) for fix in finding.fixes],
    }


def plain(value: Any) -> Any:
    """The value with its deferred text worded, in JSON's own types."""
    if isinstance(value, Text | Template):
        return word(value)
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def json_text(document: Any, *, one_line: bool = False) -> str:
    content = json.dumps(document, ensure_ascii=False, indent=None if one_line else 2)
    return re.sub(_ACTED_ON, lambda found: f"\\u{ord(found[0]):04x}", content) if not content.isascii() else content


def _fix_document(fix: Fix) -> dict[str, Any]:
    document = {"title": fix.title, "patch": fix.patch, "applicability": fix.applicability, "verified": fix.verified}
    extras: dict[str, Any] = {"commands": fix.commands, "kernel_change": fix.kernel_change, "outcome": fix.outcome}
    extras["edits"] = tuple(edit._asdict() for edit in fix.edits)
    return dict(plain(document | {key: value for key, value in extras.items() if value}))
