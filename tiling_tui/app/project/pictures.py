"""The parts of a project's result, each drawn for a given width."""

import math
from collections.abc import Iterator, Mapping, Sequence

from tiling_tui.app.parts.words import ACCENT, BAD, GOOD, MUTED, WARN, Line, joined, padded, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.app.solve.result import core_lines
from tiling_tui.cann.project.cases import Case
from tiling_tui.cann.project.detail import OperatorDetail, Tried
from tiling_tui.chips.dtypes import BITS
from tiling_tui.core.findings import Finding
from tiling_tui.core.text import text
from tiling_tui.operators.interface import Allocation, MemoryUse
from tiling_tui.render.memory_map import memory_map

MARKS = {
    "error": ("✗", BAD),
    "unknown": ("?", WARN),
    "warning": ("!", WARN),
    "ok": ("•", GOOD),
    "refused": ("-", MUTED),
}
"""Where cases share a cell, the first of these shows."""
LANE_WIDTH = 20
LINES_AROUND = 4
QUOTED_PLACES = 4
_TICKS = {0: "1", 5: "32", 10: "1Ki", 15: "32Ki", 20: "1Mi", 25: "32Mi", 30: "1Gi", 35: "32Gi"}


def case_words(case: Case) -> str:
    tensors = [f"{name} {dtype} {list(shape)}" for name, (shape, dtype) in case.tensors.items()]
    return "  ".join(
        [case.soc, *tensors, *(f"{name}={value}" for name, value in {**case.attrs, **case.values}.items())]
    )


def size_map(tried: Sequence[Tried], width: int) -> Iterator[Line]:
    """A row for each chip and dtype, with the sizes along a logarithmic axis."""
    if not tried:
        return
    cells = max(width - LANE_WIDTH - 1, 8)
    span = max(math.log2(max(max(one.case.size for one in tried), 2)), 1)

    def cell(size: int) -> int:
        return round(math.log2(max(size, 1)) / span * (cells - 1))

    lanes: dict[str, dict[str, dict[int, list[str]]]] = {}
    for one in tried:
        lane = lanes.setdefault(one.case.soc, {}).setdefault(one.dtypes, {})
        lane.setdefault(cell(one.case.size), []).append(one.verdict)
    for soc, rows in lanes.items():
        yield styled(soc, "bold")
        for dtypes, verdicts in rows.items():
            label = styled(f" {dtypes}").truncate(LANE_WIDTH - 1, ellipsis=True)
            marks = (next((MARKS[v] for v in MARKS if v in verdicts.get(at, ())), (" ", "")) for at in range(cells))
            yield joined(padded(label, LANE_WIDTH), *(styled(*mark) for mark in marks))
    axis = ""
    for power, label_text in _TICKS.items():
        if power <= span and len(axis) <= cell(2**power) <= cells - len(label_text):
            axis = f"{axis:<{cell(2**power)}}{label_text} "
    yield styled(joined(padded(joined(" ", text("project_screen.size")), LANE_WIDTH), axis.rstrip()), MUTED)
    shown = [verdict for verdict in MARKS if any(one.verdict == verdict for one in tried)]
    yield ""
    yield joined(*(joined(styled(*MARKS[v]), " ", text(f"project_screen.mark.{v}"), "   ") for v in shown))


def source_lines(found: Finding, sources: Mapping[str, str], width: int) -> Iterator[Line]:
    """The faulting line among its neighbours, then each line that made its figures."""
    values = {(value["file"], value["line"]): value["value"] for value in found.facts.get("values", ())}
    places = [(file, line) for file, line, _ in found.evidence if line and file in sources]
    for index, (file, blamed) in enumerate(places[:QUOTED_PLACES]):
        lines, around = sources[file].split("\n"), 1 if index else LINES_AROUND
        value = f"  = {values[file, blamed]}" if (file, blamed) in values else ""
        yield joined(styled(f"{file}:{blamed}", ACCENT), styled(value, "bold"))
        for number in range(max(blamed - around, 1), min(blamed + around, len(lines)) + 1):
            line = styled(f"{'>' if number == blamed else ' '}{number:>4} {HANG}{lines[number - 1][:400].rstrip()}")
            is_blamed = number == blamed
            yield (
                styled(line, "bold" if index else f"bold {BAD}")
                if is_blamed
                else styled(line.truncate(width, ellipsis=True), MUTED)
            )
        yield ""


def ub_lines(operator: OperatorDetail, width: int) -> Iterator[Line]:
    buffers = tuple(Allocation(one.name, one.size, one.copies) for one in operator.layout if one.memory == "UB")
    yield from (
        memory_map(MemoryUse("UB", operator.ub_size, buffers), width)
        if buffers
        else [text("project_screen.no_buffers")]
    )


def share_lines(operator: OperatorDetail, width: int) -> Iterator[Line]:
    """What each core writes of the first output."""
    tensors = operator.case.tensors if operator.case else {}
    name = next((share.tensor for share in operator.shares if share.tensor in tensors or not tensors), None)
    if name is None:
        yield text("project_screen.no_shares")
        return
    bits = BITS.get(tensors[name].dtype, 8) if tensors else 8
    written = {share.core: share.written * 8 // bits for share in operator.shares if share.tensor == name}
    cores = max(max(written) + 1, operator.launch.block_dim if operator.launch else 0)
    yield styled(text("project_screen.writes" if tensors else "project_screen.writes_bytes", tensor=name), MUTED)
    yield from core_lines([written.get(core, 0) for core in range(min(cores, 256))], width)


def diff_lines(diff: str, width: int) -> Iterator[Line]:
    """A changed line wraps, and its neighbours are cut, so that the change stays in view."""
    for line in diff.splitlines():
        if line.startswith("+++ "):
            yield styled(line[4:].removeprefix("b/"), ACCENT)
        elif line.startswith("@@"):
            yield styled(line, MUTED)
        elif line.startswith(" "):
            yield styled(f" {line}", MUTED).truncate(width, ellipsis=True)
        elif line[:1] in ("+", "-") and not line.startswith("--- "):
            yield styled(f"{line[0]} {HANG}{line[1:]}", GOOD if line[0] == "+" else BAD)
