"""The emitted kernel, run on NumPy. tests/hostcode checks the host part against the GetTiling model."""

import ast
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest

from tests.matmul.problems import VENDOR_TILING, matmul, searched
from tiling_tui.core.catalogue import set_language
from tiling_tui.core.source import Source
from tiling_tui.jobs.check import check
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.matmul.emit import code, overwrites
from tiling_tui.operators.matmul.kernel import _PyascKernel, kernel_lines, struct_member
from tiling_tui.operators.matmul.layout import Layout

A950 = "Ascend950PR_9579"
PROBLEMS = {
    "static": matmul(200, 300, 70, trans_b=True, fixed={"used_core_num": 6}),
    "split_k": matmul(40, 24, 1000, trans_a=True, extended=True, fixed={"single_core_k": 256}),
    "round_robin": matmul(200, 300, 64, has_bias=True, extended=True, fixed={"schedule": 1, "used_core_num": 3}),
    "nz": matmul(40, 208, 512, b_format="NZ", extended=True, fixed={"single_core_k": 256, "single_core_n": 64}),
    "nz_transposed": matmul(
        40,
        208,
        512,
        dtype="int8",
        b_format="NZ",
        trans_b=True,
        extended=True,
        fixed={"single_core_k": 256, "single_core_n": 48},
    ),
    "batch_in_groups": matmul(
        70, 50, 32, batch=7, has_bias=True, fixed={"single_core_m": 48, "single_core_n": 50, "used_core_num": 6}
    ),
    "batch_whole": matmul(
        30, 20, 16, batch=11, has_bias=True, fixed={"single_core_m": 30, "single_core_n": 20, "used_core_num": 4}
    ),
    "batch_round_robin": matmul(40, 40, 16, batch=3, extended=True, fixed={"schedule": 1, "used_core_num": 5}),
}


class Integer(int):
    def cast(self, _):
        return int(self)


class Memory:
    """A GlobalTensor on a flat array."""

    def set_global_buffer(self, array):
        self.array = array

    def __getitem__(self, part):
        return self.array[part]


class Matmul:
    """Stands in for the kernel's Matmul object."""

    def __init__(self, problem):
        self._problem, self._bias = problem, None
        self.set_tail(problem.M, problem.N, problem.K)

    def set_tensor_a(self, a, transposed):
        self._a = a, (1, self._problem.M) if transposed else (self._problem.K, 1)

    def set_tensor_b(self, b, transposed):
        self._b = b, transposed

    def set_bias(self, bias):
        self._bias = bias

    def set_tail(self, m, n, k):
        self._share = m, n, k

    def set_batch_num(self, count, _):
        self._count = count

    def iterate_all(self, c, atomic=0, matrix=0):
        (m, n, k), p = self._share, self._problem
        a = self._a[0][matrix * p.M * p.K :][offsets(m, k, self._a[1])]
        b = self._b[0][matrix * p.K * p.N :][stored_b(p, n, k).T if self._b[1] else stored_b(p, k, n)]
        place = matrix * p.M * p.N + offsets(m, n, (p.N, 1))
        c[place] = a @ b + (c[place] if atomic else 0) + (0 if self._bias is None else self._bias[matrix * p.N :][:n])

    def iterate_batch(self, c, *_):
        for matrix in range(self._count):
            self.iterate_all(c, matrix=matrix)

    def end(self):
        pass


def offsets(rows, columns, strides):
    return np.arange(rows)[:, None] * strides[0] + np.arange(columns) * strides[1]


def stored_b(problem, rows, columns):
    """Where the elements of a corner of B lie."""
    all_rows, all_columns = (problem.N, problem.K) if problem.trans_b else (problem.K, problem.N)
    if problem.b_format == "ND":
        return offsets(rows, columns, (all_columns, 1))
    c0, column = Layout(problem).b_c0, np.arange(columns)
    return np.arange(rows)[:, None] * c0 + column // c0 * all_rows * c0 + column % c0


