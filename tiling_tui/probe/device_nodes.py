"""What the kernel shows of the NPUs: their device nodes and their PCI ids."""

import os
from typing import NamedTuple

from tiling_tui.probe.machine import Machine, matching, read_text
from tiling_tui.probe.soc_names import PCI_FAMILIES

_HUAWEI = "0x19e5"
_NODES = ("davinci[0-9]*", "vdavinci[0-9]*", "davinci_manager", "hisi_hdc", "devmm_svm")


class Nodes(NamedTuple):
    paths: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()
    """Those that this user may not open."""
    group: str | None = None
    """The group that owns the first denied node."""
    pci_families: tuple[str, ...] = ()
    """One for each NPU on the PCI bus."""


def read_nodes(machine: Machine) -> Nodes:
    nodes = [node for pattern in _NODES for node in matching(machine.path("/dev"), pattern)]
    # The nodes are never opened: that could take a device from another container.
    denied = [node for node in nodes if not os.access(node, os.R_OK | os.W_OK)]
    try:
        group = denied[0].group() if denied else None
    except (KeyError, OSError):
        group = None
    return Nodes(
        paths=tuple(f"/dev/{node.name}" for node in nodes),
        denied=tuple(f"/dev/{node.name}" for node in denied),
        group=group,
        pci_families=_pci_families(machine),
    )


def _pci_families(machine: Machine) -> tuple[str, ...]:
    device_ids = (
        read_text(device / "device").strip().lower()
        for device in matching(machine.path("/sys/bus/pci/devices"), "*")
        if read_text(device / "vendor").strip().lower() == _HUAWEI
    )
    return tuple(PCI_FAMILIES[device_id] for device_id in device_ids if device_id in PCI_FAMILIES)
