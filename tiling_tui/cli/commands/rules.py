"""`tiling-tui rules`: checks a team's rule files and runs their examples."""

import argparse
from pathlib import Path

from tiling_tui.cli.arguments import add_json_option
from tiling_tui.cli.streams import print_json, print_text
from tiling_tui.core.catalogue import t
from tiling_tui.core.rulebook import named_rule_folders, use_rule_folders
from tiling_tui.jobs.check_rules import check_rules, team_folder
from tiling_tui.render.plain_text import findings_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", type=Path, nargs="*", default=[], help=t("rules.option.folders"))
    parser.add_argument("--built-in", action="store_true", help=t("rules.option.built_in"))
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    use_rule_folders([*named_rule_folders(), *args.folders])
    report = check_rules(built_in=args.built_in)
    if args.json:
        return print_json(report)
    counts = report.fields
    if counts["rules"] or report.findings:
        summary = t("rules.summary", rules=len(counts["rules"]), passed=counts["passed"], failed=counts["failed"])
    else:
        summary = t("rules.none", folder=str(team_folder()))
    replaced = t("rules.replaces", causes=counts["replaced"]) if counts["replaced"] else ""
    print_text(findings_text(report.findings), replaced, summary)
    return report.exit_status
