import pytest

from tiling_tui.core.catalogue import word
from tiling_tui.core.control import Control
from tiling_tui.inputs.problem import read_problem
from tiling_tui.jobs.legal_values import legal_values
from tiling_tui.operators.interface import operator_for
from tiling_tui.solver.smt.session import Session
from tiling_tui.solver.smt.z3_solver import Z3GaveUp

MATMUL = {"type": "matmul", "M": 512, "N": 384, "K": 128}


@pytest.mark.parametrize(
    ("document", "field", "summary"),
    [
        (MATMUL | {"fixed": {"base_m": 256, "base_n": 999}}, "base_n", "Legal: 16 to 128 in steps of 16"),
        (MATMUL | {"fixed": {"base_m": 128, "base_n": 256}}, "db_l0c", "Legal: 1"),
        (MATMUL | {"require": ["N % base_n == 0"]}, "base_n", "Legal: 16, 32, 48, 64, 96, 128, 192, 384"),
        (MATMUL, "schedule", "Legal: static"),
        ({"type": "reduce", "rows": 8, "cols": 64}, "tile_rows", "(only the ends were checked)"),
        (MATMUL | {"require": ["base_n <= 256", "base_n != 48"]}, "base_n", "16 to 256 in steps of 16, except 48"),
        (MATMUL | {"require": ["base_n <= 384", "base_n % 48 != 0"]}, "base_n", "160, 176 ... 368 (16 values)"),
        (MATMUL | {"fixed": {"base_m": 100}}, "base_n", "No value is legal"),
        ({"type": "matmul", "M": 512}, "base_n", "Mend the other fields"),
    ],
)
def test_the_summary(document, field, summary):
    assert summary in word(legal_values(document, field).detail.summary)


def test_the_values_are_exactly_those_that_solve(monkeypatch):
    monkeypatch.setattr("tiling_tui.jobs.legal_values.LIMIT_MS", 60_000)
    document = {"type": "vector", "total_length": 16 * 360, "handles_tails": False, "optimize": False}
    solving = [n for n in range(1, 42) if has_tiling(document | {"fixed": {"block_dim": n}})]
    assert list(legal_values(document, "block_dim").detail.found.values) == solving


def test_the_search_lists_the_values_where_z3_gives_up(monkeypatch):
    def give_up(*_):
        raise Z3GaveUp

    document = {"type": "vector", "total_length": 16 * 360, "handles_tails": False}
    monkeypatch.setattr(Session, "ask", give_up)
    by_search = legal_values(document, "tile_length").detail.found.values
    assert by_search == tuple(16 * n for n in range(1, 361) if 360 % n == 0)


def has_tiling(document):
    return operator_for(read_problem(document).problem).search(Control()).best is not None
