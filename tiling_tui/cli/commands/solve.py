"""`tiling-tui solve`: the result as JSON, or as host code."""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tiling_tui.chips.table import Chip
from tiling_tui.cli.arguments import UsageError, add_soc_option, add_solver_bin_option
from tiling_tui.cli.chip_option import chosen_chip
from tiling_tui.cli.progress_bar import progress_bar
from tiling_tui.cli.streams import (
    Unusable,
    input_name,
    open_input,
    print_aside,
    print_json,
    print_line,
    read_source,
    redirected,
)
from tiling_tui.core.catalogue import t
from tiling_tui.core.control import Control
from tiling_tui.core.findings import Report
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.jobs.solve import solve


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=t("solve.option.file"))
    add_soc_option(parser)
    parser.add_argument("--batch", action="store_true", help=t("solve.option.batch"))
    parser.add_argument("--csv", action="store_true", help=t("solve.option.csv"))
    parser.add_argument("--emit", choices=("cpp", "pyasc", "project"), help=t("solve.option.emit"))
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, help=t("solve.option.output"))
    parser.add_argument("--name", metavar="NAME", help=t("solve.option.name"))
    parser.add_argument("--force", action="store_true", help=t("solve.option.force"))
    add_solver_bin_option(parser)
    # Scripts pass it to every command alike.
    parser.add_argument("--json", action="store_true", help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> int:
    args.batch |= args.csv
    if args.emit and args.batch:
        raise UsageError(t("solve.emit_with_batch"))
    if (args.emit == "project") != bool(args.output) or (args.name and not args.output):
        raise UsageError(t("solve.project_needs_folder"))
    try:
        chip = chosen_chip(args)
        if args.batch:
            return _run_batch(args, chip)
        source = read_source(args.file)
    except Unusable as unusable:
        report = redirected(unusable.report, "solve", args.file, None)
        return print_json(replace(report, fields={"solve_time_ms": 0}), one_line=args.batch)
    with progress_bar() as control:
        report = redirected(_solve(source, args.solver_bin, chip, control), "solve", args.file, source)
    if args.output:
        from tiling_tui.jobs.emit import write_project

        return print_json(write_project(report, args.output.expanduser(), name=args.name, overwrite=args.force))
    return _print_code(report, args.emit) if args.emit and report.status == "ok" else print_json(report)


def _solve(source: Source, program: str | None, chip: Chip | None, control: Control) -> Report:
    if program is None:
        return solve(source, chip=chip, control=control)
    from tiling_tui.jobs.original import solve_with_original  # Imports are deferred to keep a plain solve quick.

    return solve_with_original(source, program, chip=chip, control=control)


def _print_code(report: Report, language: str) -> int:
    from tiling_tui.jobs.emit import solved_code

    solved = report.detail
    if solved is None or solved.best is None:
        print_json(report)  # The original solver answered, but our own search has no tiling to write code for.
        return 1
    print_aside(report.findings)
    print_line(solved_code(solved, language).rstrip("\n"))
    return report.exit_status


def _run_batch(args: argparse.Namespace, chip: Chip | None) -> int:
    """The exit status is the worst of any line."""
    from tiling_tui.inputs.batch import read_batch
    from tiling_tui.jobs.solve import solve_batch
    from tiling_tui.render.plain_text import summary_of
    from tiling_tui.render.table import results_csv

    statuses, table = set(), []
    with open_input(args.file) as stream, progress_bar() as bar:
        sources, bar.finished_rows = read_batch(stream, input_name(args.file)), 0
        reports: Iterable[Report] = (
            (_solve(source, args.solver_bin, chip, bar) for source in sources)
            if args.solver_bin
            else solve_batch(sources, chip=chip, control=bar)
        )
        for bar.finished_rows, report in enumerate(reports, 1):
            statuses.add(report.exit_status)
            if args.csv:
                table.append((summary_of(report), replace(report, detail=None)))
                continue
            with bar.hidden():
                print_json(report, one_line=True)
    if table:
        print_line(results_csv(table).removesuffix("\n"))
    if not statuses:
        raise Unusable(finding("input-syntax", {"file": input_name(args.file)}, variant="empty"))
    return max(statuses)
