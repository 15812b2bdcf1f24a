"""Explains a failure from its logs and, when one is given, from its tiling."""

import re
import shlex
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control, Progress
from tiling_tui.core.findings import Finding, Report, by_severity, errors
from tiling_tui.core.rulebook import FixFunctions, finding
from tiling_tui.core.source import Source
from tiling_tui.jobs.diagnosis import Diagnosis, GivenProject
from tiling_tui.logs.files import SOURCE_SUFFIXES, Log, LogFile, first_chunks, log_files, unread_findings
from tiling_tui.logs.log_findings import Setting, find_plog, join_input, log_findings, read_plog, shrink_block
from tiling_tui.logs.plogs import Plog, newest_plogs, plog_folders, plogs_of
from tiling_tui.logs.ranking import STATUS, Suspect, suspects
from tiling_tui.logs.scan import Scanner, Sightings

_MAY_HOLD_A_TABLE = re.compile(r"(?i)\.(?:csv|tsv|tar|tgz|zip)\b")
_TABLE_WORDS = re.compile(rb"(?i)duration|cycles")
_HEADER_BYTES = 64 * 1024
_SAME_RUN_S = 36 * 3600
"""A plog's last write against the time in the log. It allows for a log that was written in another time zone."""


GivenInput = Source | Mapping[str, Any] | GivenProject


def diagnose(
    logs: Sequence[Log],
    *,
    given: GivenInput | None = None,
    chip: Chip | None = None,
    control: Control | None = None,
    baseline: Sequence[Log] = (),
) -> Report[Any]:
    """`given` is a problem with its tiling, or an operator. The detail is a `Diagnosis`, or a profile's own."""
    control = control or Control()
    if not logs:
        return _no_log()
    if misplaced := _misplaced_input(given):
        logged = diagnose(logs, chip=chip, control=control, baseline=baseline)
        return replace(logged, status="error", findings=(misplaced, *logged.findings))
    control.report(Progress("scanning", 0))
    logs, starts = first_chunks(logs, _MAY_HOLD_A_TABLE.search)
    if baseline or any(map(_starts_a_table, starts)):
        return _read_profile(logs, given, baseline, chip, control)
    if given is None:
        return _read_logs(logs, chip, control)
    # The solver and the interpreter are loaded only when they have work.
    if isinstance(given, GivenProject):
        from tiling_tui.jobs.join_project import join_project

        report = _read_logs(logs, chip, control, given)
        return report if report.status == "error" else join_project(report, given, chip=chip, control=control)
    from tiling_tui.jobs.join_tiling import chip_of, join_tiling

    report = _read_logs(logs, chip or chip_of(given), control, given)
    return report if report.status == "error" else join_tiling(report, given, chip=chip, control=control)


def diagnose_process(pid: int, **options: Any) -> Report[Any]:
    """The same, from the plogs that this host keeps for one process."""
    if plogs := plogs_of([pid]):
        return diagnose([plog.path for plog in plogs], **options)
    return _unusable([finding("log-unreadable", {"pid": pid, "folders": _folder_names()}, variant="pid")])


def _starts_a_table(head: bytes) -> bool:
    if not _TABLE_WORDS.search(head[:_HEADER_BYTES].replace(b"\0", b"")):
        return False
    from tiling_tui.profiles.tables import starts_a_table

    return starts_a_table(head)


def _read_profile(
    logs: Sequence[Log], given: GivenInput | None, baseline: Sequence[Log], chip: Chip | None, control: Control
) -> Report[Any]:
    """A crash in a log beside the tables comes first."""
    from tiling_tui.jobs.profile import diagnose_profile
    from tiling_tui.jobs.profile_project import ProfiledProject

    kernel = ProfiledProject(*given) if isinstance(given, GivenProject) else given
    report = diagnose_profile(logs, given=kernel, baseline=baseline, chip=chip, control=control)
    if report.status == "error" or not (others := report.sure_detail.other_logs):
        return report
    logged = _read_logs(others, chip, control)
    unread = [replace(found, severity="warning") for found in logged.findings if found.cause == "log-unreadable"]
    faults = errors(logged.findings) if logged.status == "fault" else []
    findings = by_severity([*faults, *report.findings, *unread])
    status = "fault" if faults else report.status
    return replace(report, status=status, findings=findings, fields={**report.fields, **logged.fields})


def _read_logs(
    logs: Sequence[Log], chip: Chip | None, control: Control, given: GivenInput | None = None
) -> Report[Diagnosis]:
    scanner, files = Scanner(chip), log_files(logs)
    seen = _scan(scanner, files, control)
    notes = unread_findings(files)
    if not any(file.has_text for file in files):
        if misplaced := _for_another_command(logs, files):
            return _unusable([misplaced])
        return _unusable(notes or [finding("log-unreadable", {"file": str(logs[0])}, variant="folder")])

    found = suspects(seen, scanner.signatures)
    functions = _fix_functions(logs, has_input=given is not None)
    if found and 0 < found[0].rank <= STATUS and (plogs := _unread_plogs(seen, found[0], files)):
        found, plog_note = _with_plogs(scanner, seen, found, plogs, control)
        notes.append(plog_note)
        if plog_note.facts["was_read"]:
            functions = {name: function for name, function in functions.items() if name != "find_plog"}
    source_folders = (
        [given.path if given.path.is_dir() else given.path.parent] if isinstance(given, GivenProject) else []
    )
    findings = log_findings(found, seen, Setting(functions, chip, source_folders))
    if not errors(findings) and all(suspect.rank == 0 for suspect in found):
        if misplaced := _for_another_command(logs, files):
            return _unusable([misplaced])
        is_empty = not any(file.bytes_read for file in files)
        findings.append(finding("no-known-fault", variant="empty" if is_empty else None))
    status = "fault" if errors(findings) else "ok"
    return Report(status, by_severity([*findings, *notes]), {"codes": list(seen.codes)})


