"""One question to the model: its answer, or the reason why it has none, and where the answer is known to be wrong."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.cycles import lowering
from tiling_tui.cycles.calibrations import (
    APRIL,
    GIB_PER_SECOND,
    JULY,
    SIZED_BANDWIDTHS,
    CycleCalibration,
    is_uncalibrated,
    move_cycles,
)
from tiling_tui.cycles.instructions import INSTRUCTIONS, PTO_NAMES, Route, Signature, route_text, signature_text
from tiling_tui.cycles.lowering import BLOCK_BYTES, MAX_REPEATS, Tile, primitives_of, total_cycles
from tiling_tui.terms.arithmetic import ceil_div

CAPACITIES = {"UB": 196608, "L1": 524288, "L0A": 65536, "L0B": 65536, "L0C": 131072, "BT": 1024, "FB": 2048}
MAX_MATMUL_SIDE = 4095

_FRACTAL_ROWS = 16
_FRACTAL_BYTES = 512
_MATMUL_START_CYCLES = 6
_LONGEST_ROW_BYTES = 65536
_TWO_BYTE_ROUTES = (("L0C", "GM"), ("L1", "L0A"))
_BANDWIDTH_ONLY_ROUTES = (("L1", "GM"), ("L0C", "L1"), ("L1", "BT"), ("L1", "FB"))


class Query(NamedTuple):
    instruction: str
    dtypes: Signature
    shape: tuple[int, ...]
    """Rows and columns, or m, k and n."""
    calibration: CycleCalibration = APRIL
    variant: str | None = None
    route: Route | None = None

    @property
    def label(self) -> str:
        options = [route_text(self.route) if self.route else None, self.variant]
        name = ".".join(filter(None, [self.instruction, *options, signature_text(self.dtypes)]))
        return f"{name}_{'x'.join(map(str, self.shape))}"


class CycleCount(NamedTuple):
    cycles: int
    """Exactly what the upstream model gives."""
    corrected: int
    """With the work charged that the upstream model leaves out."""
    warnings: tuple[Finding, ...] = ()


def refusal(query: Query) -> Finding | None:
    """For a query whose instruction, variant and route exist."""
    instruction = INSTRUCTIONS[query.instruction]
    if query.dtypes not in instruction.signatures:
        variant = "conversion" if query.instruction == "TCVT" else "types"
        taken = [signature_text(signature) for signature in instruction.signatures]
        same_source = [name for name in taken if name.endswith(f"<-{PTO_NAMES.get(query.dtypes[-1])}")]
        return refused(variant, query.instruction, given=signature_text(query.dtypes), taken=same_source or taken)
    if min(query.shape) < 1:
        return refused("empty", query.instruction, shape="x".join(map(str, query.shape)))
    if query.variant == "SIZED" and (query.calibration != JULY or query.route not in SIZED_BANDWIDTHS):
        return refused("sized", query.instruction, taken=list(map(route_text, SIZED_BANDWIDTHS)))
    return None if query.instruction == "TMATMUL" else _shape_refusal(query)


def refused(variant: str, instruction: str, **facts: Any) -> Finding:
    return finding("cycles-refused", {"instruction": instruction, **facts}, variant=variant)


def answer(query: Query) -> CycleCount:
    """For a query that has no refusal."""
    if query.instruction == "TMATMUL":
        return _matmul(query)
    return _move(query, query.route) if query.route else _vector(query)


def _shape_refusal(query: Query) -> Finding | None:
    rows, cols = query.shape
    size = min(BYTES[dtype] for dtype in query.dtypes)
    if query.route == ("L1", "L0B"):
        if rows * size % BLOCK_BYTES or cols % _FRACTAL_ROWS:
            return refused("fractal", query.instruction, rows=rows, cols=cols, unit=BLOCK_BYTES // size)
    elif cols * size % BLOCK_BYTES:
        unit = BLOCK_BYTES // size
        facts = {"cols": cols, "size": size, "row_bytes": cols * size, "padded": ceil_div(cols, unit) * unit}
        return refused("row", query.instruction, **facts)
    return None


def _vector(query: Query) -> CycleCount:
    instruction = INSTRUCTIONS[query.instruction]
    assert instruction.lower
    tile = Tile(query.shape[0], query.shape[1], query.dtypes, query.calibration, query.variant)
    steps = instruction.lower(instruction.primitive, tile)
    cycles, corrected = (total_cycles(steps, query.calibration, with_missed=missed) for missed in (False, True))
    warnings = []
    if corrected > cycles:
        facts = {"cycles": cycles, "corrected": corrected, "repeats": tile.repeats, "limit": MAX_REPEATS}
        warnings.append(_inexact(_kind_of_miss(query, tile), query, **facts))
    if any(is_uncalibrated(query.calibration.primitives[name]) for name in primitives_of(steps)):
        warnings.append(
            finding("cycles-uncalibrated", {"instruction": query.instruction, "calibration": query.calibration.name})
        )
    warnings.extend(_overflows(query, {"UB": tile.rows * tile.row_bytes}))
    is_strided = instruction.lower is lowering.with_scalar and tile.rows > 1
    if tile.row_bytes > _LONGEST_ROW_BYTES or (is_strided and tile.row_bytes == _LONGEST_ROW_BYTES):
        warnings.append(_out_of_range("row", query, row_bytes=tile.row_bytes))
    return CycleCount(cycles, corrected, tuple(warnings))


def _kind_of_miss(query: Query, tile: Tile) -> str:
    lower = INSTRUCTIONS[query.instruction].lower
    if lower in (lowering.select, lowering.select_with_scalar):
        return "select"
    if query.instruction in ("TDIVS", "TRECIP") and tile.is_integer:
        return "scalar-loop"
    is_elementwise = lower in (lowering.unary, lowering.binary, lowering.with_scalar)
    return "repeats" if is_elementwise and tile.repeats > MAX_REPEATS else "counted"


def _matmul(query: Query) -> CycleCount:
    m, k, n = query.shape
    size = BYTES[query.dtypes[0]]
    fractals = ceil_div(m, _FRACTAL_ROWS) * ceil_div(k * size, BLOCK_BYTES) * ceil_div(n, _FRACTAL_ROWS)
    cycles = _MATMUL_START_CYCLES + fractals * (2 if query.dtypes[0] == "float32" else 1)
    warnings = list(_overflows(query, {"L0A": m * k * size, "L0B": k * n * size, "L0C": m * n * 4}))
    if max(query.shape) > MAX_MATMUL_SIDE:
        warnings.insert(0, _out_of_range("side", query, limit=MAX_MATMUL_SIDE))
    return CycleCount(cycles, cycles, tuple(warnings))


def _move(query: Query, route: Route) -> CycleCount:
    rows, cols = query.shape
    element_bytes = BYTES[query.dtypes[0]]
    size = rows * cols * element_bytes
    warnings = []
    if route == ("L1", "L0B"):
        moves, fractals = sorted((rows * element_bytes // BLOCK_BYTES, cols // _FRACTAL_ROWS))
        cycles = corrected = moves * _one_move(query, route, fractals * _FRACTAL_BYTES)
    elif route in _TWO_BYTE_ROUTES:
        cycles, corrected = (1 + _one_move(query, route, moved) for moved in (2 * rows * cols, size))
        if corrected != cycles:
            warnings.append(_inexact("two-bytes", query, cycles=cycles, corrected=corrected, size=element_bytes))
    else:
        cycles = corrected = _one_move(query, route, size)
    if route in _BANDWIDTH_ONLY_ROUTES:
        warnings.append(_out_of_range("route", query, route=route_text(route)))
    warnings.extend(_overflows(query, {memory: size for memory in route if memory in CAPACITIES}))
    return CycleCount(cycles, corrected, tuple(warnings))


def _one_move(query: Query, route: Route, size: int) -> int:
    if query.variant != "SIZED":
        return move_cycles(size, GIB_PER_SECOND[route])
    peak, half_peak_size = SIZED_BANDWIDTHS[route]
    return move_cycles(size, peak * size / (half_peak_size + size))


def _overflows(query: Query, needs: dict[str, int]) -> Iterator[Finding]:
    for memory, size in needs.items():
        if size > CAPACITIES[memory]:
            yield _out_of_range("capacity", query, memory=memory, bytes_needed=size, bytes_available=CAPACITIES[memory])


def _inexact(variant: str, query: Query, **facts: Any) -> Finding:
    return finding("cycles-miscounted", {"instruction": query.instruction, **facts}, variant=variant)


def _out_of_range(variant: str, query: Query, **facts: Any) -> Finding:
    return finding("cycles-out-of-range", {"instruction": query.instruction, **facts}, variant=variant)
