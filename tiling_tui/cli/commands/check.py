"""`tiling-tui check`: judge a tiling, a dump, setter calls, host code or whole operators."""

import argparse
from pathlib import Path
from typing import Any

from tiling_tui.chips.table import Chip
from tiling_tui.cli.arguments import UsageError, add_json_option, add_soc_option
from tiling_tui.cli.chip_option import chosen_chip
from tiling_tui.cli.streams import (
    STANDARD_INPUT,
    Unusable,
    input_name,
    open_input,
    print_aside,
    print_json,
    print_text,
    read_source,
    redirected,
)
from tiling_tui.core.catalogue import t
from tiling_tui.core.findings import Report
from tiling_tui.core.source import Source
from tiling_tui.inputs.files import HOST_CODE_LIMIT
from tiling_tui.inputs.kinds import Input, identify
from tiling_tui.inputs.operator_folders import holds_project

PROJECT_FLAGS = ("op", "tensor", "attr", "diff")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=t("check.option.file"))
    add_soc_option(parser)
    add_json_option(parser)
    parser.add_argument("--batch", action="store_true", help=t("check.option.batch"))
    add_case_options(parser)
    parser.add_argument("--diff", action="store_true", help=t("project.option.diff"))
    parser.add_argument("--no-fixes", action="store_true", help=t("project.option.no_fixes"))


def add_case_options(parser: argparse.ArgumentParser) -> None:
    """What to check of a project, for `diagnose` too."""
    parser.add_argument("--set", metavar="NAME=VALUE", action="append", default=[], help=t("check.option.set"))
    parser.add_argument("--op", metavar="NAME", help=t("project.option.op"))
    parser.add_argument(
        "--tensor", metavar="NAME=SHAPE:DTYPE", action="append", default=[], help=t("project.option.tensor")
    )
    parser.add_argument("--attr", metavar="NAME=VALUE", action="append", default=[], help=t("project.option.attr"))
    parser.add_argument("--time-limit", metavar="SECONDS", type=seconds, help=t("project.option.time_limit"))


def case_document(args: argparse.Namespace) -> dict[str, Any]:
    """The flags of `add_case_options` as the fields of a batch document."""
    return {
        "op": args.op,
        "tensors": dict(_pair("--tensor", given, "x=8,2048:float16") for given in args.tensor),
        "attrs": dict(_pair("--attr", given, "axis=1") for given in args.attr),
        "values": dict(map(_name_and_value, args.set)),
        "timeout_ms": args.time_limit,
    }


def seconds(typed: str) -> int:
    """In milliseconds. argparse puts this function's name in its complaint."""
    if not 0 <= float(typed) < 1e9:
        raise ValueError(typed)
    return max(round(float(typed) * 1000), float(typed) > 0)


def run(args: argparse.Namespace) -> int:
    if args.diff and (args.json or args.batch):
        raise UsageError(t("project.diff_or_json"))
    try:
        chip = chosen_chip(args)
        if args.batch:
            return _run_batch(args, chip)
        first = args.files[0]
        if len(args.files) > 1 or (first != STANDARD_INPUT and (Path(first).is_dir() or holds_project(Path(first)))):
            return _run_projects(args, [Path(path) for path in args.files], chip)
        source = read_source(first, HOST_CODE_LIMIT)
        if (subject := identify(source)).kind == "project":
            return _run_projects(args, source, chip)
        report = _check_one(args, subject, chip)
    except Unusable as unusable:
        report = redirected(unusable.report, "check", args.files[0], None)
    if args.json or args.batch:
        return print_json(report, one_line=args.batch)
    if report.status == "error":
        print_aside(report.findings)
    elif "operators" in report.fields:
        from tiling_tui.render.project_text import project_paragraphs

        print_text(*project_paragraphs(report))
    else:
        from tiling_tui.render.check_text import check_paragraphs

        print_text(*check_paragraphs(report))
    return report.exit_status


def _check_one(args: argparse.Namespace, subject: Input, chip: Chip | None) -> Report[Any]:
    from tiling_tui.jobs.check import check  # A project's check does not wait for the solver.

    if flag := next((flag for flag in PROJECT_FLAGS if getattr(args, flag)), None):
        raise UsageError(t("project.only_projects", flag=f"--{flag}", file=subject.source.name))
    return check(subject, chip=chip, values=dict(map(_name_and_value, args.set)))


def _run_projects(args: argparse.Namespace, given: list[Path] | Source, chip: Chip | None) -> int:
    from tiling_tui.cli.projects import run_projects

    return run_projects(args, given, case_document(args) | {"fixes": not args.no_fixes}, chip)


def _name_and_value(setting: str) -> tuple[str, str]:
    name, _, value = setting.rpartition("=")
    if not name.strip() or not value.strip():
        raise UsageError(t("check.bad_setting", setting=setting))
    return name.strip(), value.strip()


def _pair(flag: str, given: str, example: str) -> tuple[str, str]:
    name, _, value = given.replace("＝", "=").partition("=")
    if not name.strip() or not value.strip():
        raise UsageError(t("project.bad_flag", flag=flag, given=given, example=example))
    return name.strip(), value.strip()


def _run_batch(args: argparse.Namespace, chip: Chip | None) -> int:
    from tiling_tui.inputs.batch import read_batch
    from tiling_tui.jobs.check import check_batch

    if len(args.files) > 1 or any(getattr(args, flag) for flag in PROJECT_FLAGS):
        raise UsageError(t("project.one_batch"))
    with open_input(args.files[0]) as stream:
        reports = check_batch(read_batch(stream, input_name(args.files[0])), chip=chip)
        return max((print_json(report, one_line=True) for report in reports), default=0)
