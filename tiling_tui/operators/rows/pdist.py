"""Pdist: the cores share the triangle of pairs evenly, and a tile sets one row against the rows that follow it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isqrt

from tiling_tui.core.text import Text, text
from tiling_tui.operators.fields import Field
from tiling_tui.operators.interface import Allocation, Constraint, Values
from tiling_tui.operators.rows.kernel import Instructions, RowKernel, RowProblem, divides
from tiling_tui.terms.arithmetic import Number, ceil_div, elements_in_step


def pair_count(rows: Number) -> Number:
    return rows * (rows - 1) // 2


def last_rows(pairs: int) -> tuple[int, int]:
    """The last `pairs` pairs fill this many rows of the triangle, with this many over in the row before."""
    whole = (isqrt(8 * pairs + 1) - 1) // 2
    return whole, pairs - whole * (whole + 1) // 2


def pair_at(index: int, rows: int) -> tuple[int, int]:
    whole, over = last_rows(pair_count(rows) - 1 - index)
    return rows - 2 - whole, rows - 1 - over


_PATH_OF_P = {0: "count", 1: "manhattan", 2: "euclidean", inf: "largest"}
_INSTRUCTIONS = {
    "count": Instructions(("TSUB", "TCMP", "TSEL", "TADD"), "TROWSUM", "TADD"),
    "manhattan": Instructions(("TSUB", "TABS", "TADD"), "TROWSUM", "TADD"),
    "euclidean": Instructions(("TSUB", "TMUL", "TADD"), "TROWSUM", "TADD", ("TSQRT",)),
    "largest": Instructions(("TSUB", "TABS", "TMAX"), "TROWMAX", "TMAX"),
    # The cycle model has no Ln. msKPP's tables rate it like Exp, which stands in for it.
    "general": Instructions(
        ("TSUB", "TABS", "TEXP", "TMULS", "TEXP", "TADD"), "TROWSUM", "TADD", ("TEXP", "TMULS", "TEXP")
    ),
}


MOST_CORES_WALKED = 65536


@dataclass(frozen=True, kw_only=True)
class PdistProblem(RowProblem):
    type = "pdist"
    own_fields = (*RowProblem.own_fields, Field("p", "norm", "types"))

    p: float = 2

    @property
    def path(self) -> str:
        return _PATH_OF_P.get(self.p, "general")

    def row_kernel(self) -> RowKernel:
        return PdistKernel(self)


class PdistKernel(RowKernel):
    problem: PdistProblem
    shared_rows = 1
    outline = "pdist"

    @property
    def run(self) -> int:
        """A whole data block, so that no two cores write into the same one."""
        return elements_in_step(self.problem.hardware.DATABLOCK_SIZE, self.element_bytes)

    def outputs(self, rows: Number) -> Number:
        return pair_count(rows)

    def buffers(self, values: Values) -> Sequence[Allocation]:
        cols, copies = values["tile_cols"], values["buf_num"]
        elements = values["tile_rows"] * cols
        buffers = [
            Allocation("x_i", cols * self.element_bytes, copies),
            Allocation("x_j", elements * self.element_bytes, copies),
        ]
        if self.widens:
            buffers.append(Allocation("work_i", cols * self.working_bytes))
        buffers.append(Allocation("diff", elements * self.working_bytes))
        if self.problem.path == "count":
            buffers.append(Allocation("mask", ceil_div(elements, 8)))
        return buffers + self.result_buffers(values)

    def instructions(self) -> Instructions:
        return _INSTRUCTIONS[self.problem.path]

    def row_tiles(self, share: int, tile_rows: int) -> int:
        """A tile ends with its row of the triangle, so the last core, whose rows are shortest, has the most."""
        whole_rows, over = last_rows(share)
        full, rest = divmod(whole_rows, tile_rows)
        return int(tile_rows * full * (full + 1) // 2 + rest * (full + 1) + ceil_div(over, tile_rows))

    def arithmetic(self) -> Text:
        return text(f"vector.code.path.{self.problem.path}", p=repr(self.problem.p))

    def first_past_rows(self, cores: int, height: int) -> tuple[int, int, int] | None:
        """Of two rows of the triangle in succession, one is not a whole number of tiles, so this ends early."""
        rows = self.problem.rows
        for core in range(min(cores, MOST_CORES_WALKED) if height > 1 else 0):
            share, tiles_before = self.share(core, cores), 0
            while share:
                _, first = pair_at(share.start, rows)
                tiles = ceil_div(min(rows - first, len(share)), height)
                if first + tiles * height > rows:
                    return core, tiles_before + tiles - 1, first + (tiles - 1) * height
                share, tiles_before = share[rows - first :], tiles_before + tiles
        return None

    def no_row_tails(self) -> Sequence[Constraint]:
        one_row = Constraint(
            "rows-no-tails",
            ("tile_rows",),
            lambda v: v["tile_rows"] <= 1,
            lambda v: {"variant": "triangle", "tile_rows": v["tile_rows"]},
        )
        even_shares = Constraint(
            "rows-no-tails",
            ("block_dim", "rows"),
            lambda v: (v["block_dim"] == 1) | divides(v["block_dim"] * self.run, pair_count(v["rows"])),
            lambda v: {
                "variant": "pairs",
                "block_dim": v["block_dim"],
                "outputs": pair_count(v["rows"]),
                "run": self.run,
            },
        )
        return [one_row, even_shares]
