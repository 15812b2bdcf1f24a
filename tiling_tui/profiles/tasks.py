"""`op_summary` and `kernel_details`: a row for each task, with its shapes and with counters summed over the cores."""

import re
from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest
from statistics import median

from tiling_tui.chips.dtypes import canonical_dtype
from tiling_tui.profiles.kernels import CUBE_SIDE, ONLY_SIDE, VECTOR_SIDE, CoreGroup, Kernel, ProfiledTensor
from tiling_tui.profiles.tables import LARGEST_FIGURE, ProfileTable, cleaned

MOST_KERNELS = 10_000
"""Whenever a table has given four times as many, those with the least time so far are dropped."""
RECENT_CALLS = 64
SHORTEST_US, ROUNDING_US = 0.1, 1e-6
USUAL_CORES = {CUBE_SIDE: 24, VECTOR_SIDE: 48, ONLY_SIDE: 10}
"""With more blocks than cores, a row's cycles no longer give the clock."""

_NAME, _DURATION = ("op name", "name"), ("task duration(us)", "duration(us)")
_CORE_TYPE, _BLOCKS = ("task type", "accelerator core"), ("block dim", "block num")
_CORE_TYPES = {"AI_CORE": "cube", "AI_VECTOR_CORE": "vector", "MIX_AIC": "mix", "MIX_AIV": "vector", "": ""}
_COMMUNICATION = re.compile(r"hcom_|[hl]ccl|aiv_(?:all_?|reduce_?scatter|broadcast)", re.IGNORECASE)
_SHAPE = re.compile(r"[0-9]{1,18}(?:,[0-9]{1,18}){0,15}")


def is_task_table(table: ProfileTable) -> bool:
    return table.index(*_NAME) is not None and table.index(*_DURATION) is not None


class _Calls:
    """Of one kernel. Only one row is kept, so that memory grows by 16 bytes a call."""

    __slots__ = ("durations", "line", "row", "row_table", "row_us", "starts", "table", "table_starts")

    def __init__(self, table: ProfileTable, row: list[str], start: float, duration_us: float) -> None:
        self.durations, self.starts = array("d", (duration_us,)), array("d", (start,))
        self.table = self.row_table = table
        self.table_starts: tuple[int, ...] = (0,)
        self.row, self.row_us, self.line = "\0".join(row), duration_us, table.line

    def consider(self, row: list[str], duration_us: float) -> None:
        middle = median(self.durations[-RECENT_CALLS:])
        if len(row) >= self.table.width and abs(duration_us - middle) <= abs(self.row_us - middle) + ROUNDING_US:
            self.row, self.row_us, self.row_table, self.line = "\0".join(row), duration_us, self.table, self.table.line

    def distinct_durations(self) -> Sequence[float]:
        """torch_npu leaves the same tasks in two tables, and so does exporting a run twice."""
        if len(self.table_starts) == 1:
            return self.durations
        seen: set[complex] = set()
        distinct = array("d")
        for first, stop in pairwise((*self.table_starts, len(self.durations))):
            starts, durations = self.starts[first:stop], self.durations[first:stop]
            distinct.extend(task.imag for task in map(complex, starts, durations) if task not in seen)
            if stop < len(self.durations):
                seen.update(map(complex, starts, durations))
        return distinct


