"""What a tiling occupies on the chip. Sizes work on integers and on symbolic terms alike."""

from math import lcm

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.operators.matmul.dtype_rules import MatmulTypes, is_quantised
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.problems import SCHEDULES
from tiling_tui.terms.arithmetic import Number, ceil_div, larger, round_up

STATIC, ROUND_ROBIN = SCHEDULES.index("static"), SCHEDULES.index("round_robin")
ACCUMULATOR_BYTES = 4
SCALE_BYTES = 8
"""One column's dequantisation scale."""
API_BLOCK_UNIT = 16
"""The Matmul API takes blocks in multiples of this, whatever the cube's own fractal."""
SHARES_PER_MIX_BLOCK = 2


def pieces(length: Number, piece: Number) -> Number:
    """How many pieces cover a length. A piece of 0, which a user's tiling may hold, counts as 1."""
    return ceil_div(length, larger(piece, 1))


class Layout:
    """The sizes and units that follow from a problem's types and its chip."""

    def __init__(self, problem: MatmulProblem) -> None:
        hardware = problem.hardware
        self.problem = problem
        self.a_bytes, self.b_bytes = BYTES[problem.a_dtype], BYTES[problem.b_dtype]
        self.c_bytes = BYTES[problem.c_dtype]
        m, n, k = problem.M, problem.N, problem.K
        self.footprint = m * k * self.a_bytes + k * n * self.b_bytes + m * n * self.c_bytes
        """The bytes of A, B and C."""
        self.c0 = max(hardware.DATABLOCK_SIZE // self.a_bytes, 1)
        self.block_unit = lcm(API_BLOCK_UNIT, hardware.FRACTAL_DIM)
        self.k_unit = lcm(self.block_unit, self.c0)
        """Suits both the manual and CANN's own output, so the solver keeps to it."""
        self.legal_k_unit = self.c0 if problem.trans_b and not problem.trans_a else self.block_unit
        self._m_padding = self.c0 if problem.trans_a and self.a_bytes == 1 else 1
        self._n_padding = hardware.DATABLOCK_SIZE if not problem.trans_b and self.b_bytes == 1 else 1
        self._ka_padding = API_BLOCK_UNIT if problem.trans_a and self.a_bytes == 4 else 1
        self._kb_padding = API_BLOCK_UNIT if not problem.trans_b and self.b_bytes == 4 else 1

        self.has_bias_table = problem.has_bias and hardware.BT_SIZE > 0
        self.bias_bytes = BYTES[problem.bias_dtype] if self.has_bias_table else 0
        self.is_quantised = is_quantised(MatmulTypes(problem.a_dtype, problem.b_dtype, problem.c_dtype))
        self.scale_bytes = SCALE_BYTES if problem.dequant == "tensor" else 0
        self.writes_through_ub = problem.chip.traits.matmul_writes_through_ub

        counts_vector_cores = problem.kernel == "mix" and problem.chip.has_split_cores
        self.cores_per_block = SHARES_PER_MIX_BLOCK if counts_vector_cores else 1
        self.core_field = "aiv_core_num" if counts_vector_cores else "aic_core_num"
        self.core_limit: int = min(getattr(hardware, self.core_field), self.cores_per_block * hardware.aic_core_num)

    def launch_blocks(self, used_core_num: Number) -> Number:
        return ceil_div(used_core_num, self.cores_per_block)

    def l0a_block(self, base_m: Number, base_k: Number) -> Number:
        return base_m * base_k * self.a_bytes

    def l0b_block(self, base_n: Number, base_k: Number) -> Number:
        return base_n * base_k * self.b_bytes

    def l0c_block(self, base_m: Number, base_n: Number) -> Number:
        return base_m * base_n * ACCUMULATOR_BYTES

    def bias_table(self, base_n: Number) -> Number:
        """The kernel keeps a bias at the accumulator's width, whatever its type."""
        return base_n * ACCUMULATOR_BYTES if self.has_bias_table else 0

    def l1_a_block(self, base_m: Number, base_k: Number) -> Number:
        return _padded(base_m, self._m_padding) * _padded(base_k, self._ka_padding) * self.a_bytes

    def l1_b_block(self, base_n: Number, base_k: Number) -> Number:
        return _padded(base_n, self._n_padding) * _padded(base_k, self._kb_padding) * self.b_bytes

    def l1_extras(self, base_n: Number, step_n: Number) -> Number:
        """One block's bias, and a scale for each column that L1 holds."""
        bias = base_n * self.bias_bytes
        return bias + base_n * step_n * self.scale_bytes if self.scale_bytes else bias


def _padded(length: Number, unit: int) -> Number:
    return length if unit == 1 else round_up(length, unit)
