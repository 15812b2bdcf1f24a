"""Reads what npu-smi prints. Column widths change between drivers, so nothing here counts characters."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tiling_tui.chips.table import all_chips, find_chip
from tiling_tui.probe.machine import settings

PCI_FAMILIES = {
    "0xd100": "Ascend310", "0xd105": "Ascend310B", "0xd500": "Ascend310P", "0xd801": "Ascend910",
    "0xd802": "Ascend910B", "0xd803": "Ascend910_93", "0xd806": "Ascend950",
}  # fmt: skip

# Names that several chips share. `910` is A3, while `910B` is a chip of the first generation.
_FAMILY_ONLY = {
    "910": "Ascend910_93", "950": "Ascend950", "950PR": "Ascend950", "950DT": "Ascend950",
    "310P": "Ascend310P", "310B": "Ascend310B",
}  # fmt: skip

_RENAMED = {"A2G": "910B", "I2": "310P"}
"""One build of the driver prints these instead."""


class Identity(NamedTuple):
    soc: str | None = None
    family: str | None = None
    virtual_cores: int | None = None
    """The AI cores of a vNPU."""


def identify(chip_name: str, npu_name: str | None = None) -> Identity:
    """`npu_name` is the model number that the board query adds on A3 and 950."""
    name = re.sub(r"(?i)^(ascend|alan)\s*", "", chip_name.strip())
    virtual_cores = None
    if template := re.search(r"vir([0-9]{1,3})", name):
        name, virtual_cores = name[: template.start()].rstrip("_ "), int(template[1]) or None
    for alias, real in _RENAMED.items():
        if name.startswith(alias):
            name = real + name.removeprefix(alias)
    family = _FAMILY_ONLY.get(name.upper())
    if family and npu_name and re.fullmatch(r"[0-9]{2}[0-9A-Za-z]{2,4}", npu_name):
        name = f"{name}_{npu_name}"
    elif family:
        return Identity(None, family, virtual_cores)
    if chip := find_chip(name):
        return Identity(chip.soc, chip.family, virtual_cores)
    is_a_model = re.fullmatch(r"[0-9]{3}[0-9A-Za-z_-]{0,20}", name)
    return Identity(f"Ascend{name}" if is_a_model else None, family, virtual_cores)


def product_line(family: str) -> str:
    """What people call a family. The family `Ascend910B` is Atlas A2, and not the chip of that name."""
    return next((chip.product_line for chip in all_chips() if chip.family == family and chip.product_line), family)


MOST_DEVICES = 128

_LONGEST_LINE = 400
_MOST_LINES = 10_000
_NUMBER = re.compile(r"[0-9]{1,9}")
_MEMORY = re.compile(r"[0-9] */ *([0-9]{1,9})\b")
_BUS = re.compile(r"[0-9A-Fa-f]{4}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.[0-9]")
_NAME = re.compile(r".*[A-Za-z].*|[0-9]{3}")
_MAP_HEADING = re.compile(r"NPU ID|Slot ID|Chip Logic ID|Chip Phy-ID|Chip ID")


class Device(NamedTuple):
    """One compute chip. An A3 card or a 310P Duo card has two."""

    id: int
    """The logical id, which ASCEND_RT_VISIBLE_DEVICES uses."""
    card: int
    """npu-smi's `-i`."""
    chip: int = 0
    """npu-smi's `-c`."""
    name: str | None = None
    soc: str | None = None
    family: str | None = None
    virtual_cores: int | None = None
    memory_mb: int | None = None
    health: str | None = None
    bus_id: str | None = None
    visible: bool = True


def read_devices(output: str) -> list[Device]:
    """From `info`, `info -m` or `info -l`, whichever the text holds."""
    lines = _lines(output)
    return (list(_info_table(lines)) or list(_map_table(lines)) or list(_card_list(lines)))[:MOST_DEVICES]


def read_driver_version(output: str) -> str | None:
    found = re.search(r"(?m)(?:^\W{0,8}npu-smi .{0,120}Version|Software Version)[ \t]*: *([0-9][\w.-]{0,40})", output)
    return found[1] if found else None


def read_board(output: str) -> dict[str, str]:
    """The lines of `info -t board`, by lower-case name. Empty when the text has none."""
    board = settings("\n".join(_lines(output)), ":")
    return board if board.keys() & {"chip name", "pci device id"} else {}


