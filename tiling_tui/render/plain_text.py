"""Findings, problems and topics as text for a person."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tiling_tui.core.catalogue import t, word
from tiling_tui.core.findings import Edit, Evidence, Finding, Fix, Report
from tiling_tui.jobs.explain import Topic
from tiling_tui.jobs.results import reading_of
from tiling_tui.operators.registry import TYPES, fields_of, problem_class
from tiling_tui.render.documents import json_text, plain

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
        changes = fix.edits or [Edit(**line) for line in (fix.outcome or {}).get("lines", ())]
        for change in changes:
            yield f"      {change.file}:{change.line}"
            yield from (f"      - {old.strip()}" for old in change.old.splitlines())
            yield from (f"      + {new.strip()}" for new in change.new.splitlines())
        if fix.patch is not None and not changes:
            yield f"      {json_text(plain(fix.patch), one_line=True)}"
        if fix.kernel_change:
            yield f"      {word(fix.kernel_change)}"
        yield from (f"      $ {command}" for command in fix.commands)


def evidence_place(evidence: Evidence) -> str:
    return evidence.file if evidence.line is None else f"{evidence.file}:{evidence.line}"


def fix_standing(fix: Fix) -> str:
    """The title of an edit to a project already says on which cases it was verified."""
    applicability = t(f"common.applicability.{fix.applicability}")
    return word([applicability, t("common.verified")]) if fix.verified and not fix.edits else applicability


def problem_summary(document: Mapping[str, Any]) -> str:
    """Such as `matmul 1024×1024×512 float16`, for a document with canonical names, finished or not."""
    if str(document.get("type")) not in TYPES:
        return ""
    kind = problem_class(document["type"])
    sides = [field for field in fields_of(kind.type) if field.name in kind.shape_fields]
    shape = "×".join(str(document.get(f.name, "?"))[:20] for f in sides if f.required or f.name in document)
    dtype = next(field for field in fields_of(kind.type) if field.kind == "dtype")
    inputs = document.get("input_dtypes")
    typed = inputs[0] if isinstance(inputs, list | tuple) and inputs else document.get(dtype.name, dtype.default)
    return f"{kind.type} {shape} {str(typed)[:20]}"


def summary_of(report: Report[object]) -> str:
    return problem_summary(reading.canonical) if (reading := reading_of(report)) else ""


def topic_paragraphs(topic: Topic) -> Iterator[str]:
    yield t("explain.labelled", label=topic.name, value=topic.title)
    yield from map(word, topic.paragraphs)
    if topic.facts:
        yield "\n".join(t("explain.labelled", label=label, value=value) for label, value in topic.facts)
    if topic.steps:
        yield "\n".join([t("explain.steps"), *_step_lines(topic)])
    if topic.related:
        yield t("explain.labelled", label=t("explain.see_also"), value=topic.related)


def searchable_text(topic: Topic) -> str:
    """Without the labels, which every topic of a kind shares."""
    parts = (topic.name, topic.title, *topic.paragraphs, *(value for _, value in topic.facts), *topic.related)
    return " ".join(map(word, parts)).lower()


def _step_lines(topic: Topic) -> Iterator[str]:
    for number, step in enumerate(topic.steps, 1):
        yield f"  {number}. {word(step.title)}"
        yield from (f"       $ {command}" for command in step.commands)
