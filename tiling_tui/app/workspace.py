"""What the screens share while the app runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tiling_tui.chips.table import Chip, chip_fields
from tiling_tui.core.findings import Fix, Report
from tiling_tui.core.text import Text, text

if TYPE_CHECKING:  # The probe is slow to import.
    from tiling_tui.jobs.probe import Probed


@dataclass
class Workspace:
    forced_chip: Chip | None = None
    """From `--soc`. It overrides a document's own chip."""
    solver_bin: str | None = None
    probe: "Report[Probed] | None" = None
    """The latest probe, of this host or loaded from another."""
    picked_chip: Chip | None = None
    document: Mapping[str, Any] | None = None
    """The problem that is open."""
    tiling: Mapping[str, Any] | None = None
    """The result fields last found for it."""
    fixes_tried: list[Fix] = field(default_factory=list)

    @property
    def probed_chip(self) -> Chip | None:
        return self.probe.detail.chip if self.probe and self.probe.detail else None

    @property
    def chip(self) -> Chip | None:
        """The chip that new work starts from."""
        return self.forced_chip or self.picked_chip or self.probed_chip

    def chip_for(self, document: Mapping[str, Any]) -> Chip | None:
        """What a job gets as `chip`. A document made from a probed vNPU is then not warned of its few cores."""
        chip = self.chip
        return self.forced_chip or (chip if chip and chip_fields(chip).items() <= document.items() else None)

    def chip_label(self) -> Text | str:
        if chip := self.forced_chip or self.picked_chip:
            return chip.soc
        if chip := self.probed_chip:
            return text("app.chip.probed", soc=chip.soc)
        return text("app.chip.none") if self.probe else ""
