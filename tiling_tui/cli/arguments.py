"""argparse, in the user's language, with the options that commands share."""

import argparse
import re
import sys
from pathlib import Path
from typing import NoReturn

from tiling_tui.core.catalogue import LANGUAGES, t
from tiling_tui.render.columns import DEFAULT_COLUMNS, terminal_columns, wrapped

_COMPLAINTS = {
    "missing": r"the following arguments are required: (?P<names>.*)",
    "unknown": r"unrecognized arguments: (?P<names>.*)",
    "no_value": r"argument (?P<name>\S+): expected one argument",
    "choice": r"argument (?P<name>\S+): invalid choice: (?P<value>.*) \(choose from (?P<choices>.*)\)",
    "value": r"argument (?P<name>\S+): invalid \w+ value: (?P<value>.*)",
}
"""argparse words these in English only."""


class UsageError(Exception):
    """The command line cannot be used. Commands raise it too, with a sentence from the catalogue."""


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # Without a width argparse imports shutil, and three compression libraries with it, on every run.
        super().__init__(prog, width=(terminal_columns(sys.stdout) or DEFAULT_COLUMNS) - 2)

    def _split_lines(self, text: str, width: int) -> list[str]:
        return wrapped(text, width).split("\n")  # argparse counts a Chinese character as one column.


class CommandParser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str | None = None) -> None:
        super().__init__(
            prog, description=description, epilog=epilog, formatter_class=_Formatter, add_help=False, allow_abbrev=False
        )
        self._positionals.title, self._optionals.title = t("cli.arguments"), t("cli.options")
        self.add_argument("-h", "--help", action="help", help=t("cli.option.help"))
        self.add_argument("--lang", choices=LANGUAGES, help=t("cli.option.lang"))
        self.add_argument("--rules", metavar="DIR", type=Path, action="append", help=t("cli.option.rules"))

    def format_help(self) -> str:
        return t("cli.usage") + super().format_help().removeprefix("usage:")

    def error(self, message: str) -> NoReturn:
        for name, pattern in _COMPLAINTS.items():
            if found := re.fullmatch(pattern, message, re.DOTALL):
                raise UsageError(t(f"cli.complaint.{name}", **found.groupdict()))
        raise UsageError(message)


def add_soc_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--soc", metavar="NAME", help=t("cli.option.soc"))


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help=t("cli.option.json"))


def add_solver_bin_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--solver-bin", metavar="PATH", help=t("cli.option.solver_bin"))
