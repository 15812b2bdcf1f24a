"""Findings as text for a person."""

import re
from collections.abc import Iterable, Iterator

from tiling_tui.base.findings import Evidence, Finding, Fix
from tiling_tui.wording.catalogue import t, word
from tiling_tui.wording.documents import json_text, plain

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[@-Z\\-_])")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def printable(content: str) -> str:
    """Users' text without anything that a terminal would act on."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", content)).expandtabs(4)


def findings_text(findings: Iterable[Finding]) -> str:
    return printable("\n\n".join("\n".join(finding_lines(finding)) for finding in findings))


def finding_lines(finding: Finding) -> Iterator[str]:
    yield f"{t(f'common.severity.{finding.severity}')} [{finding.cause}] {word(finding.message)}"
    for evidence in finding.evidence:
        yield f"    {evidence_place(evidence)}: {evidence.text}"
    for number, fix in enumerate(finding.fixes, 1):
        yield f"  {t('common.fix', number=number)} {word(fix.title)} ({fix_standing(fix)})"
        if fix.patch is not None:
            yield f"      {json_text(plain(fix.patch), one_line=True)}"
        if fix.kernel_change:
            yield f"      {word(fix.kernel_change)}"
        yield from (f"      $ {command}" for command in fix.commands)


def evidence_place(evidence: Evidence) -> str:
    return evidence.file if evidence.line is None else f"{evidence.file}:{evidence.line}"


def fix_standing(fix: Fix) -> str:
    applicability = t(f"common.applicability.{fix.applicability}")
    return word([applicability, t("common.verified")]) if fix.verified else applicability
