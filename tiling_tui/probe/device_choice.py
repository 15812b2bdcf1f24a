"""Which devices a program would see, and which one the probe describes."""

import re
from collections.abc import Sequence

from tiling_tui.probe.npu_smi_output import Device

VISIBLE_DEVICES = "ASCEND_RT_VISIBLE_DEVICES"


def visible_ids(setting: str, present: Sequence[int]) -> tuple[list[int], str | None]:
    """The ids that the runtime takes from the variable, and the entry at which it stops reading, if any."""
    ids: list[int] = []
    for entry in setting.removesuffix(",").split(","):
        if not re.fullmatch(r"[0-9]{1,9}", entry) or int(entry) not in present or (ids and int(entry) <= ids[-1]):
            return ids, entry
        ids.append(int(entry))
    return ids, None


def with_visibility(devices: Sequence[Device], setting: str | None) -> tuple[Device, ...]:
    """npu-smi ignores the variable, so it lists the hidden devices too."""
    if not setting:
        return tuple(devices)
    ids, _ = visible_ids(setting, [device.id for device in devices])
    return tuple(device._replace(visible=device.id in ids) for device in devices)


def chosen_device(devices: Sequence[Device], wanted: int | None) -> Device | None:
    """By default the first visible one, which a program calls device 0."""
    if wanted is not None:
        return next((device for device in devices if device.id == wanted), None)
    return min(devices, key=lambda device: not device.visible, default=None)
