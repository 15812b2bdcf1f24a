"""`tiling-tui diagnose`: explain a failure from its logs or its symptom."""

import argparse
import os
import re
import select
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from tiling_tui.chips.table import Chip
from tiling_tui.cli.arguments import UsageError, add_json_option, add_soc_option
from tiling_tui.cli.chip_option import chosen_chip
from tiling_tui.cli.commands.check import add_case_options, case_document
from tiling_tui.cli.progress_bar import progress_bar
from tiling_tui.cli.streams import (
    STANDARD_INPUT,
    Unusable,
    input_name,
    open_input,
    print_aside,
    print_json,
    print_text,
    read_source,
)
from tiling_tui.core.catalogue import t
from tiling_tui.core.files import write_atomically
from tiling_tui.core.findings import Report
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import source_from
from tiling_tui.jobs.diagnose import GivenInput, diagnose, diagnose_process
from tiling_tui.jobs.diagnosis import GivenProject
from tiling_tui.logs.files import Log, Stream

PIPE_WAIT_S = 2
"""With no LOG, how long a pipe may stay silent before it is taken for one that will never be written to."""
LIST_SYMPTOMS = ""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", metavar="LOG", nargs="*", help=t("logs.option.logs"))
    parser.add_argument("--input", metavar="FILE", help=t("logs.option.input"))
    parser.add_argument("--baseline", metavar="PROFILE", help=t("logs.option.baseline"))
    parser.add_argument("--pid", type=int, help=t("logs.option.pid"))
    parser.add_argument("--symptom", metavar="NAME", nargs="?", const=LIST_SYMPTOMS, help=t("logs.option.symptom"))
    parser.add_argument("--report", metavar="OUT", type=Path, help=t("logs.option.report"))
    parser.add_argument("--no-mask", action="store_true", help=t("logs.option.no_mask"))
    parser.add_argument("--force", action="store_true", help=t("logs.option.force"))
    add_case_options(parser)
    add_soc_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.logs and args.symptom in ("too-slow", "symptom-too-slow"):
        args.symptom = None  # Its first step is to read a profile, and here one is.
    if args.baseline and (args.pid is not None or args.symptom is not None):
        raise UsageError(t("logs.usage.needs_profile"))
    if bool(args.logs) + (args.pid is not None) + (args.symptom is not None) > 1:
        raise UsageError(t("logs.usage.one_source"))
    if args.input == STANDARD_INPUT and STANDARD_INPUT in args.logs:
        raise UsageError(t("logs.usage.two_readers"))
    if args.symptom == LIST_SYMPTOMS:
        return _list_symptoms(as_json=args.json)
    try:
        chip = chosen_chip(args)
        report = _diagnosis(args, chip)
        if args.report and report.status != "error":
            report = _with_report_written(report, args, chip)
    except Unusable as unusable:
        report = replace(unusable.report, fields={"codes": []})
    return print_json(report) if args.json else _print(report)


def _diagnosis(args: argparse.Namespace, chip: Chip | None) -> Report:
    options: dict[str, Any] = {"chip": chip, "given": _given(args)}
    names = args.logs
    if not names and args.pid is None and args.symptom is None and args.input != STANDARD_INPUT and _is_piped():
        names = [STANDARD_INPUT]
    logs = [_log(name) for name in dict.fromkeys(names)]
    with progress_bar() as control:
        if args.symptom:
            return _follow_symptom(args.symptom, control=control, **options)
        if args.pid is not None:
            return diagnose_process(args.pid, control=control, **options)
        return diagnose(logs, baseline=[_log(args.baseline)] if args.baseline else (), control=control, **options)


def _given(args: argparse.Namespace) -> GivenInput | None:
    if args.input and args.input != STANDARD_INPUT:
        from tiling_tui.inputs.operator_folders import UnusableProject, holds_project

        if os.path.isdir(path := Path(os.path.expanduser(args.input))) or holds_project(path):
            from tiling_tui.cann.project.cases import request_from

            try:
                return GivenProject(path, request_from(case_document(args)))
            except UnusableProject as unusable:
                raise Unusable(unusable.finding) from None
    if args.op or args.tensor or args.attr or args.set:
        raise UsageError(t("logs.usage.needs_project"))
    return read_source(args.input) if args.input else None


def _log(name: str) -> Log:
    if name == STANDARD_INPUT:
        with open_input(name) as stream:
            return Stream(input_name(name), stream)
    if re.fullmatch(r"[0-9]{6,8}", name) and not os.path.lexists(name):
        return source_from("argument", f"error code is {name}")
    return Path(os.path.expanduser(name))


def _is_piped() -> bool:
    try:
        if sys.stdin.isatty() or not select.select([sys.stdin], [], [], PIPE_WAIT_S)[0]:
            return False
        return bool(sys.stdin.buffer.peek(1))  # type: ignore[union-attr]
    except (AttributeError, OSError, ValueError):  # Closed, or replaced by something that is not a file.
        return False


def _follow_symptom(name: str, **options: Any) -> Report:
    from tiling_tui.jobs.symptoms import all_symptoms, follow_symptom

    name = name.removeprefix("symptom-")
    if name not in all_symptoms():
        raise UsageError(t("logs.usage.symptom", name=name, names=list(all_symptoms())))
    return follow_symptom(name, **options)


def _list_symptoms(*, as_json: bool) -> int:
    from tiling_tui.jobs.symptoms import all_symptoms
    from tiling_tui.render.diagnosis_text import symptom_listing

    if as_json:
        return print_json(Report("ok", fields={"symptoms": list(all_symptoms())}))
    print_text(symptom_listing(all_symptoms()))
    return 0


def _with_report_written(report: Report, args: argparse.Namespace, chip: Chip | None) -> Report:
    from tiling_tui.jobs.probe import probe
    from tiling_tui.render.markdown_report import markdown_report
    from tiling_tui.render.masking import circumstances_of

    with progress_bar() as control:
        circumstances = circumstances_of(report, chip=chip, probe=probe(control=control))
    try:
        content = markdown_report(report, circumstances, masked=not args.no_mask)
        write_atomically(args.report, content, overwrite=args.force)
    except OSError as error:
        variant = "exists" if isinstance(error, FileExistsError) else "failed"
        unwritten = finding("output-not-written", {"file": str(args.report), "reason": error.strerror}, variant=variant)
        return replace(report, status="error", findings=(unwritten, *report.findings))
    print(t("logs.report.written", file=str(args.report)), file=sys.stderr)
    return report


def _print(report: Report[Any]) -> int:
    width = min(shutil.get_terminal_size().columns, 100) - 1
    if report.status == "error":
        print_aside(report.findings)
    elif "kernels" in report.fields:
        from tiling_tui.render.profile_text import profile_paragraphs

        print_text(*profile_paragraphs(report, width))
    else:
        from tiling_tui.render.diagnosis_text import diagnosis_paragraphs

        print_text(*diagnosis_paragraphs(report, width))
    return report.exit_status
