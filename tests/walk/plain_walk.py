"""The walk done the slow and obvious way: every core, every tile, every element."""

from collections import Counter
from itertools import product

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.operators.interface import operator_for
from tiling_tui.terms.arithmetic import ceil_div


class PlainWalk:
    def __init__(self, problem, tiling):
        self.problem, self.tiling = problem, tiling
        self.uses = operator_for(problem).memory_use(tiling)
        self.first = {}
        """For each cause, the core, tile, buffer and byte offset of its first bad access."""
        self.writes = Counter()
        self.place = None
        getattr(self, problem.type)()

    def fault(self, cause, buffer, offset):
        self.first.setdefault(cause, (*self.place, buffer, offset))

    def touch(self, use, name, turn, size=None):
        address = 0
        for allocation in use.allocations:
            if allocation.name == name:
                start = address + turn % allocation.copies * allocation.bytes
                if start + (size or allocation.bytes) > use.available:
                    self.fault("access-past-buffer", name, start)
            address += allocation.bytes * allocation.copies

    def read(self, name, shape, rows, columns, element_bytes):
        if any(row >= shape[0] for row in rows):
            self.fault("access-past-tensor", name, rows[0] * shape[1] * element_bytes)
        elif any(column >= shape[1] for column in columns):
            self.fault("access-past-tensor", name, columns[0] * element_bytes)

    def vector(self):
        problem, t, (ub,) = self.problem, self.tiling, self.uses
        size, total = BYTES[problem.dtype], problem.total_length
        clips = problem.handles_tails
        first_input = ub.allocations[0].name
        sizes = {f"tmp{index}": BYTES[dtype] for index, dtype in enumerate(problem.temp_buf_dtypes)}
        for core in range(t["block_dim"]):
            share = t["last_block_length" if core == t["block_dim"] - 1 else "block_length"]
            if clips and share <= 0:
                self.place = (core, 0)
                self.fault("access-past-tensor", first_input, total * size)
            for tile in range(t["tile_num"] * t["buf_num"]):
                self.place = (core, tile)
                own = range(tile * t["tile_length"], (tile + 1) * t["tile_length"])
                elements = [core * t["block_length"] + e for e in own if e < share or not clips]
                if not elements:
                    break
                self.read(first_input, (total, 1), elements, [0], size)
                if len(elements) == t["tile_length"] and len(elements) * size % 32:
                    self.fault("access-misaligned", first_input, 0)
                for name, _, _ in sorted(ub.allocations, key=lambda allocation: allocation.name.startswith("y")):
                    self.touch(ub, name, tile, None if name == "own" else len(elements) * sizes.get(name, size))
                self.writes.update(elements)

    def reduce(self):
        rows, cores, height = self.problem.rows, self.tiling["block_dim"], self.tiling["tile_rows"]
        start = 0
        for core in range(cores):
            clips = self.problem.handles_tails
            stop = start + (rows // cores + (core < rows % cores) if clips else ceil_div(rows, cores))
            tiles = [
                range(row, min(row + height, stop) if clips else row + height) for row in range(start, stop, height)
            ]
            self.row_tiles(core, tiles)
            start = stop

    def pdist(self):
        rows, cores, height = self.problem.rows, self.tiling["block_dim"], self.tiling["tile_rows"]
        pairs, run = [(i, j) for i in range(rows) for j in range(i + 1, rows)], 32 // BYTES[self.problem.dtype]
        runs = ceil_div(len(pairs), run)
        for core in range(cores):
            count = (runs // cores + (core < runs % cores)) * run
            own, pairs, tiles = pairs[:count], pairs[count:], []
            while own:
                together = [pair for pair in own[:height] if pair[0] == own[0][0]]
                tiles.append(range(own[0][1], own[0][1] + (len(together) if self.problem.handles_tails else height)))
                own = own[len(together) :]
            self.row_tiles(core, tiles)

    def row_tiles(self, core, tiles):
        problem, width, (ub,) = self.problem, self.tiling["tile_cols"], self.uses
        size, chunks = BYTES[problem.dtype], range(0, problem.cols, width)
        if not tiles:
            self.place = (core, 0)
            self.fault("access-past-tensor", "x", problem.rows * problem.cols * size)
        for tile, (rows, first) in enumerate(product(tiles, chunks)):
            self.place = (core, tile)
            columns = range(first, min(first + width, problem.cols) if problem.handles_tails else first + width)
            self.read("x", (problem.rows, problem.cols), rows, columns, size)
            if width * size % 32:
                self.fault("access-misaligned", ub.allocations[0].name, 0)
            for name, _, _ in ub.allocations:
                if name != "y":
                    self.touch(ub, name, tile)
            if first == chunks[-1]:
                self.touch(ub, "y", tile // len(chunks))

    def matmul(self):
        problem, t = self.problem, self.tiling
        starts = (range(0, problem.shape[axis], t[f"single_core_{axis.lower()}"]) for axis in "KNM")
        shares = list(product(*starts))
        for core in range(t["used_core_num"]):
            if core >= len(shares):
                self.place = (core, 0)
                self.fault("access-past-tensor", "B", problem.K * problem.N * BYTES[problem.b_dtype])
                continue
            slices, columns, rows = (self.blocks(axis, start) for axis, start in zip("KNM", shares[core], strict=True))
            for tile, (i, j) in enumerate(self.tile_order(rows, columns)):
                self.place = (core, tile)
                self.multiply(tile, i, j, slices)
                self.writes.update(product(i, j))

    def blocks(self, axis, start):
        length, base = self.problem.shape[axis], self.tiling[f"base_{axis.lower()}"]
        stop = start + self.tiling[f"single_core_{axis.lower()}"]
        if self.problem.handles_tails:
            return [range(first, min(first + base, stop, length)) for first in range(start, min(stop, length), base)]
        return [range(first, first + base) for first in range(start, stop, base)]

    def tile_order(self, rows, columns):
        step_m, step_n = self.tiling["step_m"], self.tiling["step_n"]
        if self.tiling["iterate_order"] == 0:
            return [(i, j) for g in range(0, len(columns), step_n) for i in rows for j in columns[g : g + step_n]]
        return [(i, j) for g in range(0, len(rows), step_m) for j in columns for i in rows[g : g + step_m]]

    def multiply(self, tile, i, j, slices):
        problem, uses = self.problem, {use.memory: use for use in self.uses}
        for index, k in enumerate(slices):
            a = ((problem.K, problem.M), k, i) if problem.trans_a else ((problem.M, problem.K), i, k)
            b = ((problem.N, problem.K), j, k) if problem.trans_b else ((problem.K, problem.N), k, j)
            self.read("A", *a, BYTES[problem.a_dtype])
            self.read("B", *b, BYTES[problem.b_dtype])
            for memory in ("L1", "L0A", "L0B", "L0C"):
                for name, _, _ in uses[memory].allocations:
                    self.touch(uses[memory], name, tile if memory == "L0C" else tile * len(slices) + index)
