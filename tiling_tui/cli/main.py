"""The `tiling-tui` command. It loads only the command that was asked for."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from types import ModuleType

from tiling_tui.cli.arguments import CommandParser, UsageError
from tiling_tui.cli.streams import print_aside, print_json
from tiling_tui.core.catalogue import LANGUAGES, locale_language, set_language, t
from tiling_tui.core.control import Cancelled
from tiling_tui.core.findings import Report
from tiling_tui.core.rulebook import broken_rule_findings, finding, use_rule_folders
from tiling_tui.jobs.crashes import internal_fault

PROGRAM = "tiling-tui"
COMMANDS = ("solve", "validate", "check", "diagnose", "probe", "explain", "cycles", "rules", "completion")
_OUTPUT_IS_GONE = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT)
_OPTIONS_WITH_A_VALUE = ("--lang", "--rules", "--soc", "--solver-bin")


def main(argv: Sequence[str] | None = None) -> int:
    command, arguments = _split_off_command(list(sys.argv[1:] if argv is None else argv))
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115 - None when it was closed, as by `>&-`
    _use_utf8()
    set_language(_chosen_language(arguments))
    try:
        status = _run_guarded(command, arguments)
        sys.stdout.flush()
        return status
    except (KeyboardInterrupt, Cancelled):
        print(t("common.cancelled"), file=sys.stderr)
        return 130
    except OSError as error:
        # Python would complain once more when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 0  # The reader has all it wants.
        print(t("cli.cannot_write", reason=error.strerror), file=sys.stderr)
        return 2


def parser_for(command: str | None) -> CommandParser:
    if command:
        parser = CommandParser(f"{PROGRAM} {command}", t(f"cli.command.{command}"))
    else:
        listing = "\n".join(f"  {name:<12}{t(f'cli.command.{name}')}" for name in COMMANDS)
        parser = CommandParser(PROGRAM, t("cli.description"), f"{t('cli.commands')}:\n{listing}\n\n{t('cli.more')}")
    _module(command).configure(parser)
    return parser


def _module(command: str | None) -> ModuleType:
    return import_module(f"tiling_tui.cli.commands.{command or 'app'}")


def _run_guarded(command: str | None, arguments: list[str]) -> int:
    try:
        if command is None and arguments and (meant := _command_meant(arguments[0])):
            raise UsageError(t("cli.misspelt_command", name=arguments[0], command=meant))
        args = parser_for(command).parse_intermixed_args(arguments)
        use_rule_folders(args.rules or ())
        if command and command != "rules":
            print_aside(broken_rule_findings())
        return int(_module(command).run(args))
    except UsageError as error:
        facts = {"problem": str(error), "program": f"{PROGRAM} {command or ''}".strip()}
        report = Report("error", (finding("usage-error", facts),))
    except Exception as error:
        if isinstance(error, Cancelled) or getattr(error, "errno", None) in _OUTPUT_IS_GONE:
            raise
        report = internal_fault(error)
    if command == "solve":
        return print_json(replace(report, fields={"solve_time_ms": 0}), one_line="--batch" in arguments)
    if "--json" in arguments:
        return print_json(report)
    print_aside(report.findings)
    return report.exit_status


def _split_off_command(arguments: list[str]) -> tuple[str | None, list[str]]:
    """Shared options may stand before the command as well as after it."""
    position = 0
    while position < len(arguments) and arguments[position].startswith("--"):
        position += 2 if arguments[position] in _OPTIONS_WITH_A_VALUE else 1
    if position < len(arguments) and arguments[position] in COMMANDS:
        return arguments[position], arguments[:position] + arguments[position + 1 :]
    return None, arguments


def _command_meant(word: str) -> str | None:
    from tiling_tui.core.spelling import closest

    return None if word.startswith("-") or os.path.lexists(word) else closest(word, COMMANDS)


def _chosen_language(arguments: list[str]) -> str:
    """Read ahead of argparse, whose help is worded while it is being built."""
    words = [part for argument in arguments for part in argument.split("=", 1)]
    chosen = [words[i + 1] for i in range(len(words) - 1) if words[i] == "--lang" and words[i + 1] in LANGUAGES]
    return chosen[-1] if chosen else locale_language()


def _use_utf8() -> None:
    """Terminals are UTF-8 even where the locale says C or GBK, and JSON always is."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