def board_device(board: dict[str, str]) -> Device:
    """The device that a board query describes, when nothing else lists it."""
    card, chip = _number(board.get("npu id", "")), _number(board.get("chip id", ""))
    bus = _BUS.search(board.get("pcie bus info", ""))
    return with_board(Device(0, card or 0, chip or 0, bus_id=bus[0] if bus else None), board)


def with_board(device: Device, board: dict[str, str]) -> Device:
    identity = identify(board.get("chip name", ""), board.get("npu name"))
    return device._replace(
        name=device.name or board.get("chip name"),
        soc=identity.soc or device.soc,
        family=identity.family or PCI_FAMILIES.get(board.get("pci device id", "").lower()) or device.family,
        virtual_cores=device.virtual_cores or identity.virtual_cores,
    )


def _info_table(lines: list[str]) -> Iterator[Device]:
    rows = _table_rows(lines)
    has_device_column = any(row[0].split() == ["Chip", "Device"] for row in rows)
    starts = [(index, heading) for index, row in enumerate(rows) if (heading := _first_row(row))]
    for position, (index, (card, name, health)) in enumerate(starts):
        # A paste may be cut off, or have lost a line.
        second = rows[index + 1] if index + 1 < len(rows) and not _first_row(rows[index + 1]) else [""]
        ids = [int(number) for number in _NUMBER.findall(second[0])]
        totals = [int(total) for total in _MEMORY.findall(" ".join(second)) if int(total)]
        bus = _BUS.search(" ".join(second))
        logical_id = ids[1] if has_device_column and len(ids) > 1 else position
        device = _named_device(logical_id, card, ids[0] if ids else 0, name)
        yield device._replace(memory_mb=totals[-1] if totals else None, health=health, bus_id=bus[0] if bus else None)


def _table_rows(lines: list[str]) -> list[list[str]]:
    """The cells of the first device table. Process rows also begin with digits, so they are cut off."""
    rows: list[list[str]] = []
    for line in lines:
        if rows and ("process id" in line.lower() or "Version:" in line):
            break
        cells = [cell.strip() for cell in line.partition("|")[2].rstrip("| ").split("|")]
        if not line.endswith("|"):
            cells[-1] = ""  # The row was cut short, perhaps inside a number.
        if len(cells) >= 3:
            rows.append(cells)
    return rows


def _first_row(cells: list[str]) -> tuple[int, str, str] | None:
    """The card, name and health that open a device's two rows. On 950 the card and the name have a cell each."""
    if _NUMBER.fullmatch(cells[0]):
        card, name, health = cells[:3]
    else:
        (card, _, name), health = cells[0].partition(" "), cells[1]
    name = name.strip()
    if _NUMBER.fullmatch(card) and _NAME.fullmatch(name) and name != "NA" and re.fullmatch(r"[A-Za-z /-]+", health):
        return int(card), name, health
    return None


def _map_table(lines: list[str]) -> Iterator[Device]:
    headings: list[str] = []
    count = 0
    for line in lines:
        if "NPU ID" in line and "Chip Name" in line:
            headings = _MAP_HEADING.findall(line)
            continue
        *cells, name = line.split(None, len(headings)) or [""]
        if not headings or len(cells) < len(headings) or name.lower() == "mcu":
            continue
        row = {heading: _number(cell) for heading, cell in zip(headings, cells, strict=True)}
        card, chip, logical_id = row.get("NPU ID"), row.get("Chip ID"), row.get("Chip Logic ID")
        if card is not None and chip is not None:
            yield _named_device(count if logical_id is None else logical_id, card, chip, name)
            count += 1


def _card_list(lines: list[str]) -> Iterator[Device]:
    if not any(line.startswith(("Total Count", "Card Count")) for line in lines):
        return
    card, count = None, 0
    for line in lines:
        key, _, value = (part.strip() for part in line.partition(":"))
        if key == "NPU ID":
            card = _number(value)
        elif key == "Chip Count" and card is not None:
            for chip in range(min(_number(value) or 1, 8)):
                yield Device(count, card, chip)
                count += 1


def _named_device(logical_id: int, card: int, chip: int, name: str) -> Device:
    identity = identify(name)
    return Device(logical_id, card, chip, name, identity.soc, identity.family, identity.virtual_cores)


def _lines(output: str) -> list[str]:
    plain = re.sub(r"\x1b\[[0-9;]{0,20}[A-Za-z]", "", output).replace("\xa0", " ").replace("\t", " ")
    return [line[:_LONGEST_LINE].strip() for line in plain.splitlines()[:_MOST_LINES]]


def _number(cell: str) -> int | None:
    return int(cell) if _NUMBER.fullmatch(cell) else None
