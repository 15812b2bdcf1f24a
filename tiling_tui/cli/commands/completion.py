"""`tiling-tui completion`: shell scripts, which shtab writes from the argument parsers."""

import argparse

import shtab

from tiling_tui.chips.table import all_chips
from tiling_tui.cli.main import COMMANDS, parser_for
from tiling_tui.core.catalogue import t
from tiling_tui.core.rulebook import rule_book

_PATH_METAVARS = ("FILE", "PATH", "DIR", "OUT", "LOG", "PROFILE")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help=t("probe.option.shell"))


def run(args: argparse.Namespace) -> int:
    program = argparse.ArgumentParser("tiling-tui", add_help=False)
    for action in _with_values(None)._actions:
        if action.option_strings:
            program._add_action(action)
    commands = program.add_subparsers()
    for name in COMMANDS:
        commands.add_parser(name, parents=[_with_values(name)], add_help=False, help=t(f"cli.command.{name}"))
    print(shtab.complete(program, args.shell))
    return 0


def _with_values(command: str | None) -> argparse.ArgumentParser:
    parser = parser_for(command)
    for action in parser._actions:
        if action.dest == "soc":
            action.choices = ["auto", *(chip.soc for chip in all_chips())]
        elif command == "explain" and not action.option_strings:
            action.choices = sorted(rule_book().causes())
        elif action.nargs != 0 and str(action.metavar or action.dest).upper().startswith(_PATH_METAVARS):
            vars(action)["complete"] = shtab.FILE
    return parser
