"""The chip that `--soc` names."""

import argparse
import os

from tiling_tui.chips.table import Chip, named_chip
from tiling_tui.cli.streams import Unusable, read_source
from tiling_tui.core.rulebook import finding
from tiling_tui.inputs.chips import unknown_chip


def chosen_chip(args: argparse.Namespace) -> Chip | None:
    if args.soc is None:
        return None
    if args.soc.strip().lower() == "auto":
        return _probed_chip()
    if chip := named_chip(args.soc):
        return chip
    if os.path.isfile(args.soc):
        return _saved_chip(args.soc)
    raise Unusable(unknown_chip(args.soc))


def _saved_chip(path: str) -> Chip:
    """From a saved probe, npu-smi's output or a chip file."""
    from tiling_tui.jobs.probe import probe

    report = probe(read_source(path))
    chip: Chip | None = report.detail and report.detail.chip
    if chip:
        return chip
    raise Unusable(unknown_chip(path), *report.findings)


def _probed_chip() -> Chip:
    from tiling_tui.jobs.probe import probed_chip  # The probe is slow to import.

    if chip := probed_chip():
        return chip
    raise Unusable(finding("soc-unknown", {"field": "soc", "value": "auto"}, variant="not-probed"))
