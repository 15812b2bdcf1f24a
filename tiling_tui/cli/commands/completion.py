"""`tiling-tui completion`"""

import argparse

from tiling_tui.cli.completion import SCRIPTS, commands
from tiling_tui.core.catalogue import t


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=list(SCRIPTS), help=t("probe.option.shell"))


def run(args: argparse.Namespace) -> int:
    print(SCRIPTS[args.shell](commands()))
    return 0