class Tasks:
    """Gathers the tasks of any number of tables by name and input shapes."""

    def __init__(self) -> None:
        self._calls: dict[tuple[str, str], _Calls] = {}
        self.other_rows = 0
        """Communication, AI CPU and bookkeeping."""
        self.dropped_calls, self.dropped_us = 0, 0.0

    def read(self, table: ProfileTable) -> None:
        name_at, duration_at = table.index(*_NAME), table.index(*_DURATION)
        assert name_at is not None and duration_at is not None
        shapes_at, type_at = table.index("input shapes"), table.index(*_CORE_TYPE)
        start_at = table.index("task start time(us)", "start time(us)")
        known, width = self._calls, table.width
        last_at = max(name_at, duration_at, type_at or 0, start_at or 0)
        for row in table.rows():
            if len(row) < width and not _is_whole_up_to(row, shapes_at, last_at):
                table.skip(row)
                continue
            key = row[name_at], "" if shapes_at is None else row[shapes_at]
            calls = known.get(key)
            if calls is None and not _is_kernel(key[0], "" if type_at is None else row[type_at]):
                self.other_rows += 1
                continue
            try:
                duration_us, start = float(row[duration_at]), table.line if start_at is None else float(row[start_at])
            except ValueError:
                given = table.number(row, duration_at)
                duration_us, start = -1.0 if given is None else given, table.number(row, start_at) or table.line
            if not 0 <= duration_us < LARGEST_FIGURE:
                table.skip(row)
                continue
            if calls is None:
                if len(known) >= 4 * MOST_KERNELS:
                    self._drop_least()
                known[key] = _Calls(table, row, start, duration_us)
                continue
            if calls.table is not table:
                calls.table, calls.table_starts = table, (*calls.table_starts, len(calls.durations))
            calls.durations.append(duration_us)
            calls.starts.append(start)
            count = len(calls.durations)
            if count < 8 or not count & (count - 1):
                calls.consider(row, duration_us)

    def kernels(self) -> Iterator[Kernel]:
        if len(self._calls) > MOST_KERNELS:
            self._drop_least()
        while self._calls:
            yield _kernel(self._calls.pop(next(reversed(self._calls))))

    def _drop_least(self) -> None:
        # Taken in the order in which they were made, which is far kinder to the processor's cache than sorted.
        totals = [sum(calls.durations) for calls in self._calls.values()]
        kept = set(sorted(range(len(totals)), key=totals.__getitem__)[-MOST_KERNELS:])
        for index, key in enumerate(list(self._calls)):
            if index not in kept:
                self.dropped_calls += len(self._calls.pop(key).durations)
                self.dropped_us += totals[index]


def _is_whole_up_to(row: list[str], shapes_at: int | None, last_at: int) -> bool:
    """Of a row that lacks cells. Shapes that stand in their place show that the cells before them do too."""
    if shapes_at is None or not last_at < shapes_at < len(row) - 1:
        return False
    return bool(re.fullmatch(r"[0-9,; ]+", cleaned(row[shapes_at])))


@lru_cache(maxsize=4096)
def _is_kernel(name: str, core_type: str) -> bool:
    """At level 0 there is no type, and only the name tells."""
    kind = _core_type(core_type)
    if kind is None or not cleaned(name) or _COMMUNICATION.match(name):
        return False
    return bool(kind) or "aicpu" not in name.lower()


@lru_cache(maxsize=256)
def _core_type(cell: str) -> str | None:
    return _CORE_TYPES.get(cleaned(cell).upper())


def _kernel(calls: _Calls) -> Kernel:
    table, row, durations = calls.row_table, calls.row.split("\0"), calls.distinct_durations()
    blocks, core_type = table.count(row, *_BLOCKS), _core_type(table.word(row, *_CORE_TYPE)) or ""
    # In a row with a cell missing, the counters may stand under the wrong columns.
    sides = tuple(_sides(table, calls.line, row)) if len(row) >= table.width else ()
    if core_type == "cube" and [side.compute_pipe for side in sides if side.ratios] == ["vector"]:
        core_type = "vector"  # A kernel that is launched directly is typed AI_CORE whatever it runs on.
    clock_mhz, cube_cores = _clock_and_cores(table, row, sides, blocks, calls.row_us)
    return Kernel(
        name=table.word(row, *_NAME),
        calls=len(durations),
        duration_us=median(durations),
        total_us=sum(durations),
        evidence=table.quote(calls.line, row, (table.index(*names) for names in (_DURATION, _BLOCKS))),
        op_type=table.word(row, "op type", "type"),
        core_type=core_type,
        block_dim=blocks,
        mix_block_dim=table.count(row, "mix block dim", "mix block num"),
        input_shapes=table.word(row, "input shapes"),
        inputs=_tensors(*(table.word(row, f"input {part}") for part in ("shapes", "data types", "formats"))),
        outputs=_tensors(*(table.word(row, f"output {part}") for part in ("shapes", "data types", "formats"))),
        sides=sides,
        sampled_us=calls.row_us,
        clock_mhz=clock_mhz,
        cube_cores=cube_cores,
        layout=_layout(table),
    )


