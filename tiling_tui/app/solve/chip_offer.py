"""A file that names no chip is solved for the default one, as on the command line. The app knows a better one."""

from dataclasses import replace

from tiling_tui.base.chips import Chip, chip_fields
from tiling_tui.base.findings import Finding, Fix, Report
from tiling_tui.base.text import text


def with_chip_offered(report: Report, chip: Chip | None) -> Report:
    def offered(finding: Finding) -> Finding:
        if chip is None or finding.cause != "chip-assumed" or finding.facts.get("chip") == chip.soc:
            return finding
        patch = report.detail.reading.user_patch(chip_fields(chip))
        return replace(finding, fixes=(Fix(text("solving.use_chip", soc=chip.soc), patch, "safe"), *finding.fixes))

    return replace(report, findings=tuple(map(offered, report.findings)))
