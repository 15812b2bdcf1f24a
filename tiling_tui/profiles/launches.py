"""`msprof op`: for each launch, a table that names it and others with a row for each core."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import PurePath
from statistics import median

from tiling_tui.core.findings import Evidence
from tiling_tui.profiles.kernels import CUBE_SIDE, ONLY_SIDE, VECTOR_SIDE, Copies, CoreGroup, CoreTime, Kernel
from tiling_tui.profiles.tables import ProfileTable

MOST_CORE_ROWS = 4096
"""Kept for each side of a launch. The means cover every row."""
_BYTES_PER_US = 2**30 / 1e6
"""In the profiler's "GB/s", which is GiB/s."""
_DATA_COLUMNS = {
    (CUBE_SIDE, "mte2"): "gm_to_l1_datas(kb)",
    (CUBE_SIDE, "fixpipe"): "l0c_to_gm_datas(kb)",
    (VECTOR_SIDE, "mte2"): "gm_to_ub_datas(kb)",
    (VECTOR_SIDE, "mte3"): "ub_to_gm_datas(kb)",
}
_COLUMNS_OF_950 = r"_(?:stu|ldu|sfu)_cflt|_close_|_far_|_vf_ratio"
_TABLE_NAME = re.compile(r"(?:op)?_?basic_?(?:info)?|pipe_?(?:utilization)?|memory|resource_?conflict_?(?:ratio)?")


def is_launch_table(table: ProfileTable) -> bool:
    return table.has("^(?:current|rated) freq") and table.has(r"^task duration\(us\)")


def is_core_table(table: ProfileTable) -> bool:
    return table.has(r"^ai[cv]_time\(us\)") and not table.has(r"duration\(us\)")


@dataclass
class _Measured:
    """One side in one table: each column's mean, and what is kept of the rows."""

    means: dict[str, float] = field(default_factory=dict)
    pipes: CoreGroup | None = None
    conflict_ratio: float | None = None
    conflict_evidence: tuple[Evidence, ...] = ()


@dataclass
class _Counters:
    file: str
    layout: str
    sides: dict[str, _Measured]


