"""Pdist: the cores share the triangle of pairs evenly, and a tile sets one row against the rows that follow it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isqrt
from typing import NamedTuple

from tiling_tui.core.text import Text, text
from tiling_tui.operators.calls import CALLS
from tiling_tui.operators.fields import Field
from tiling_tui.operators.interface import Allocation, Constraint, Values
from tiling_tui.operators.rows.kernel import FOLDS, Instructions, RowKernel, RowProblem, RowProgram, divides
from tiling_tui.terms.arithmetic import Number, ceil_div, round_up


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


class _Path(NamedTuple):
    """From the differences of two rows to their distance: calls with their arguments after the first two."""

    terms: tuple[str, ...]
    fold: str
    finish: tuple[str, ...] = ()


_PATHS = {
    "count": _Path((), "sum"),
    "manhattan": _Path(("Abs",), "sum"),
    "euclidean": _Path(("Mul diff",), "sum", ("Sqrt",)),
    "largest": _Path(("Abs",), "max"),
    "general": _Path(("Abs", "Ln", "Muls P", "Exp"), "sum", ("Ln", "Muls 1.0f/P", "Exp")),
}
_COMPARED_AT_ONCE = 64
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
    template = "pdist"

    @property
    def selects(self) -> bool:
        return self.problem.path == "count"

    @property
    def run(self) -> int:
        """A whole data block, so that no two cores write into the same one."""
        return self.block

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
        compared = round_up(elements, _COMPARED_AT_ONCE) if self.selects else elements
        buffers.append(Allocation("diff", compared * self.working_bytes))
        if self.selects:
            buffers.append(Allocation("mask", compared // 8))
        return buffers + self.result_buffers(values)

    def passes(self, is_chunked: bool) -> Sequence[Instructions]:
        path = _PATHS[self.problem.path]
        terms = ("TCMP", "TSEL") if self.selects else _prices(path.terms)
        return [Instructions(("TSUB", *terms, FOLDS[path.fold][1]), (path.fold,), _prices(path.finish))]

    def program(self) -> RowProgram:
        path = _PATHS[self.problem.path]
        figures = {
            "terms": _statements(path.terms, "diff", "rows * pitch"),
            "finish": _statements(path.finish, "total", "count"),
            "selects": self.selects,
            "p": f"{float(self.problem.p)!r}f" if self.problem.path == "general" else "",
        }
        calls = [call.split()[0] for call in ("Sub", *path.terms, *path.finish)]
        return RowProgram(figures, [*calls, *(("CompareScalar", "Select") * self.selects)])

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


def _prices(calls: Sequence[str]) -> tuple[str, ...]:
    return tuple(CALLS[call.split()[0]].prices for call in calls)


def _statements(calls: Sequence[str], tensor: str, count: str) -> list[str]:
    parts = (call.split() for call in calls)
    return [
        f"AscendC::{name}({', '.join([tensor, tensor, *more, count]).replace('/', ' / ')});" for name, *more in parts
    ]
