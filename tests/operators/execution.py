"""Runs the solver's tilings with NumPy, as a kernel would, against a direct computation.

For the vector cores the loops are driven by the emitted code, and the data passes through buffers of the budgeted size.
"""

from itertools import product

import numpy as np

from tests.operators.direct import DIRECT, EPSILON, row_inputs, whole_numbers
from tests.vector.cases import as_python
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.listing import host_code
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.rows.passes import PassProblem, Statistic
from tiling_tui.operators.rows.pdist import PdistProblem
from tiling_tui.operators.rows.reduce import ReduceProblem
from tiling_tui.operators.vector.problem import VectorProblem
from tiling_tui.terms.arithmetic import ceil_div

CALLS = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide, "Exp": np.exp}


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

    def widened(self, x, row, count, chunk):
        tile = self.load("x", x, row, count, chunk)
        work = self.hold("work", tile.astype(np.float32)) if x.dtype == np.float16 else tile
        return work[:, : self.chunk_cols(chunk)]

    def row_tiles(self):
        for core in range(self.BLOCK_DIM):
            output = self.first_output(core)
            while output < self.first_output(core + 1):
                pair = [self.row_j(output, self.row_i(output))] if hasattr(self, "row_j") else []
                count = self.tile_outputs(output, self.first_output(core + 1), *pair)
                assert self.problem.handles_tails is not False or count == self.TILE_ROWS
                yield output, count
                output += count


def assert_right(output, expected, writes=1):
    assert (output.writes == writes).all()
    np.testing.assert_allclose(output.values, expected, rtol=1e-5, atol=1e-5)


def execute_vector(problem, tiling):
    kernel, output = Kernel(problem, tiling), Output(problem.total_length)
    inputs = whole_numbers(problem.num_inputs, problem.total_length).astype(problem.dtype)
    for core in range(kernel.BLOCK_DIM):
        assert kernel.tile_count(core) <= kernel.TILE_NUM * kernel.BUF_NUM
        for tile in range(kernel.tile_count(core)):
            count = kernel.TILE_LENGTH if tiling["exact"] else kernel.tile_elements(core, tile)
            place = slice(kernel.tile_offset(core, tile), kernel.tile_offset(core, tile) + count)
            assert place.stop <= problem.total_length and place.start * kernel.ELEMENT_BYTES % 32 == 0
            output.write(place, sum(kernel.hold("x0" if len(inputs) > 1 else "x", x[place]) for x in inputs))
    assert_right(output, inputs.sum(axis=0))


def execute_reduce(problem, tiling):
    kernel, fold, output = Kernel(problem, tiling), getattr(np, problem.op), Output(problem.rows)
    x = whole_numbers(problem.rows, problem.cols).astype(problem.dtype)
    for row, count in kernel.row_tiles():
        chunks = (kernel.widened(x, row, count, chunk) for chunk in range(kernel.CHUNKS))
        partials = [kernel.hold("partial", fold(work, axis=1)) for work in chunks]
        output.write(slice(row, row + count), kernel.hold("y", fold(partials, axis=0).astype(x.dtype)))
    assert_right(output, DIRECT["reduce"](problem, x.astype(float)))


def execute_passes(problem, tiling):
    """From the type's own steps: all on one reading of a whole row, and otherwise pass by pass."""
    kernel, rows, output = Kernel(problem, tiling), problem.row_kernel(), Output(problem.rows, problem.cols)
    x, *weights = row_inputs(problem, problem.rows, problem.cols)
    passes = rows.long_passes() if kernel.CHUNKS > 1 else [problem.steps]
    for row, count in kernel.row_tiles():
        folded = {step.name: [] for step in problem.steps if isinstance(step, Statistic)}
        operands = {}
        for steps, chunk in product(passes, range(kernel.CHUNKS)):
            work = kernel.widened(x.astype(problem.dtype), row, count, chunk)
            columns = slice(chunk * kernel.TILE_COLS, chunk * kernel.TILE_COLS + kernel.chunk_cols(chunk))
            for name, weight in zip(rows.weights, weights, strict=True):
                operands[name] = kernel.hold(name, weight[columns].astype(np.float32))
            for step in steps:
                if isinstance(step, Statistic):
                    fold = getattr(np, step.fold)
                    folded[step.name].append(fold(work * work if step.of_squares else work, axis=1, keepdims=True))
                    value = fold(folded[step.name], axis=0) / (problem.cols if step.is_mean else 1)
                    operands[step.name] = np.sqrt(value + EPSILON) if step.is_root else value
                else:
                    work = CALLS[step.call](work, *([operands[step.operand]] if step.operand else []))
            if steps is passes[-1]:
                kernel.hold("y", work.astype(problem.dtype))
                output.write((slice(row, row + count), columns), work)
    assert_right(output, DIRECT[problem.type](problem, x, *weights))


def distance_terms(difference, p):
    if p == 0:
        return (difference != 0).astype(np.float32)
    if p == 2:
        return difference * difference
    with np.errstate(divide="ignore"):
        return abs(difference) if p in (1, np.inf) else np.exp(np.float32(p) * np.log(abs(difference)))


def execute_pdist(problem, tiling):
    kernel, p, x = Kernel(problem, tiling), problem.p, whole_numbers(problem.rows, problem.cols).astype(problem.dtype)
    output, fold = Output(kernel.OUTPUTS), np.max if p == np.inf else np.sum
    for first, count in kernel.row_tiles():
        partials, i = [], kernel.row_i(first)
        for chunk in range(kernel.CHUNKS):
            x_i, x_j = kernel.load("x_i", x, i, 1, chunk), kernel.load("x_j", x, kernel.row_j(first, i), count, chunk)
            difference = kernel.hold("diff", x_j.astype(np.float32) - x_i.astype(np.float32))
            terms = distance_terms(difference[:, : kernel.chunk_cols(chunk)], p)
            partials.append(kernel.hold("partial", fold(terms, axis=1)))
        total = kernel.hold("total", fold(partials, axis=0))
        output.write(slice(first, first + count), total if p in (0, np.inf) else total ** (1 / p))
    assert_right(output, DIRECT["pdist"](problem, x.astype(float)))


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


def execute_matmul(problem, tiling):
    a, b = whole_numbers(problem.M, problem.K), whole_numbers(problem.K, problem.N)
    # Under split-K each share of K adds its part to the output, once.
    assert_right(run_matmul(a, b, tiling), a @ b, writes=ceil_div(problem.K, tiling["single_core_k"]))


EXECUTORS = {
    MatmulProblem: execute_matmul,
    VectorProblem: execute_vector,
    ReduceProblem: execute_reduce,
    PdistProblem: execute_pdist,
    PassProblem: execute_passes,
}


def execute(problem, tiling):
    (executor,) = (executor for kind, executor in EXECUTORS.items() if isinstance(problem, kind))
    executor(problem, tiling)