class Launches:
    """Tables belong to the launch in their folder. Where renamed ones share a folder, to that of the closest name."""

    def __init__(self) -> None:
        self._launches: dict[PurePath, list[Kernel]] = defaultdict(list)
        self._counters: dict[PurePath, list[_Counters]] = defaultdict(list)
        self.unnamed: list[str] = []
        """Tables of pipes that came without their launch's table."""

    def read_launches(self, table: ProfileTable) -> None:
        duration_at = table.index("task duration(us)")
        for row in table.rows():
            duration_us = table.number(row, duration_at)
            core_type = table.word(row, "op type").lower()
            is_a_launch = len(row) >= table.width and (core_type or not table.has("^op type"))
            if duration_us is None or duration_us < 0 or not is_a_launch:
                table.skip(row)
                continue
            quoted = (duration_at, *map(table.index, ("block dim", "block num", "current freq", "rated freq")))
            launch = Kernel(
                name=table.word(row, "op name") or PurePath(table.name).stem,
                calls=1,
                duration_us=duration_us,
                total_us=duration_us,
                evidence=table.quote(table.line, row, quoted),
                core_type=core_type if core_type in ("cube", "vector", "mix") else "",
                block_dim=table.count(row, "block dim", "block num"),
                mix_block_dim=table.count(row, "mix block dim", "mix block num"),
                sampled_us=duration_us,
                clock_mhz=table.count(row, "current freq"),
                rated_mhz=table.count(row, "rated freq"),
                layout="A2" if table.has("^mix block") else "310P",
                is_replayed=True,
            )
            self._launches[PurePath(table.name).parent].append(launch)

    def read_cores(self, table: ProfileTable) -> None:
        has_one_side = not table.has("^aiv_")
        layout = "310P" if has_one_side else "950" if table.has(_COLUMNS_OF_950) else "A2"
        names = (ONLY_SIDE,) if has_one_side else (CUBE_SIDE, VECTOR_SIDE)
        readers = [_SideReader(table, name) for name in names]
        block_at = table.index("block_id")
        for row in table.rows():
            # A spreadsheet's row of totals would pass for a very slow core.
            is_a_core = len(row) >= table.width and (block_at is None or table.number(row, block_at) is not None)
            if not is_a_core or not [reader for reader in readers if reader.takes(row)]:
                table.skip(row)
        sides = {reader.name: reader.measured() for reader in readers if reader.rows}
        self._counters[PurePath(table.name).parent].append(_Counters(table.name, layout, sides))

    def kernels(self) -> Iterator[Kernel]:
        by_name = defaultdict(list)
        for folder in {**self._launches, **self._counters}:
            for launch in self._joined(self._launches[folder], self._counters[folder]):
                by_name[launch.name].append(launch)
        for launches in by_name.values():
            durations = [launch.duration_us for launch in launches]
            middle = median(durations)
            typical = min(launches, key=lambda launch: (not launch.sides, abs(launch.duration_us - middle)))
            yield typical._replace(calls=len(launches), duration_us=middle, total_us=sum(durations))

    def _joined(self, launches: Sequence[Kernel], tables: Sequence[_Counters]) -> Iterator[Kernel]:
        launches = launches or [launch for table in tables if (launch := self._launch_of(table))]
        own = defaultdict(list)
        for table in tables if launches else ():
            own[max(range(len(launches)), key=lambda i: _likeness(launches[i].evidence.file, table.file))].append(table)
        for index, launch in enumerate(launches):
            layouts = [table.layout for table in own[index]] or [launch.layout]
            yield launch._replace(sides=tuple(_sides(own[index])), layout="950" if "950" in layouts else layouts[0])

    def _launch_of(self, table: _Counters) -> Kernel | None:
        """With no task time, the slowest core stands in for it."""
        sides = [measured for measured in table.sides.values() if measured.pipes]
        slowest = max((m.pipes for m in sides if m.pipes), key=lambda side: side.slowest_us, default=None)
        if slowest is None:
            return None
        self.unnamed.append(table.file)
        core_type = "mix" if len(sides) > 1 else slowest.compute_pipe
        means, time_us = table.sides[slowest.name].means, slowest.slowest_us
        clock_mhz = means.get("total_cycles", 0) / slowest.time_us if slowest.time_us > 0 else 0
        return Kernel(
            PurePath(table.file).stem, 1, time_us, time_us, slowest.evidence[0], core_type=core_type,
            block_dim=len({core.block.partition(" ")[0] for core in slowest.cores}), sampled_us=time_us,
            clock_mhz=clock_mhz or None, is_replayed=True,
        )  # fmt: skip


