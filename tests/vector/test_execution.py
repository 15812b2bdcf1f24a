"""Runs the solver's tilings with NumPy, as a kernel would, against a direct computation.

For the vector cores the loops are driven by the emitted code, and the data passes through buffers of the budgeted size.
"""

import random
from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tests.vector.cases import as_python, problem_of, searched, small_document, with_demands
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.listing import host_code
from tiling_tui.terms.arithmetic import ceil_div


class Output:
    def __init__(self, *shape):
        self.values, self.writes = np.zeros(shape), np.zeros(shape, int)

    def write(self, place, values):
        assert self.values[place].shape == np.shape(values), "the write runs past the tensor"
        self.values[place] += values
        self.writes[place] += 1


class Kernel:
    def __init__(self, problem, tiling):
        self.problem, self.tiling = problem, tiling
        vars(self).update(as_python(host_code(problem, tiling, "pyasc")))
        self._sizes = {name: size for name, size, _ in operator_for(problem).memory_use(tiling)[0].allocations}

    def hold(self, buffer, data):
        assert data.nbytes <= self._sizes[buffer]
        return data

    def load(self, buffer, x, row, count, chunk):
        """The rows of a chunk, with a padding that spoils any result that it reaches."""
        tile, first, cols = (
            np.full((count, self.TILE_COLS), np.nan, x.dtype),
            chunk * self.TILE_COLS,
            self.chunk_cols(chunk),
        )
        tile[:, :cols] = x[row : row + count, first : first + cols]
        return self.hold(buffer, tile)

    def row_tiles(self):
        for core in range(self.BLOCK_DIM):
            output = self.first_output(core)
            while output < self.first_output(core + 1):
                pair = [self.row_j(output, self.row_i(output))] if hasattr(self, "row_j") else []
                count = self.tile_outputs(output, self.first_output(core + 1), *pair)
                assert self.problem.handles_tails is not False or count == self.TILE_ROWS
                yield output, count
                output += count


def kernels(kind):
    rng = random.Random(f"run {kind}")
    problems = [problem_of(with_demands(rng, small_document(rng, kind))) for _ in range(30)]
    found = [Kernel(p, best.tiling) for p in problems if (best := searched(p).best)]
    assert len(found) > 15
    return found


def data(dtype, *shape):
    """Small whole numbers, so that sums are exact and rows have equal elements."""
    return np.random.default_rng(0).integers(-3, 4, shape).astype(dtype)


def assert_right(output, expected, writes=1):
    assert (output.writes == writes).all()
    np.testing.assert_allclose(output.values, expected, rtol=1e-5)


def test_vector():
    for kernel in kernels("vector"):
        problem = kernel.problem
        inputs, output = data(problem.dtype, problem.num_inputs, problem.total_length), Output(problem.total_length)
        for core in range(kernel.BLOCK_DIM):
            assert kernel.tile_count(core) <= kernel.TILE_NUM * kernel.BUF_NUM
            for tile in range(kernel.tile_count(core)):
                count = kernel.TILE_LENGTH if kernel.tiling["exact"] else kernel.tile_elements(core, tile)
                place = slice(kernel.tile_offset(core, tile), kernel.tile_offset(core, tile) + count)
                assert place.stop <= problem.total_length and place.start * kernel.ELEMENT_BYTES % 32 == 0
                tiles = [kernel.hold("x0" if len(inputs) > 1 else "x", x[place]) for x in inputs]
                output.write(place, sum(tiles))
        assert_right(output, inputs.sum(axis=0))


