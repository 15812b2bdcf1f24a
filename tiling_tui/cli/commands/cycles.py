"""`tiling-tui cycles`: the cycles of one PTO instruction."""

import argparse

from tiling_tui.cli.arguments import add_json_option
from tiling_tui.cli.streams import print_aside, print_json, print_text
from tiling_tui.core.catalogue import t
from tiling_tui.cycles.calibrations import APRIL, CALIBRATIONS
from tiling_tui.cycles.instructions import INSTRUCTIONS, route_text, signature_text
from tiling_tui.jobs.cycles import cycles
from tiling_tui.render.documents import json_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("instruction", metavar="INSTRUCTION", nargs="?", help=t("cycles.option.instruction"))
    parser.add_argument("dtypes", metavar="DTYPE", nargs="*", default=[], help=t("cycles.option.dtypes"))
    parser.add_argument("-r", "--rows", metavar="N", help=t("cycles.option.rows"))
    parser.add_argument("-c", "--cols", metavar="N", help=t("cycles.option.cols"))
    for side in "mkn":
        parser.add_argument(f"-{side}", f"--{side}", metavar="N", help=t("cycles.option.side", side=side))
    parser.add_argument("--calibration", choices=CALIBRATIONS, default=APRIL.name, help=t("cycles.option.calibration"))
    parser.add_argument("--variant", metavar="NAME", help=t("cycles.option.variant"))
    parser.add_argument("--from", dest="source", metavar="MEMORY", help=t("cycles.option.source"))
    parser.add_argument("--to", dest="destination", metavar="MEMORY", help=t("cycles.option.destination"))
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.instruction is None:
        _print_instructions(as_json=args.json)
        return 0
    report = cycles(
        args.instruction,
        args.dtypes,
        {size: getattr(args, size) for size in ("rows", "cols", "m", "k", "n")},
        calibration=args.calibration,
        variant=args.variant,
        source=args.source,
        destination=args.destination,
    )
    if args.json:
        return print_json(report)
    if report.status == "ok":
        print_text(report.fields["line"])
    print_aside(report.findings)
    return report.exit_status


def _print_instructions(*, as_json: bool) -> None:
    listing = {
        name: {
            "dtypes": [signature_text(signature) for signature in instruction.signatures],
            "variants": list(instruction.variants),
            "routes": [route_text(route) for route in instruction.routes],
        }
        for name, instruction in INSTRUCTIONS.items()
    }
    if as_json:
        print(json_text({"status": "ok", "instructions": listing}))
        return
    rows = (
        f"{name:<10}{'; '.join(' '.join(part) for part in takes.values() if part)}" for name, takes in listing.items()
    )
    print_text("\n".join(rows))
