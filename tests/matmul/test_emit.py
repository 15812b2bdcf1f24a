"""The kernel sketch in the emitted code. tests/hostcode checks the host part against the GetTiling model."""

import ast
from types import SimpleNamespace

import numpy as np
import pytest

from tests.matmul.problems import matmul, searched
from tiling_tui.cann.gettiling.verdict import judge
from tiling_tui.core.catalogue import set_language
from tiling_tui.operators.matmul.emit import code, kernel_sketch, setter_calls

PROBLEMS = {
    "static": matmul(200, 300, 70, trans_b=True, fixed={"used_core_num": 6}),
    "split_k": matmul(40, 24, 1000, trans_a=True, extended=True, fixed={"single_core_k": 256}),
    "round_robin": matmul(200, 300, 64, has_bias=True, extended=True, fixed={"schedule": 1, "used_core_num": 3}),
}


class Matmul:
    """Stands in for the kernel's Matmul object, on flat arrays."""

    def __init__(self, problem, tiling):
        self._problem, self._bias = problem, None
        self.set_tail(*(tiling[f"single_core_{axis}"] for axis in "mnk"))

    def set_tensor_a(self, a, transposed):
        self._a = a, (1, self._problem.M) if transposed else (self._problem.K, 1)

    def set_tensor_b(self, b, transposed):
        self._b = b, (1, self._problem.K) if transposed else (self._problem.N, 1)

    def set_bias(self, bias):
        self._bias = bias

    def set_tail(self, m, n, k):
        self._share = m, n, k

    def iterate_all(self, c, atomic=0):
        m, n, k = self._share
        product = self._a[0][offsets(m, k, self._a[1])] @ self._b[0][offsets(k, n, self._b[1])]
        place = offsets(m, n, (self._problem.N, 1))
        c[place] = product + (c[place] if atomic else 0) + (0 if self._bias is None else self._bias[:n])

    def end(self):
        pass


def offsets(rows, columns, strides):
    return np.arange(rows)[:, None] * strides[0] + np.arange(columns) * strides[1]


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_the_sketch_computes_the_product(problem):
    tiling, rng = searched(problem).best.tiling, np.random.default_rng(0)
    a, b = rng.integers(-5, 5, (problem.M, problem.K)), rng.integers(-5, 5, (problem.K, problem.N))
    bias, c = rng.integers(-5, 5, problem.N) * problem.has_bias, np.zeros(problem.M * problem.N, int)
    tensors = {"a": (a.T if problem.trans_a else a).ravel(), "b": (b.T if problem.trans_b else b).ravel()}
    for core in range(tiling["used_core_num"]):
        names = {"asc": SimpleNamespace(get_block_idx=lambda core=core: core), "mm": Matmul(problem, tiling)}
        exec("\n".join(kernel_sketch(problem, tiling, "pyasc")), {**names, **tensors, "bias": bias, "c": c})
    assert (c.reshape(problem.M, problem.N) == a @ b + bias).all()


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_the_code_says_what_the_kernel_must_do(name, language):
    set_language(language)
    problem = PROBLEMS[name]
    tiling = searched(problem).best.tiling
    cpp, pyasc = code(problem, tiling, "cpp"), code(problem, tiling, "pyasc")
    assert ast.parse(pyasc) and f"tiling.step_k_a = {tiling['step_ka']}\n" in pyasc
    assert ("round_robin" in cpp) == ("share += 3" in cpp) == (name == "round_robin")
    assert ("EnableMultiCoreSplitK(true)" in cpp) == ("n], 1);" in cpp) == (name == "split_k")


@pytest.mark.parametrize(
    "problem",
    [
        matmul(17, 100, 40, fixed={"base_m": 128, "base_n": 256}),
        matmul(16, 65536, 64, dtype="float32", fixed={"base_n": 1024}),
    ],
)
def test_a_block_that_get_tiling_would_refuse_is_written_afterwards(problem):
    tiling = searched(problem).best.tiling
    assert judge(problem.chip, "MultiCoreMatmulTiling", list(setter_calls(problem, tiling))).code == 0
    assert f"tiling.set_baseN({tiling['base_n']});" in code(problem, tiling, "cpp")