def test_reduce():
    for kernel in kernels("reduce"):
        problem, fold = kernel.problem, getattr(np, kernel.problem.op)
        x, output = data(problem.dtype, problem.rows, problem.cols), Output(problem.rows)
        for row, count in kernel.row_tiles():
            partials = []
            for chunk in range(kernel.CHUNKS):
                tile = kernel.load("x", x, row, count, chunk)
                work = kernel.hold("work", tile.astype(np.float32)) if problem.dtype == "float16" else tile
                partials.append(kernel.hold("partial", fold(work[:, : kernel.chunk_cols(chunk)], axis=1)))
            output.write(slice(row, row + count), kernel.hold("y", fold(partials, axis=0).astype(x.dtype)))
        assert_right(output, fold(x.astype(float), axis=1))


def distance_terms(difference, p):
    if p == 0:
        return (difference != 0).astype(np.float32)
    if p == 2:
        return difference * difference
    with np.errstate(divide="ignore"):
        return abs(difference) if p in (1, np.inf) else np.exp(np.float32(p) * np.log(abs(difference)))


def scipy_distances(x, p):
    return pdist(x, "hamming") * x.shape[1] if p == 0 else pdist(x, "minkowski", p=p)


def test_pdist():
    found = kernels("pdist")
    assert {kernel.problem.p for kernel in found} == {0, 1, 2, 3.5, np.inf}
    for kernel in found:
        problem, p = kernel.problem, kernel.problem.p
        x, output, fold = data(problem.dtype, problem.rows, problem.cols), Output(kernel.OUTPUTS), np.sum
        if p == np.inf:
            fold = np.max
        for first, count in kernel.row_tiles():
            partials = []
            for chunk in range(kernel.CHUNKS):
                x_i = kernel.load("x_i", x, kernel.row_i(first), 1, chunk)
                x_j = kernel.load("x_j", x, kernel.row_j(first, kernel.row_i(first)), count, chunk)
                difference = kernel.hold("diff", x_j.astype(np.float32) - x_i.astype(np.float32))
                terms = distance_terms(difference[:, : kernel.chunk_cols(chunk)], p)
                partials.append(kernel.hold("partial", fold(terms, axis=1)))
            total = kernel.hold("total", fold(partials, axis=0))
            output.write(slice(first, first + count), total if p in (0, np.inf) else total ** (1 / p))
        assert_right(output, scipy_distances(x.astype(float), p))


def cut(start, stop, piece):
    return [slice(first, min(first + piece, stop)) for first in range(start, stop, piece)]


def run_matmul(a, b, tiling):
    (m, k), n = a.shape, b.shape[1]
    output, cores = Output(m, n), tiling["used_core_num"]
    axes = (cut(0, size, tiling[f"single_core_{axis}"]) for axis, size in (("k", k), ("n", n), ("m", m)))
    shares = list(product(*axes))
    for core in range(cores):
        for depth, columns, rows in shares[core::cores] if tiling["schedule"] else [shares[core]]:
            slices = cut(depth.start, depth.stop, tiling["base_k"])
            blocks = cut(rows.start, rows.stop, tiling["base_m"]), cut(columns.start, columns.stop, tiling["base_n"])
            for i, j in product(*blocks):
                output.write((i, j), sum(a[i, part] @ b[part, j] for part in slices))
    return output


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kernel": "mix"},
        {"extended": True},
        {"extended": True, "fixed": {"single_core_k": 128}},
        {"extended": True, "fixed": {"schedule": "round_robin"}},
    ],
)
def test_matmul(options):
    rng = random.Random(str(options))
    for _ in range(3):
        m, n, k = rng.randint(70, 200), rng.randint(70, 200), rng.randint(130, 250)
        chip = {"aic_core_num": 4, "aiv_core_num": 8, "L0C_SIZE": 8192, "L0A_SIZE": 4096, "L0B_SIZE": 4096}
        tiling = searched(problem_of({"type": "matmul", "M": m, "N": n, "K": k} | chip | options)).best.tiling
        a, b = data(float, m, k), data(float, k, n)
        # Under split-K each share of K adds its part to the output, once.
        assert_right(run_matmul(a, b, tiling), a @ b, writes=ceil_div(k, tiling["single_core_k"]))
