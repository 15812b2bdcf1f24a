"""Everything that was seen of one host, before any conclusion is drawn from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tiling_tui.core.findings import Finding
from tiling_tui.probe.binaries import Executable
from tiling_tui.probe.chip_file import ChipFigures
from tiling_tui.probe.devices import Nodes
from tiling_tui.probe.install import Cann, Driver
from tiling_tui.probe.npu_smi import SmiListing
from tiling_tui.probe.npu_smi_output import Device
from tiling_tui.probe.runtime import RuntimeAnswer
from tiling_tui.probe.system import Resources, System


@dataclass(frozen=True)
class StatedChip:
    """A chip that a loaded file or the user states outright."""

    figures: ChipFigures
    soc_source: str | None
    """None when the figures came with no name, so that `figures.chip` is only the nearest one."""
    device: Device | None = None
    """The device that a saved probe described."""


@dataclass(frozen=True)
class Survey:
    """A part is None when it is absent, was not asked for, or did not answer."""

    loaded_from: str | None = None
    environ: Mapping[str, str] = field(default_factory=dict)
    system: System | None = None
    resources: Resources | None = None
    cpu: str | None = None
    cann: Cann | None = None
    driver: Driver | None = None
    nodes: Nodes | None = None
    npu_smi: SmiListing | None = None
    runtime: RuntimeAnswer | None = None
    binary: Executable | None = None
    stated: StatedChip | None = None
    unanswered: tuple[str, ...] = ()
    """The parts that hung or failed."""
    findings: tuple[Finding, ...] = ()

    @property
    def devices(self) -> tuple[Device, ...]:
        return self.npu_smi.devices if self.npu_smi else ()

    @property
    def driver_version(self) -> str | None:
        """A container often lacks the driver's version file, but npu-smi prints the version too."""
        installed = self.driver.version if self.driver else None
        return installed or (self.npu_smi.driver_version if self.npu_smi else None)

    @property
    def shows_an_npu(self) -> bool:
        in_kernel = self.nodes and (self.nodes.paths or self.nodes.pci_families)
        return bool(self.devices or in_kernel or (self.runtime and self.runtime.soc))
