"""What the kernel shows of the NPUs, which of them a program would see, and which one the probe describes."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from tiling_tui.probe.machine import HostMachine, matching, read_text
from tiling_tui.probe.npu_smi_output import PCI_FAMILIES, Device

VISIBLE_DEVICES = "ASCEND_RT_VISIBLE_DEVICES"


def visible_ids(setting: str, present: Sequence[int]) -> tuple[list[int], str | None]:
    """The ids that the runtime takes from the variable, and the entry at which it stops reading, if any.

    An unknown id or a stray character ends the list. An id that repeats or descends voids all of it.
    """
    ids: list[int] = []
    for entry in setting.removesuffix(",").split(","):
        digits = re.match(r"[0-9]{1,9}(?![0-9])", entry)
        if not digits or int(digits[0]) not in present:
            return ids, entry
        if ids and int(digits[0]) <= ids[-1]:
            return [], entry
        ids.append(int(digits[0]))
        if rest := entry[digits.end() :]:
            return ids, rest
    return ids, None


def with_visibility(devices: Sequence[Device], setting: str | None) -> tuple[Device, ...]:
    """npu-smi ignores the variable, so it lists the hidden devices too."""
    if setting is None:
        return tuple(devices)
    ids, _ = visible_ids(setting, [device.id for device in devices])
    return tuple(device._replace(visible=device.id in ids) for device in devices)


def chosen_device(devices: Sequence[Device], wanted: int | None) -> Device | None:
    """By default the first visible one, which a program calls device 0."""
    if wanted is not None:
        return next((device for device in devices if device.id == wanted), None)
    return min(devices, key=lambda device: not device.visible, default=None)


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


def read_nodes(machine: HostMachine) -> Nodes:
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


def _pci_families(machine: HostMachine) -> tuple[str, ...]:
    device_ids = (
        read_text(device / "device").strip().lower()
        for device in matching(machine.path("/sys/bus/pci/devices"), "*")
        if read_text(device / "vendor").strip().lower() == _HUAWEI
    )
    return tuple(PCI_FAMILIES[device_id] for device_id in device_ids if device_id in PCI_FAMILIES)
