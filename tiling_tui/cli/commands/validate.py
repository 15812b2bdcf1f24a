"""`tiling-tui validate`: writes a complete input.json, and only one that solves."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from tiling_tui.cli.arguments import add_json_option, add_soc_option
from tiling_tui.cli.chip_option import chosen_chip
from tiling_tui.cli.progress_bar import progress_bar
from tiling_tui.cli.streams import Unusable, print_aside, print_json, print_text, read_source, redirected
from tiling_tui.core.catalogue import t
from tiling_tui.core.files import write_atomically
from tiling_tui.core.findings import Report
from tiling_tui.core.rulebook import finding
from tiling_tui.jobs.validate import validate
from tiling_tui.render.documents import json_text, plain
from tiling_tui.render.plain_text import findings_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=t("solve.option.file"))
    parser.add_argument("-o", "--output", metavar="OUT", default="-", help=t("validate.option.output"))
    parser.add_argument("--fix", action="store_true", help=t("validate.option.fix"))
    parser.add_argument("--force", action="store_true", help=t("validate.option.force"))
    add_soc_option(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    to_file = args.output != "-"
    try:
        chip, source = chosen_chip(args), read_source(args.file)
        with progress_bar() as control:
            report = validate(source, chip=chip, fix=args.fix, control=control)
        report = redirected(report, "validate", args.file, source)
    except Unusable as unusable:
        report = redirected(unusable.report, "validate", args.file, None)
    if report.status == "ok" and to_file:
        report = _written(report, Path(args.output), force=args.force)
    if args.json:
        return print_json(report)
    if report.status != "ok":
        _print_failure(report, args, to_file=to_file)
    elif to_file:
        print_text(findings_text(report.findings), t("validate.written", file=args.output))
    else:
        print_aside(report.findings)
        sys.stdout.write(report.sure_detail)
    return report.exit_status


def _written(report: Report, path: Path, *, force: bool) -> Report:
    try:
        write_atomically(path, report.sure_detail, overwrite=force or _loses_nothing(path, report.sure_detail))
    except OSError as error:
        is_in_the_way = isinstance(error, FileExistsError) and not path.is_dir()
        reason = t("validate.is_folder") if path.is_dir() else error.strerror
        facts = {"file": str(path), "reason": reason}
        unwritten = finding("output-not-written", facts, variant="exists" if is_in_the_way else "failed")
        return replace(report, status="error", findings=(unwritten, *report.findings))
    return replace(report, fields={**report.fields, "output": str(path)})


def _loses_nothing(path: Path, content: str) -> bool:
    """An empty file is one that mktemp made, and an equal one comes from the same command run before."""
    data = content.encode(errors="backslashreplace")
    return path.is_file() and path.stat().st_size in (0, len(data)) and path.read_bytes() in (b"", data)


def _print_failure(report: Report, args: argparse.Namespace, *, to_file: bool) -> None:
    advice = [t("validate.not_written")]
    if report.repair:
        advice.append(t("validate.repair", patch=json_text(plain(report.repair.patch), one_line=True)))
        is_safe = report.repair.applicability == "safe" and not args.fix
        advice.append(t("validate.use_fix") if is_safe else t("validate.use_app"))
    if to_file:
        print_text(findings_text(report.findings), "\n".join(advice))
    else:
        # Standard output may be redirected into the input.json, so it stays empty.
        print_aside(report.findings)
        print("", *advice, sep="\n", file=sys.stderr)
