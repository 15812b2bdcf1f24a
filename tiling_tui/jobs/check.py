"""The `check` job: hands each kind of input to the job that judges it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from tiling_tui.cann.hostcode.case import setting_value
from tiling_tui.cann.hostcode.dump import Dump, read_dump
from tiling_tui.cann.hostcode.overwrites import with_evidence
from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Cancelled, Control
from tiling_tui.core.findings import Finding, Report, by_severity
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.inputs.kinds import Input, InputKind, identify, identify_document, wrong_command
from tiling_tui.inputs.lenient_json import Parsed, parse_document
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.crashes import internal_fault

Given = Source | Mapping[str, Any]


def check(
    given: Input | Source | Mapping[str, Any],
    *,
    chip: Chip | None = None,
    values: Mapping[str, Any] | None = None,
    control: Control | None = None,
    compare: bool = True,
) -> Report:
    """`values` supplies what host code learns only at run time, or what a dump leaves out.

    `compare` sets our best tiling beside the one that setter calls would get, which takes a solve.
    """
    if isinstance(given, Mapping):
        return _check_document(
            given, "calls" if "calls" in given else "case" if "project" in given else "tiling", chip, control, compare
        )
    subject = identify(given)
    kind, source = subject.kind, subject.source
    # Each branch imports its own job, so that a list of calls does not wait for the solver or a C++ parser.
    if kind == "code":
        from tiling_tui.jobs.check_code import check_code

        return check_code(source, chip=chip, values=values, control=control)
    if kind == "project":
        from tiling_tui.jobs.project import check_project_values

        return check_project_values(subject.content, values or {}, chip=chip, control=control)
    if kind == "profile" and (wrong := wrong_command("check", subject)):
        return Report("error", (wrong,))
    if subject.holds_dump:
        return check_dump(source, chip=chip, values=values, control=control)
    if kind in ("log", "batch", "platform"):
        if not _is_one_object(source.text):
            return Report("error", (finding("nothing-to-check", {"file": source.name}, variant=kind),))
        kind = identify_document(source).kind
    report = _check_document(source, kind, chip, control, compare)
    unused = [finding("value-not-used", {"names": list(values)}, variant="document")] if values else []
    return replace(report, findings=by_severity((*report.findings, *unused)))


def _is_one_object(content: str) -> bool:
    """Its reader can then say what is wrong with it."""
    return content.lstrip().startswith("{") and "\n{" not in content.strip()


def _check_document(given: Given, kind: InputKind, chip: Chip | None, control: Control | None, compare: bool) -> Report:
    if kind == "calls":
        from tiling_tui.jobs.check_calls import check_calls

        return check_calls(given, chip=chip, compare=compare)
    if kind == "case":
        from tiling_tui.jobs.project import check_project_document

        parsed = parse_document(given) if isinstance(given, Source) else Parsed(dict(given))
        if parsed.document is None:
            return Report("error", parsed.findings)
        return check_project_document(parsed.document, chip=chip, control=control)
    return check_tiling(given, chip=chip, control=control)


def check_batch(
    lines: Iterable[Input | Source], *, chip: Chip | None = None, control: Control | None = None
) -> Iterator[Report]:
    """One report for each line, in order. A fault of our own on one of them does not stop the rest."""
    for line in lines:
        try:
            yield check(
                line if isinstance(line, Input) else identify_document(line), chip=chip, control=control, compare=False
            )
        except Cancelled:
            raise
        except Exception as error:
            yield internal_fault(error)


def check_dump(
    source: Source, *, chip: Chip | None = None, values: Mapping[str, Any] | None = None, control: Control | None = None
) -> Report:
    """The result's `input` is the document that was judged, and to which its patches apply."""
    dump = read_dump(source, chip, {name: setting_value(value) for name, value in (values or {}).items()})
    report = check_tiling(dump.document, chip=chip, control=control)
    findings = (*(with_evidence(found, dump.evidence) for found in report.findings), *_notes(dump))
    return replace(report, findings=by_severity(findings), fields={**report.fields, "input": dump.document})


def _notes(dump: Dump) -> Iterator[Finding]:
    if dump.unused:
        yield finding("value-not-used", {"names": dump.unused}, variant="dump")
    if dump.assumed:
        settings = [f"{name}={str(value).lower()}" for name, value in dump.assumed.items()]
        yield finding("dump-assumption", {"assumed": settings})
    if dump.tilings > 1:
        yield finding("dump-assumption", {"tilings": dump.tilings}, variant="last")