class _SideReader:
    """A row holds one side's figures, and the other side's cells are empty."""

    def __init__(self, table: ProfileTable, name: str) -> None:
        self._table, self.name, self.rows = table, name, 0
        self._prefix = "aiv_" if name == VECTOR_SIDE else "aic_"
        self._time_at = table.index(f"{self._prefix}time(us)")
        ratios = table.pipe_columns(self._prefix, "ratio")
        self._ratios = ratios if "scalar" in ratios else {}
        self._times = table.pipe_columns(self._prefix, "time(us)")
        self._conflicts = table.conflict_columns(self._prefix)
        self._others = {
            column.removeprefix(self._prefix): index
            for column, index in table.columns.items()
            if re.fullmatch(rf"{self._prefix}(?:\w+_active_bw.*|\w+_instructions|total_cycles)|\w+_datas\(kb\)", column)
        }
        wanted = (self._time_at, *self._ratios.values(), *self._times.values(), *self._conflicts)
        self._sums = {index: [0.0, 0] for index in (*wanted, *self._others.values()) if index is not None}
        self._cores: list[CoreTime] = []
        self._slowest: tuple[float, int, list[str]] = (-1.0, 0, [])
        self._fastest: tuple[float, int, list[str]] = (float("inf"), 0, [])

    def takes(self, row: list[str]) -> bool:
        table = self._table
        time_us = table.number(row, self._time_at)
        if time_us is None:
            return False
        self.rows += 1
        for index, total in self._sums.items():
            if (value := table.number(row, index)) is not None:
                total[0] += value
                total[1] += 1
        if self._ratios and len(self._cores) < MOST_CORE_ROWS:
            compute_us = max(table.number(row, self._times.get(pipe)) or 0.0 for pipe in ("cube", "vector"))
            block = f"{table.word(row, 'block_id') or self.rows - 1} {table.word(row, 'sub_block_id')}".strip()
            self._cores.append(CoreTime(block, time_us, compute_us))
        seen = time_us, table.line, row
        self._slowest, self._fastest = max(self._slowest, seen), min(self._fastest, seen)
        return True

    def measured(self) -> _Measured:
        measured = _Measured(self._means(self._others))
        ratios = self._means(self._ratios)
        if self._cores:
            quoted = (self._table.index("block_id"), self._time_at, *self._ratios.values())
            rows = dict.fromkeys(self._table.quote(n, row, quoted) for _, n, row in (self._slowest, self._fastest))
            measured.pipes = CoreGroup(
                self.name, self._mean(self._time_at) or 0.0, ratios if any(ratios.values()) else {},
                self._means(self._times), tuple(self._cores), evidence=tuple(rows),
            )  # fmt: skip
        if conflicts := [mean for index in self._conflicts if (mean := self._mean(index)) is not None]:
            measured.conflict_ratio = sum(conflicts)
            measured.conflict_evidence = (self._table.quote(*self._slowest[1:], self._conflicts),)
        return measured

    def _mean(self, index: int | None) -> float | None:
        total, count = self._sums[index] if index is not None else (0, 0)
        return total / count if count else None

    def _means(self, columns: dict[str, int]) -> dict[str, float]:
        return {name: mean for name, index in columns.items() if (mean := self._mean(index)) is not None}


def _sides(tables: Sequence[_Counters]) -> Iterator[CoreGroup]:
    for name in (CUBE_SIDE, VECTOR_SIDE, ONLY_SIDE):
        parts = [table.sides[name] for table in tables if name in table.sides]
        side = next((part.pipes for part in parts if part.pipes), None)
        conflicts = next((part for part in parts if part.conflict_ratio is not None), None)
        if conflicts:
            side = side or CoreGroup(name, 0.0, {}, {})
            side = side._replace(
                conflict_ratio=conflicts.conflict_ratio, evidence=side.evidence + conflicts.conflict_evidence
            )
        if side:
            means = {column: mean for part in parts for column, mean in part.means.items()}
            copies = {pipe: _copies(side, pipe, means) for pipe in ("mte2", "mte3", "fixpipe")}
            yield side._replace(copies={pipe: found for pipe, found in copies.items() if found.bytes})


def _copies(side: CoreGroup, pipe: str, means: dict[str, float]) -> Copies:
    """The instruction count is one more than the copies."""
    moved = means.get(_DATA_COLUMNS.get((side.name, pipe), ""), 0) * 1024
    by_rate = means.get(f"{pipe}_active_bw(gb/s)", 0) * _BYTES_PER_US * side.pipes_us.get(pipe, 0)
    count = means.get(f"{pipe}_instructions", 0) - 1
    return Copies(max(moved or by_rate, 0), count if count >= 1 else None)


def _likeness(one: str, other: str) -> float:
    one, other = (_TABLE_NAME.sub("", PurePath(name).stem.lower()) for name in (one, other))
    return SequenceMatcher(None, one, other).ratio()
