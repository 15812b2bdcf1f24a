"""Written projects are compiled by g++ against a stand-in for CANN, and must compute what NumPy does, at any shape."""

import shutil

import numpy as np
import pytest
from scipy.special import expit

from tests.operators.direct import DIRECT, row_inputs, whole_numbers
from tests.operators.on_cpu import build
from tests.vector.cases import problem_of, searched
from tiling_tui.operators.interface import Bucket, operator_for

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")

SCALAR = 2.0
VECTOR = [
    ({"ops": ["Add"]}, lambda a, b: a + b),
    ({"ops": ["Sigmoid", "Mul", "Mul"], "dtype": "bf16"}, lambda a, b: expit(a) * a * b),
    (
        {"ops": ["Subs", "Tanh", "Tanh", "Max"], "soc": "310P3"},
        lambda a, b: np.maximum(np.tanh(np.tanh(a - SCALAR)), b),
    ),
    ({"ops": ["Mul", "Neg"], "dtype": "int8", "soc": "310P3"}, lambda a, b: -a * b),
    ({"ops": ["Cast"], "input_dtypes": ["int8"], "output_dtypes": ["bf16"]}, lambda a: a),
    ({"input_dtypes": ["float32", "float16"], "output_dtypes": ["bool"]}, lambda a, b: a > b),
    ({"ops": ["Select"], "input_dtypes": ["bool", "half", "half"], "output_dtypes": ["half"]}, np.where),
    ({"ops": ["Muls", "Add"], "dtype": "int64", "soc": "310B1"}, lambda a, b: a * SCALAR + b),
]
ROWS = [
    {"type": "softmax", "dtype": "float32"},
    {"type": "softmax", "soc": "310P3"},
    {"type": "rms_norm", "dtype": "bf16"},
    {"type": "layer_norm"},
    {"type": "layer_norm", "dtype": "float32", "soc": "310P3"},
    {"type": "reduce", "op": "max", "dtype": "float32"},
    {"type": "reduce", "soc": "310P3"},
    {"type": "pdist", "p": 0},
    {"type": "pdist", "p": 3, "dtype": "float32", "soc": "310P3"},
]
BUCKETS = [
    Bucket(
        1,
        99,
        {"block_dim": "min(rows, 3)", "buf_num": 1, "tile_rows": "ceil_div(rows, block_dim)", "tile_cols": 48},
        1.0,
    ),
    Bucket(100, 999, {"block_dim": 40, "buf_num": 2, "tile_rows": 2, "tile_cols": "round_up(cols, 16)"}, 1.0),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    documents = [{"type": "vector", "total_length": 30011} | fields for fields, _ in VECTOR]
    documents += [{"rows": 61, "cols": 45} | fields for fields in [*ROWS, {"type": "softmax"}]]
    problems = [problem_of({"soc": "910B3"} | document) for document in documents]
    solutions = [(problem, searched(problem).best.tiling, ()) for problem in problems]
    solutions[-1] = (*solutions[-1][:2], BUCKETS)
    return list(zip(solutions, build(solutions, tmp_path_factory.mktemp("projects")), strict=True))


def chips(problem):
    """Its own, and one with so little UB that tiles must shrink."""
    return problem.hardware, problem.hardware._replace(UB_SIZE=8192, aiv_core_num=3)


def assert_launched_as_solved(launch, problem, tiling):
    (use,) = operator_for(problem).memory_use(tiling)
    budget = sum(size * copies for name, size, copies in use.allocations if name != "select_scratch")
    assert (launch.block_dim, launch.ub_bytes) == (tiling["block_dim"], budget)


@pytest.mark.parametrize("index", range(len(VECTOR)))
def test_vector(built, index):
    (problem, tiling, _), operator = built[index]
    for hardware in chips(problem):
        for length in (1, 33, 4096, problem.total_length):
            inputs = [whole_numbers(length, seed=seed) for seed in range(len(problem.inputs))]
            inputs = [x > 0 if dtype == "bool" else x for x, dtype in zip(inputs, problem.inputs, strict=True)]
            output, launch = operator.run(hardware, inputs, length, SCALAR)
            np.testing.assert_allclose(output, VECTOR[index][1](*inputs), rtol=1e-2)
        if hardware == problem.hardware:
            assert_launched_as_solved(launch, problem, tiling)


@pytest.mark.parametrize("index", range(len(ROWS) + 1))
def test_rows(built, index):
    (problem, tiling, buckets), operator = built[len(VECTOR) + index]
    for hardware in chips(problem):
        for rows, cols in ((2, 16), (3, 2051), (101, 17), (problem.rows, problem.cols)):
            inputs = row_inputs(problem, rows, cols)
            expected = DIRECT[problem.type](problem, *inputs).ravel()
            output, launch = operator.run(hardware, inputs, expected.size)
            np.testing.assert_allclose(output, expected, rtol=1e-2, atol=1e-6)
        if hardware == problem.hardware and problem.row_kernel().pads and not buckets:
            assert_launched_as_solved(launch, problem, tiling)


def test_inputs_that_do_not_match_are_refused(built):
    (problem, _, _), operator = built[0]
    with pytest.raises(RuntimeError, match="refused"):
        operator.run(problem.hardware, [whole_numbers(64), whole_numbers(65)], 64)
