"""The `check` job for a whole operator project."""

import os
import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tiling_tui.cann.project.cases import FIELDS, Request, invalid, request_from
from tiling_tui.cann.project.checking import CheckedOperator, check_operator
from tiling_tui.cann.project.detail import ProjectDetail
from tiling_tui.cann.project.discovery import FoundOperator, find_operators, reached_files
from tiling_tui.cann.project.files import ProjectFiles, diff_header
from tiling_tui.chips.table import Chip, named_chip
from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding, Report, by_severity
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.inputs.chips import unknown_chip
from tiling_tui.inputs.files import UnusableFile, open_file
from tiling_tui.inputs.operator_folders import UnusableProject, project_root

STATUSES = ("illegal", "unknown", "ok")
EVERYTHING = Request()


def check_project(
    given: Path | Source | Mapping[str, str] | list[Path],
    request: Request = EVERYTHING,
    *,
    chip: Chip | None = None,
    control: Control | None = None,
) -> Report[ProjectDetail]:
    """A folder stands for its operators, and files of one project for the operators that use them.

    A mapping holds the text of each file by its path. The request's `soc` outranks `chip`.
    """
    try:
        files, operators = _opened(given, request.op)
        chip = _named(request.soc) if request.soc else chip
        checked = [check_operator(files, operator, request, chip, control or Control()) for operator in operators]
    except (UnusableProject, UnusableFile) as unusable:
        return Report("error", (unusable.finding,))
    return _report(files, checked)


def check_project_document(
    document: Mapping[str, Any], *, chip: Chip | None = None, control: Control | None = None
) -> Report[ProjectDetail]:
    try:
        path = document.get("project")
        if not isinstance(path, str) or not path or "\0" in path:
            raise invalid("project", path, "name")
        if strange := [field for field in document if field not in FIELDS and not field.startswith("_")]:
            raise invalid("project", strange[0], "field", choices=list(FIELDS))
        report = check_project(Path(path), request_from(document), chip=chip, control=control)
    except UnusableProject as unusable:
        report = Report("error", (unusable.finding,))
    return replace(report, fields={"id": document["id"], **report.fields}) if "id" in document else report


def check_project_values(
    given: Path | Source, values: Mapping[str, Any], *, chip: Chip | None = None, control: Control | None = None
) -> Report[ProjectDetail]:
    """With `values` as they are typed after `--set`."""
    try:
        return check_project(given, request_from({"values": values}), chip=chip, control=control)
    except UnusableProject as unusable:
        return Report("error", (unusable.finding,))


def check_crashed_project(
    given: Path | Source,
    request: Request = EVERYTHING,
    *,
    kernel: str | None = None,
    tiling_key: int | None = None,
    block_dim: int | None = None,
    chip: Chip | None = None,
    control: Control | None = None,
) -> Report[ProjectDetail]:
    """Prefers the operator that a log names, and the failing cases that are launched as the log's was.

    `kernel` is as logged, such as `AddCustom_8f3a..._1`. Each finding's `facts["matches_log"]` says whether its case
    has the log's key and block count.
    """
    if kernel and not request.op:
        try:
            named = [operator.name for operator in _opened(given, None)[1] if operator.is_logged_as(kernel)]
        except (UnusableProject, UnusableFile) as unusable:
            return Report("error", (unusable.finding,))
        request = request._replace(op=max(named, key=len, default=None))
    return check_project(
        given, request._replace(logged_key=tiling_key, logged_blocks=block_dim), chip=chip, control=control
    )


def projects_among(paths: Iterable[Path]) -> list[Path | list[Path]]:
    """Folders as they are, and files grouped by their project, so that each operator is checked once."""
    groups: dict[Path, list[Path]] = {}
    for path in paths:
        groups.setdefault(project_root(path), []).append(path)
    return [root if any(path.is_dir() for path in group) else group for root, group in groups.items()]


def joined_reports(reports: list[Report[ProjectDetail]]) -> Report[ProjectDetail]:
    """One report for several projects, with its paths from the current folder. The worst leads."""
    reports = sorted(map(_from_here, reports), key=lambda report: ("error", *STATUSES).index(report.status))
    found = by_severity(made for report in reports for made in report.findings)
    details = [report.detail for report in reports if report.detail]
    if reports and not details:
        return Report("error", found)
    fields = dict(next((report.fields for report in reports if report.detail), {}))
    fields |= {name: sum(report.fields.get(name, 0) for report in reports) for name in _counts([])}
    fields |= {
        name: [item for report in reports for item in report.fields.get(name, ())] for name in ("unknown", "operators")
    }
    joined = ProjectDetail(
        ".",
        tuple(operator for detail in details for operator in detail.operators),
        {name: source for detail in details for name, source in detail.sources.items()},
        b"".join(detail.diff for detail in details),
        {name: content for detail in details for name, content in detail.edited.items()},
    )
    return Report(reports[0].status if reports else "ok", found, fields, detail=joined)