def run_kernel(problem, tiling, tensors, mm):
    v = problem.shape | tiling
    struct = SimpleNamespace(**{struct_member(field, "pyasc"): Integer(value) for field, value in v.items()})
    for core in range(tiling["used_core_num"]):
        asc = MagicMock(GlobalTensor=Memory, get_block_idx=lambda core=core: core)
        asc.jit = lambda function=None, **_: function or (lambda function: function)
        asc.adv.Matmul.return_value = mm
        exec("\n".join(kernel_lines(Layout(problem), [v], "pyasc")), names := {"asc": asc})
        more = [tiling["used_core_num"], problem.batch][: max(2 * (problem.batch > 1), tiling["schedule"])]
        names["multiply"](*tensors, None, struct, *more)


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_the_kernel_computes_the_product(problem):
    tiling, rng, (m, n, k, batch) = searched(problem).best.tiling, np.random.default_rng(0), problem.shape.values()
    a, b = rng.integers(-5, 5, (batch, m, k)), rng.integers(-5, 5, (batch, k, n))
    bias, c = rng.integers(-5, 5, (batch, 1, n)) * problem.has_bias, np.zeros(batch * m * n, int)
    stored, flat_b = b.swapaxes(1, 2) if problem.trans_b else b, np.zeros((batch, k * n), int)
    flat_b[:, stored_b(problem, *stored.shape[1:])] = stored
    flat_a = (a.swapaxes(1, 2) if problem.trans_a else a).ravel()
    run_kernel(problem, tiling, [flat_a, flat_b.ravel(), *[bias.ravel()] * problem.has_bias, c], Matmul(problem))
    assert (c.reshape(batch, m, n) == a @ b + bias).all()


@pytest.mark.parametrize(("order", "step_m", "step_n"), [(0, 1, 1), (1, 1, 1), (0, 1, 2), (1, 3, 1)])
def test_a_fused_kernel_places_each_tile_once(order, step_m, step_n):
    """The steps are the same in both languages, so they are run in their Python spelling."""
    problem = matmul(70, 40, 16, kernel="mix")
    v = problem.shape | {"schedule": 0, "single_core_k": 16, "base_m": 16, "base_n": 16, "iterate_order": order}
    kernel, c = _PyascKernel(Layout(problem), [v]), np.zeros(70 * 40, int)
    struct = SimpleNamespace(**{f: Integer(x) for f, x in (v | {"step_m": step_m, "step_n": step_n}).items()})
    corners = []
    for tile in range(5 * 3):
        names = {"tiling": struct, "asc": MagicMock(), "height": 70, "width": 40, "N": 40, "m": 0, "n": 0, "tile": tile}
        exec("\n".join([*kernel.tile_order(), *kernel.tile_place()]), names)
        c[names["corner"] + offsets(names["tall"], names["wide"], (40, 1))] += 1
        corners.append(names["corner"])
    assert (c == 1).all()
    assert corners[1] == (16 * 40 if (order == 0) == (step_m * step_n == 1) else 16)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", ["static", "split_k", "round_robin"])
def test_the_code_says_what_the_kernel_must_do(name, language):
    set_language(language)
    problem = PROBLEMS[name]
    tiling = searched(problem).best.tiling
    cpp, pyasc = code(problem, tiling, "cpp"), code(problem, tiling, "pyasc")
    assert ast.parse(pyasc) and f"tiling.step_k_a = {tiling['step_ka']}\n" in pyasc
    assert ("round_robin" in cpp) == ("job += cores" in cpp) == ("CORES = 3;" in cpp) == (name == "round_robin")
    assert ("EnableMultiCoreSplitK(true)" in cpp) == ("n], 1);" in cpp) == (name == "split_k")


def quantised(soc="Ascend910B3", **fields):
    return matmul(256, 256, 256, soc, dtype="int8", bias_dtype="int32", **{"c_dtype": "float16"} | fields)


