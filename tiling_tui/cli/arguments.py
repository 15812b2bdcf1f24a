"""argparse, in the user's language, with the options that commands share."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from tiling_tui.wording.catalogue import LANGUAGES, t


class UsageError(Exception):
    """The command line cannot be used. Commands raise it too, with a sentence from the catalogue."""


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def add_usage(self, usage: str | None, actions: Iterable[Any], groups: Iterable[Any], prefix: Any = None) -> None:
        super().add_usage(usage, actions, groups, t("cli.usage") + " " if prefix is None else prefix)


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str | None = None) -> None:
        super().__init__(
            prog, description=description, epilog=epilog, formatter_class=_Formatter, add_help=False, allow_abbrev=False
        )
        self._positionals.title, self._optionals.title = t("cli.arguments"), t("cli.options")
        self.add_argument("-h", "--help", action="help", help=t("cli.option.help"))
        self.add_argument("--lang", choices=LANGUAGES, help=t("cli.option.lang"))
        self.add_argument("--rules", metavar="DIR", type=Path, action="append", help=t("cli.option.rules"))

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def add_soc_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--soc", metavar="NAME", help=t("cli.option.soc"))


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help=t("cli.option.json"))


def add_solver_bin_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--solver-bin", metavar="PATH", help=t("cli.option.solver_bin"))
