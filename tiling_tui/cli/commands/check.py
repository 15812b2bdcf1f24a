"""`tiling-tui check`: judge a tiling, a dump, setter calls or host code."""

import argparse
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import BinaryIO

from tiling_tui.base.chips import Chip
from tiling_tui.cli.arguments import UsageError, add_json_option, add_soc_option
from tiling_tui.cli.chip_option import chosen_chip
from tiling_tui.cli.inputs import read_source
from tiling_tui.cli.output import print_aside, print_json, print_text
from tiling_tui.jobs.check import CODE_LIMIT_BYTES, check, check_batch
from tiling_tui.wording.catalogue import t


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=t("check.option.file"))
    add_soc_option(parser)
    add_json_option(parser)
    parser.add_argument("--batch", action="store_true", help=t("check.option.batch"))
    parser.add_argument("--set", metavar="NAME=VALUE", action="append", default=[], help=t("check.option.set"))


def run(args: argparse.Namespace) -> int:
    chip, values = chosen_chip(args), dict(map(_name_and_value, args.set))
    if args.batch:
        return _run_batch(args.file, chip)
    report = check(read_source(args.file, CODE_LIMIT_BYTES), chip=chip, values=values)
    if args.json:
        return print_json(report)
    if report.status == "error":
        print_aside(report.findings)
    else:
        from tiling_tui.wording.check_text import check_paragraphs

        print_text(*check_paragraphs(report))
    return report.exit_status


def _name_and_value(setting: str) -> tuple[str, str]:
    name, _, value = setting.rpartition("=")
    if not name.strip() or not value.strip():
        raise UsageError(t("check.bad_setting", setting=setting))
    return name.strip(), value.strip()


def _run_batch(path: str, chip: Chip | None) -> int:
    from tiling_tui.reading.batch import read_batch

    with _opened(path) as stream:
        reports = check_batch(read_batch(stream, path), chip=chip)
        return max((print_json(report, one_line=True) for report in reports), default=0)


def _opened(path: str) -> AbstractContextManager[BinaryIO]:
    try:
        return nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb")
    except OSError as error:
        raise UsageError(str(error)) from None
