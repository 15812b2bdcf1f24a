"""A probe's report as text for a person. The app shows the same rows."""

from collections.abc import Iterator, Sequence

from tiling_tui.chips.table import Chip, all_chips
from tiling_tui.core.catalogue import size, t, word
from tiling_tui.core.findings import Report
from tiling_tui.jobs.probe import Probed
from tiling_tui.probe.chip_file import ChipFigures
from tiling_tui.probe.npu_smi_output import Device
from tiling_tui.probe.system import MEBIBYTE
from tiling_tui.render.columns import display_width
from tiling_tui.render.plain_text import findings_text, printable

TextRow = Sequence[str]


def probe_paragraphs(report: Report) -> Iterator[str]:
    probed: Probed = report.sure_detail
    if name := report.fields["loaded_from"]:
        yield t("probe.loaded_from", name=name)
    yield _aligned(
        [
            (t(f"probe.state.{check.state}"), t(f"probe.check.{check.name}"), word(check.summary))
            for check in probed.checks
        ]
    )
    if "binary" in report.fields:  # The question was about the program, so nothing may bury the answer.
        yield findings_text([finding for finding in report.findings if finding.severity != "note"])
        return
    if probed.devices:
        yield "\n".join(device_lines(probed.devices, probed.device))
    if probed.figures:
        yield figures_text(probed.figures)
    yield findings_text(report.findings)


def device_lines(devices: Sequence[Device], chosen: Device | None) -> list[str]:
    """A heading, and a line for each device."""
    heading = [*_heading("device", "card", "name", "memory", "health"), ""]
    return _aligned([heading, *(_device_row(device, chosen) for device in devices)]).split("\n")


def _device_row(device: Device, chosen: Device | None) -> TextRow:
    marks = [t("probe.column.chosen")] * (device == chosen) + [t("probe.column.hidden")] * (not device.visible)
    memory = size(device.memory_mb * MEBIBYTE) if device.memory_mb else "-"
    return [
        str(device.id),
        f"{device.card}/{device.chip}",
        device.name or "-",
        memory,
        device.health or "-",
        word(marks),
    ]


def figures_text(figures: ChipFigures) -> str:
    rows = [_heading("field", "value", "source")]
    for field, value in figures.chip.hardware._asdict().items():
        source = t(f"probe.source.{figures.sources[field]}")
        if field in ("L1_SIZE", "UB_SIZE") and figures.chip.reserved_bytes and figures.sources[field] != "pasted":
            source = t("probe.source.less_reserved", source=source, reserved=figures.chip.reserved_bytes)
        rows.append([field, str(value), source])
    path = t("probe.source.chip_file_path", path=figures.chip_file) if figures.chip_file else ""
    return f"{_aligned(rows)}\n{path}".rstrip()


def chip_row(chip: Chip) -> TextRow:
    hardware = chip.hardware
    cores = f"{hardware.aic_core_num}+{hardware.aiv_core_num}" if chip.has_split_cores else str(hardware.aic_core_num)
    return [chip.soc, cores, size(hardware.L2_SIZE), chip.product_line]


def chip_list_text() -> str:
    return _aligned([[*_heading("soc", "cores"), "L2", *_heading("product")], *map(chip_row, all_chips())])


def _aligned(rows: Sequence[TextRow]) -> str:
    rows = [[" ".join(printable(cell).split()) for cell in row] for row in rows]  # A cell may be users' text.
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(cell + " " * (width - display_width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    )


def _heading(*columns: str) -> TextRow:
    return [t(f"probe.column.{column}") for column in columns]