@pytest.mark.parametrize(
    ("problem", "wanted", "unwanted"),
    [
        (matmul(256, 256, 256), "#define ASCENDC_CUBE_ONLY", "SetLocalWorkspace"),
        (matmul(256, 256, 256, kernel="mix"), "GetTensorC", "ASCENDC_CUBE_ONLY"),
        (matmul(256, 256, 256, "Ascend310P3"), "SetLocalWorkspace", "ASCENDC_CUBE_ONLY"),
        (matmul(250, 256, 256, "Ascend310B1"), "set_transLength", "min("),
        (matmul(16, 16, 70000), "intrinsicsCheck */ true", "CFG_MDL;"),
        (matmul(16, 16, 70000, A950), "CFG_MDL;", "intrinsicsCheck"),
        (quantised(), "SetQuantScalar(", "SetQuantVector("),
        (quantised(dequant="tensor"), "SetQuantVector(scale[n])", "SetQuantScalar("),
        (quantised("Ascend310P3", c_dtype="int8"), "enVecND2NZ */ true", "tiling.shareUbSize"),
        (
            quantised(c_dtype="bfloat16", kernel="mix", dequant="tensor"),
            "ND_ALIGN, DataType::DT_INT32",
            "SetDequantType",
        ),
        (matmul(256, 256, 256, "Ascend310P3", b_dtype="int8"), "SetAntiQuantScalar(", "SetQuantScalar("),
        (matmul(256, 256, 256, A950, dtype="float4_e2m1", mx=True), "set_mxTypePara(16843009)", "IterateBatch"),
        (PROBLEMS["batch_whole"], "BatchMode::BATCH_LESS_THAN_L1", "CFG_MDL"),
        (matmul(30, 20, 16, "Ascend310B1", batch=9), "job < batch * shares", "mm.IterateBatch"),
    ],
)
def test_the_code_has_what_this_chip_and_these_types_need(problem, wanted, unwanted):
    cpp = code(problem, searched(problem).best.tiling, "cpp")
    assert wanted in cpp and unwanted not in cpp


def test_pyasc_gets_only_what_it_can_express():
    def pyasc(problem):
        return code(problem, searched(problem).best.tiling, "pyasc")

    plain, in_bfloat16 = pyasc(PROBLEMS["static"]), pyasc(matmul(64, 64, 64, dtype="bfloat16"))
    assert "matmul_cube_only=True" in plain and "get_mdl_config()" in plain and "min(" not in plain
    assert "def make_tiling" in in_bfloat16 and "asc.jit" not in in_bfloat16
    assert ast.parse(pyasc(matmul(64, 64, 64, A950, dtype="float8_e5m2"))).body == []


@pytest.mark.parametrize(
    ("soc", "changes", "trans_length", "share_ub_size"),
    [
        (
            "Ascend310P3",
            {"base_m": 64, "base_n": 112, "base_k": 256, "step_ka": 1, "step_kb": 1, "single_core_n": 100},
            57344,
            28672 + 8224,
        ),
        ("Ascend310P3", {"base_n": 128, "step_kb": 1}, (256 + 16) * 128 * 2, 65536),
        ("Ascend310P3", {"base_n": 128, "step_ka": 5, "step_kb": 1}, 320 * 128 * 2, 65536),
        ("Ascend310B1", {"single_core_k": 1000}, (256 + 16) * 256 * 2, 128 * 32),
    ],
)
def test_the_ub_sizes_are_those_of_our_own_blocks(soc, changes, trans_length, share_ub_size):
    problem = matmul(1024, 1024, 1024, soc)
    written = overwrites(Layout(problem), operator_for(problem).complete(VENDOR_TILING | changes))
    assert (written["trans_length"], written["share_ub_size"]) == (trans_length, share_ub_size)


@pytest.mark.parametrize(
    "problem",
    [
        matmul(17, 100, 40, fixed={"base_m": 128, "base_n": 256}),
        matmul(16, 65536, 64, dtype="float32", fixed={"base_n": 1024}),
    ],
)
def test_a_block_that_get_tiling_would_refuse_is_written_afterwards(problem):
    tiling = searched(problem).best.tiling
    report = check(Source("tiling.cpp", code(problem, tiling, "cpp")))
    assert report.fields["get_tiling"] == 0 and report.fields["tiling"]["base_n"] == tiling["base_n"]