def _for_another_command(logs: Sequence[Log], files: Sequence[LogFile]) -> Finding | None:
    """Something else in place of the log. A log can quote code or a problem, so the file's name must agree."""
    log = logs[0]
    if len(logs) > 1 or any(file.name.endswith("log") for file in files):
        return None
    if not (isinstance(log, Source) or (isinstance(log, Path) and (log.is_file() or log.is_dir()))):
        return None
    from tiling_tui.inputs.batch import header_of
    from tiling_tui.inputs.files import UnusableFile
    from tiling_tui.inputs.kinds import identify, wrong_command

    with suppress(UnusableFile):
        subject = identify(log)
        lines = subject.source.text.strip().splitlines()
        if isinstance(log, Source):
            is_plain = subject.kind in ("code", "project", "problem")
        elif log.is_dir():
            is_plain = subject.kind == "project"
        elif subject.kind == "batch":
            is_plain = log.suffix == ".csv" and any(map(header_of, lines[:1]))
        elif subject.kind == "platform":
            is_plain = all(line.startswith(("+", "|")) for line in lines[1:])  # npu-smi's table, and no more.
        else:
            is_plain = log.suffix in (*SOURCE_SUFFIXES, ".json", ".csv")
        return wrong_command("diagnose", subject) if is_plain else None
    return None


def _misplaced_input(given: GivenInput | None) -> Finding | None:
    if not isinstance(given, Source):
        return None
    from tiling_tui.inputs.kinds import identify, wrong_command

    subject = identify(given)
    is_misplaced = subject.kind in ("code", "log", "profile") and not subject.holds_dump
    return wrong_command("--input", subject) if is_misplaced else None


def _scan(scanner: Scanner, files: Sequence[LogFile], control: Control) -> Sightings:
    sizes = [file.size for file in files]
    total = None if None in sizes else sum(filter(None, sizes))

    def on_block(bytes_read: int) -> None:
        control.raise_if_cancelled()
        control.report(Progress("scanning", min(bytes_read / total, 1) if total else None))

    on_block(0)
    return scanner.scan(files, on_block)


def _unread_plogs(seen: Sightings, main: Suspect, files: Sequence[LogFile]) -> list[Plog]:
    already_read = {Path(file.name).name for file in files}
    pids = {*seen.pids, *main.fault.lists.get("pids", ())}
    return [plog for plog in plogs_of(pids) if plog.path.name not in already_read] if pids else []


def _with_plogs(
    scanner: Scanner, seen: Sightings, found: list[Suspect], plogs: list[Plog], control: Control
) -> tuple[list[Suspect], Finding]:
    """Adds the plogs to `seen`. PIDs are reused, above all in containers, so another day's plog is left out."""
    of_this_run = [plog for plog in plogs if _could_hold(plog, found[0].fault.time or seen.time)]
    facts = {"files": [str(plog.path) for plog in of_this_run or plogs], "was_read": bool(of_this_run)}
    if not of_this_run:
        return found, finding("plog-read", facts, variant="other_run")
    seen.fold_in(_scan(scanner, log_files(plog.path for plog in of_this_run), control))
    better = suspects(seen, scanner.signatures)
    return better, finding("plog-read", facts, variant=None if better[0].rank > found[0].rank else "no_more")


def _could_hold(plog: Plog, logged: str | None) -> bool:
    try:
        when = time.mktime(time.strptime((logged or "")[:19], "%Y-%m-%d-%H:%M:%S"))
    except (ValueError, OverflowError):
        return True
    return abs(plog.modified - when) <= _SAME_RUN_S


def _fix_functions(logs: Sequence[Log], *, has_input: bool) -> FixFunctions:
    functions: FixFunctions = {"find_plog": find_plog, "shrink_block": shrink_block}
    if has_input:
        return functions
    names = [shlex.quote(str(log)) if isinstance(log, Path) else "LOG" for log in logs]
    return {
        **functions,
        "join_input": partial(join_input, " ".join(names) if len(names) < 4 else "LOG..."),
    }


def _no_log() -> Report[Diagnosis]:
    plogs = newest_plogs()
    facts = {"folders": _folder_names(), "plogs": [str(plog.path) for plog in plogs]}
    functions = {"offer_plogs": lambda _: map(read_plog, plogs)}
    return _unusable([finding("no-log-given", facts, variant="plogs" if plogs else None, functions=functions)])


def _unusable(findings: Sequence[Finding]) -> Report[Diagnosis]:
    return Report("error", tuple(replace(found, severity="error") for found in findings), {"codes": []})


def _folder_names() -> list[str]:
    return [str(folder) for folder in plog_folders() if folder.parent.name == "debug"]
