"""Problems for the MatMul tests, built without the reader so that a chip can be as small as a test needs."""

from tiling_tui.chips.table import find_chip
from tiling_tui.core.control import Control
from tiling_tui.operators.common_rules import user_constraints
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.problems import UbBuffer
from tiling_tui.terms.expressions import parse_amount, parse_condition

NAMES = MatmulProblem.shape_fields + MatmulProblem.result_fields

VENDOR_TILING = {
    "base_m": 128, "base_n": 256, "base_k": 64, "single_core_m": 1024, "single_core_n": 1024, "step_ka": 4,
    "step_kb": 4, "depth_a1": 8, "depth_b1": 8, "db_l0a": 2, "db_l0b": 2, "db_l0c": 1, "iterate_order": 0,
}  # fmt: skip


def conditions(*texts):
    return tuple(parse_condition(text, NAMES) for text in texts)


def buffers(*sizes):
    return tuple(UbBuffer("own", parse_amount(size, NAMES)) for size in sizes)


def matmul(m=4096, n=4096, k=4096, soc="Ascend910B3", hardware=None, dtype="float16", **fields):
    chip = find_chip(soc)
    types = {"a_dtype": dtype, "b_dtype": dtype, "c_dtype": "int32" if dtype == "int8" else "float32"}
    return MatmulProblem(chip=chip, hardware=chip.hardware._replace(**hardware or {}), M=m, N=n, K=k, **types | fields)


def searched(problem, control=None):
    return operator_for(problem).search(control or Control(), runners_up=True)


def broken(problem, tiling, *, in_space=False):
    """The names of the constraints that a tiling breaks."""
    operator = operator_for(problem)
    rules = [*operator.rules(), *([*operator.space(), *user_constraints(problem)] if in_space else [])]
    values = problem.shape | operator.complete(tiling)
    return sorted({rule.name for rule in rules if not rule.holds(values)})