@lru_cache(maxsize=16)
def _layout(table: ProfileTable) -> str:
    if table.has(r"^ai[cv]_"):
        return "950" if table.has("^aic_mte3_time") else "A2"
    return "310B" if table.has("_exe_") else "310P" if table.has("^total_cycles") else ""


def _side_names(table: ProfileTable) -> tuple[str, ...]:
    return (CUBE_SIDE, VECTOR_SIDE) if _layout(table) in ("A2", "950") else (ONLY_SIDE,)


def _prefix(side: str) -> str:
    return "" if side == ONLY_SIDE else f"{side}_"


@lru_cache(maxsize=16)
def _counter_columns(table: ProfileTable, side: str) -> tuple[dict[str, int], dict[str, int], list[int]]:
    """Ratios, times and conflicts. Other metric sets have a few pipes too, but only the pipes' own has `scalar`."""
    ratios = table.pipe_columns(_prefix(side), "ratio")
    conflicts = table.conflict_columns(_prefix(side))
    return ratios if "scalar" in ratios else {}, table.pipe_columns(_prefix(side), "time(us)"), conflicts


def _sides(table: ProfileTable, line: int, row: list[str]) -> Iterator[CoreGroup]:
    for name in _side_names(table):
        ratios_at, times_at, conflicts_at = _counter_columns(table, name)
        time_at = table.index("aiv_time(us)" if name == VECTOR_SIDE else "aicore_time(us)")
        ratios, times = (
            {pipe: value for pipe, index in columns.items() if (value := table.number(row, index)) is not None}
            for columns in (ratios_at, times_at)
        )
        if any(ratios.values()) or table.number(row, table.index(f"{_prefix(name)}total_cycles")):
            yield CoreGroup(
                name,
                table.number(row, time_at) or 0.0,
                ratios if any(ratios.values()) else {},
                times,
                conflict_ratio=sum(table.number(row, index) or 0 for index in conflicts_at) if conflicts_at else None,
                evidence=(table.quote(line, row, (time_at, *ratios_at.values(), *conflicts_at)),),
            )


def _clock_and_cores(
    table: ProfileTable, row: list[str], sides: Sequence[CoreGroup], blocks: int | None, duration_us: float
) -> tuple[float | None, float | None]:
    """Cycles are summed over the blocks. `cube_utilization` is cycles / (clock x the chip's cores x duration)."""
    if not (sides and blocks and min(sides[0].time_us, duration_us) >= SHORTEST_US):
        return None, None
    side = sides[0]
    cycles = table.number(row, table.index(f"{_prefix(side.name)}total_cycles")) or 0
    if blocks > USUAL_CORES[side.name] or cycles <= 0:
        return None, None
    clock_mhz, occupied = cycles / side.time_us / blocks, table.number(row, table.index("cube_utilization(%)"))
    if side.name == VECTOR_SIDE or not occupied or occupied < 1:
        return clock_mhz, None
    return clock_mhz, side.time_us * blocks / (duration_us * occupied / 100)


@lru_cache(maxsize=1024)
def _tensors(shapes: str, dtypes: str, formats: str) -> tuple[ProfiledTensor, ...]:
    """An empty shape is a scalar or an absent input."""
    parts = zip_longest(shapes.replace(" ", "").split(";"), dtypes.split(";"), formats.split(";"), fillvalue="")
    return tuple(
        ProfiledTensor(tuple(map(int, shape.split(","))), canonical_dtype(dtype), layout.removeprefix("FORMAT_"))
        for shape, dtype, layout in parts
        if _SHAPE.fullmatch(shape)
    )
