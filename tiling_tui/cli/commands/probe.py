"""`tiling-tui probe`"""

import argparse

from tiling_tui.chips.table import all_chips
from tiling_tui.cli.arguments import add_json_option, add_soc_option
from tiling_tui.cli.chip_option import chosen_chip
from tiling_tui.cli.progress_bar import progress_bar
from tiling_tui.cli.streams import Unusable, print_aside, print_json, print_text, read_source, redirected
from tiling_tui.core.catalogue import t
from tiling_tui.core.findings import Report
from tiling_tui.jobs.probe import probe
from tiling_tui.probe.loading import SIZE_LIMIT
from tiling_tui.render.probe_text import chip_list_text, probe_paragraphs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help=t("probe.option.file"))
    parser.add_argument("--device", metavar="ID", type=int, help=t("probe.option.device"))
    parser.add_argument("--binary", metavar="PATH", help=t("probe.option.binary"))
    parser.add_argument("--chips", action="store_true", help=t("probe.option.chips"))
    add_soc_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.chips:
        return _list_chips(args.json)
    report = _probe(args)
    if not any("key" in found.facts for found in report.findings):  # A file with one bad figure is the right kind.
        report = redirected(report, "probe", args.file or "", None)
    if args.json:
        return print_json(report)
    if report.status == "error":
        print_aside(report.findings)
    else:
        print_text(*probe_paragraphs(report))
    return report.exit_status


def _probe(args: argparse.Namespace) -> Report:
    try:
        source = None if args.file is None else read_source(args.file, SIZE_LIMIT)
        chip = None if (args.soc or "").lower() == "auto" else chosen_chip(args)
    except Unusable as unusable:
        return unusable.report
    with progress_bar() as control:
        return probe(source, device=args.device, binary=args.binary, chip=chip, control=control)


def _list_chips(as_json: bool) -> int:
    if as_json:
        chips = [{"soc": chip.soc, "family": chip.family, "hardware": chip.hardware._asdict()} for chip in all_chips()]
        return print_json(Report("ok", fields={"chips": chips}))
    print_text(chip_list_text())
    return 0