def _from_here(report: Report[ProjectDetail]) -> Report[ProjectDetail]:
    if (detail := report.detail) is None:
        return report

    def moved(name: str) -> str:
        return os.path.relpath(Path(detail.root, name))

    def with_paths_moved(made: Finding) -> Finding:
        values = (
            {"values": [v | {"file": moved(v["file"])} for v in made.facts["values"]]} if "values" in made.facts else {}
        )
        return replace(
            made,
            facts={**made.facts, **values},
            evidence=tuple(quoted._replace(file=moved(quoted.file)) for quoted in made.evidence),
            fixes=tuple(
                fix._replace(edits=tuple(e._replace(file=moved(e.file)) for e in fix.edits)) for fix in made.fixes
            ),
        )

    diff = detail.diff
    for name in detail.edited:
        diff = diff.replace(diff_header(name), diff_header(moved(name)), 1)
    sources = {moved(name): source for name, source in detail.sources.items()}
    edited = {moved(name): content for name, content in detail.edited.items()}
    moved_detail = ProjectDetail(".", detail.operators, sources, diff, edited)
    return replace(report, findings=tuple(map(with_paths_moved, report.findings)), detail=moved_detail)


def _opened(
    given: Path | Source | Mapping[str, str] | list[Path], op: str | None
) -> tuple[ProjectFiles, list[FoundOperator]]:
    if isinstance(given, Source):
        given = {
            posixpath.basename(given.name) if given.name.endswith((".asc", ".cpp")) else f"{given.name}.asc": given.text
        }
    if isinstance(given, Mapping):
        files, shown = ProjectFiles.holding(given), next(iter(given), "")
        operators = find_operators(files)
    else:
        paths = given if isinstance(given, list) else [given]
        named = [path for path in paths if not path.is_dir()]
        for path in named:
            open_file(path).close()
        root, shown = project_root(paths[0]), str(paths[0])
        files = ProjectFiles.around(root, named) if named else ProjectFiles.under(root)
        operators = find_operators(files)
        if names := {path.absolute().relative_to(root.absolute()).as_posix() for path in named}:
            operators = [
                o for o in operators if names.intersection(reached_files(files, o.host_units + o.kernel_units))
            ]
    if not operators:
        variant = "skipped" if files.skipped else None
        raise UnusableProject(
            finding(
                "operator-not-found",
                {"path": shown, "skipped": [f.message for f in files.skipped[:3]]},
                variant=variant,
            )
        )
    if op and not any(operator.is_called(op) for operator in operators):
        facts = {"path": shown, "op": op, "choices": list(dict.fromkeys(operator.name for operator in operators))[:20]}
        raise UnusableProject(finding("operator-not-found", facts, variant="named"))
    return files, [operator for operator in operators if not op or operator.is_called(op)]


def _named(soc: str) -> Chip:
    if chip := named_chip(soc):
        return chip
    raise UnusableProject(unknown_chip(soc))


def _report(files: ProjectFiles, checked: list[CheckedOperator]) -> Report[ProjectDetail]:
    checked = sorted(checked, key=lambda one: STATUSES.index(one.detail.status))
    found: tuple[Finding, ...] = by_severity((*(f for one in checked for f in one.findings), *files.skipped))
    first = next((one for one in checked if found and any(f is found[0] for f in one.findings)), checked[0]).detail
    launch = first.launch
    edits = list({edit[:2]: edit for one in reversed(checked) for edit in one.edits}.values())
    fields = {
        "op": first.name,
        **_counts(checked),
        "case": first.case and first.case.document(),
        "launch": launch and launch._asdict(),
        "unknown": [gap for one in checked for gap in one.unknown],
        "operators": [{"op": one.detail.name, "status": one.detail.status, **_counts([one])} for one in checked],
    }
    quoted = {evidence.file for made in found for evidence in made.evidence if evidence.file in files}
    mended = files.edited(edits)
    detail = ProjectDetail(
        str(files.root),
        tuple(one.detail for one in checked),
        {name: files.source(name).text for name in sorted(quoted | {edit.file for edit in edits})},
        files.diff(edits),
        {edit.file: mended.content(edit.file) for edit in edits},
    )
    return Report(checked[0].detail.status, found, fields, detail=detail)


def _counts(checked: list[CheckedOperator]) -> dict[str, int]:
    verdicts = [tried.verdict for one in checked for tried in one.detail.tried]
    return {
        "cases_tried": len(verdicts),
        "cases_failed": verdicts.count("error"),
        "cases_refused": verdicts.count("refused"),
    }
