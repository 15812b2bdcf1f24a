import io

import pytest

from tiling_tui.inputs.batch import read_batch
from tiling_tui.inputs.problem import read_problem

SHAPE = {"type": "matmul", "soc": "910B3", "N": 64, "K": 64}


@pytest.mark.parametrize(
    ("written", "values"),
    [
        *(
            (written, range(1, 4097))
            for written in ("1..4096", " 1 … 4,096", "１～4096", "1 to 4K", "1到4096", "[1..4096]")
        ),
        *(
            (written, (1, 128, 2048))
            for written in ([2048, "1", 128, 1], "1, 128, 2,048", "[1,128,2048]", "1、128、2K")
        ),
    ],
)
def test_a_range_or_a_list_is_read_as_people_write_it(written, values):
    problem = read_problem(SHAPE | {"M": written}).problem
    assert (problem.sizes, problem.M) == (("M", values), values[-1])
    assert problem.at(128) == read_problem(SHAPE | {"M": 128}).problem


@pytest.mark.parametrize("written", ["64..64", [64], "[64]"])
def test_one_size_is_no_range(written):
    assert read_problem(SHAPE | {"M": written}).problem == read_problem(SHAPE | {"M": 64}).problem


@pytest.mark.parametrize(
    ("written", "offered"),
    [
        ("64..1", "1..64"),
        ("1-64", "1..64"),
        ("16,32", [16, 32]),
        ("1..", None),
        ("0..8", None),
        ([], None),
        ([1, [2]], None),
    ],
)
def test_a_doubtful_range_is_refused_by_name(written, offered):
    reading = read_problem(SHAPE | {"M": written})
    assert reading.problem is None and reading.findings[0].facts["field"] == "M"
    assert [fix.patch["M"] for fix in reading.findings[0].fixes if fix.patch] == ([offered] if offered else [])


def test_a_number_that_may_be_a_list_is_echoed():
    reading = read_problem(SHAPE | {"M": "1,128"})
    assert [(found.cause, found.facts["number"]) for found in reading.findings] == [("unit-assumed", 1128)]


def test_a_cell_may_hold_a_range_or_a_list():
    table = io.BytesIO(b'M,N,K,tolerance\n1..8,64,64,5%\n"[1, 8]",64,64\n"1; 8",64,64\n')
    problems = [read_problem(row).problem for row in read_batch(table, "shapes.csv")]
    assert [(p.sizes.values, p.tolerance) for p in problems] == [(range(1, 9), 0.05), ((1, 8), 0.1), ((1, 8), 0.1)]
