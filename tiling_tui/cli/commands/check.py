"""`tiling-tui check`: judge a tiling, a dump, setter calls or host code."""

import argparse

from tiling_tui.chips.table import Chip
from tiling_tui.cli.arguments import UsageError, add_json_option, add_soc_option
from tiling_tui.cli.chip_option import chosen_chip
from tiling_tui.cli.streams import Unusable, input_name, open_input, print_aside, print_json, print_text, read_source
from tiling_tui.core.catalogue import t
from tiling_tui.inputs.files import HOST_CODE_LIMIT
from tiling_tui.jobs.check import check, check_batch


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=t("check.option.file"))
    add_soc_option(parser)
    add_json_option(parser)
    parser.add_argument("--batch", action="store_true", help=t("check.option.batch"))
    parser.add_argument("--set", metavar="NAME=VALUE", action="append", default=[], help=t("check.option.set"))


def run(args: argparse.Namespace) -> int:
    values = dict(map(_name_and_value, args.set))
    try:
        chip = chosen_chip(args)
        if args.batch:
            return _run_batch(args.file, chip)
        report = check(read_source(args.file, HOST_CODE_LIMIT), chip=chip, values=values)
    except Unusable as unusable:
        report = unusable.report
    if args.json or args.batch:
        return print_json(report, one_line=args.batch)
    if report.status == "error":
        print_aside(report.findings)
    else:
        from tiling_tui.render.check_text import check_paragraphs

        print_text(*check_paragraphs(report))
    return report.exit_status


def _name_and_value(setting: str) -> tuple[str, str]:
    name, _, value = setting.rpartition("=")
    if not name.strip() or not value.strip():
        raise UsageError(t("check.bad_setting", setting=setting))
    return name.strip(), value.strip()


def _run_batch(path: str, chip: Chip | None) -> int:
    from tiling_tui.inputs.batch import read_batch

    with open_input(path) as stream:
        reports = check_batch(read_batch(stream, input_name(path)), chip=chip)
        return max((print_json(report, one_line=True) for report in reports), default=0)
