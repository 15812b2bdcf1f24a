"""`tiling-tui [FILE]`: the full-screen app."""

import argparse
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from tiling_tui.cli.arguments import UsageError, add_soc_option, add_solver_bin_option
from tiling_tui.core.catalogue import t


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", nargs="?", help=t("cli.option.file"))
    add_soc_option(parser)
    add_solver_bin_option(parser)
    parser.add_argument("--version", action="store_true", help=t("cli.option.version"))
    parser.set_defaults(print_help=parser.print_help)


def run(args: argparse.Namespace) -> int:
    if args.version:
        from importlib.metadata import version

        print(f"tiling-tui {version('tiling-tui')}")
        return 0
    if args.file not in (None, "-") and not os.path.exists(args.file):
        raise UsageError(t("cli.no_such_command_or_file", name=args.file))
    if not _has_terminal(reads_stdin=args.file == "-"):
        if args.file:
            raise UsageError(t("cli.needs_terminal", command=_command_for(args.file)))
        args.print_help()
        return 0
    return _open_app(args)


def _open_app(args: argparse.Namespace) -> int:
    from tiling_tui.app.launch import launch
    from tiling_tui.app.workspace import Workspace
    from tiling_tui.cli.chip_option import chosen_chip
    from tiling_tui.core.source import Source, source_from

    workspace = Workspace(forced_chip=chosen_chip(args), solver_bin=args.solver_bin)
    first: Path | Source | None = Path(args.file) if args.file else None
    if args.file == "-":
        first = source_from("<stdin>", sys.stdin.buffer.read())
        # The keys must come from the terminal now that the pipe is used up.
        os.dup2(os.open(os.ttyname(sys.stdout.fileno()), os.O_RDWR), sys.stdin.fileno())
    return launch(workspace, first)


def _command_for(file: str) -> str:
    from tiling_tui.inputs.files import UnusableFile
    from tiling_tui.inputs.kinds import command_for, identify

    with suppress(UnusableFile):
        if file != "-":
            return f"tiling-tui {command_for(identify(Path(file)))} {shlex.quote(file)}"
    return f"tiling-tui solve|check|diagnose {shlex.quote(file)}"


def _has_terminal(*, reads_stdin: bool) -> bool:
    """Textual draws on standard error."""
    streams = [sys.stdout, sys.stderr] if reads_stdin else [sys.stdin, sys.stdout, sys.stderr]
    return all(stream and stream.isatty() for stream in streams) and os.environ.get("TERM") != "dumb"
