"""What a tiling occupies on the chip. Sizes work on integers and on symbolic terms alike."""

from functools import reduce
from math import lcm
from typing import NamedTuple

from tiling_tui.chips.dtypes import BITS
from tiling_tui.operators.interface import Values
from tiling_tui.operators.matmul.dtype_rules import MatmulTypes, is_quantised, needs_vector_dequant
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.problems import SCHEDULES
from tiling_tui.terms.arithmetic import Number, ceil_div, choose, larger, round_up

STATIC, ROUND_ROBIN = SCHEDULES.index("static"), SCHEDULES.index("round_robin")
ACCUMULATOR_BYTES = 4
SCALE_BYTES = 8
"""One column's dequantisation scale."""
API_BLOCK_UNIT = 16
"""The Matmul API takes blocks in multiples of this, whatever the cube's own fractal."""
SHARES_PER_MIX_BLOCK = 2
C0_BYTES = 32
"""One row of a fractal."""
MX_K_UNIT = 64
"""One MX scale of a byte serves 32 elements along K, and scales are stored in pairs."""
NEUTRAL_MX_FACTORS = 0x01010101
BANK_CONFLICT_ROW = 256
"""A panel whose rows are a multiple of this many elements is padded on its way through UB."""


class MxFactors(NamedTuple):
    """The bytes of mxTypePara: how many times as much of an axis one transfer of scales covers as one of A or B."""

    ka: int
    kb: int
    m: int
    n: int


def pieces(length: Number, piece: Number) -> Number:
    """How many pieces cover a length. A piece of 0, which a user's tiling may hold, counts as 1."""
    return ceil_div(length, larger(piece, 1))


def bytes_of(elements: Number, bits: int) -> Number:
    return elements * (bits // 8) if bits % 8 == 0 else ceil_div(elements, 8 // bits)


def mx_scales(k: Number) -> Number:
    """For one row of A or one column of B."""
    return 2 * ceil_div(k, MX_K_UNIT)


def ub_padding(v: Values, a_bits: int, b_bits: int, trans_a: bool, trans_b: bool) -> Number:
    """Where ND inputs pass through UB, the room to fill up stored rows that end off a 32 B block. A and B share it."""
    a_row, a_rows = ("single_core_m", "base_k") if trans_a else ("single_core_k", "base_m")
    b_row, b_rows = ("single_core_k", "base_n") if trans_b else ("single_core_n", "base_k")
    return larger(
        choose(v[a_row] * a_bits // 8 % C0_BYTES != 0, C0_BYTES * v[a_rows], 0),
        choose(v[b_row] * b_bits // 8 % C0_BYTES != 0, C0_BYTES * v[b_rows], 0),
    )


class Layout:
    """The sizes and units that follow from a problem's types and its chip."""

    def __init__(self, problem: MatmulProblem) -> None:
        hardware, traits = problem.hardware, problem.chip.traits
        self.problem = problem
        types = MatmulTypes(problem.a_dtype, problem.b_dtype, problem.c_dtype)
        self.dequantises_in_ub = problem.is_fused and needs_vector_dequant(problem.chip, types)
        self.cube_c_dtype = "int32" if self.dequantises_in_ub else problem.c_dtype
        """What the Matmul object is told, and writes."""
        self.is_quantised = is_quantised(types) and not self.dequantises_in_ub
        self.a_bits, self.b_bits, self.c_bits = BITS[problem.a_dtype], BITS[problem.b_dtype], BITS[self.cube_c_dtype]
        self.a_bytes, self.b_bytes = (bits // 8 or bits / 8 for bits in (self.a_bits, self.b_bits))
        self.c_bytes = self.c_bits // 8
        m, n, k = problem.M, problem.N, problem.K
        inputs = bytes_of(m * k, self.a_bits) + bytes_of(k * n, self.b_bits) + problem.mx * (m + n) * mx_scales(k)
        self.footprint: int = problem.batch * (inputs + m * n * BITS[problem.c_dtype] // 8)
        """The bytes of A, B and C, and of any MX scales."""

        self.c0, self.b_c0 = (max(hardware.DATABLOCK_SIZE * 8 // bits, 1) for bits in (self.a_bits, self.b_bits))
        self.block_unit = lcm(API_BLOCK_UNIT, hardware.FRACTAL_DIM)
        self.k_unit = lcm(self.block_unit, self.c0, MX_K_UNIT if problem.mx else 1)
        """Suits both the manual and CANN's own output, so the solver keeps to it."""
        self.legal_k_unit = self.c0 if problem.trans_b and not problem.trans_a else self.block_unit
        packed = (
            problem.tiling_members.get("mx_type_para", NEUTRAL_MX_FACTORS) if problem.tiling else NEUTRAL_MX_FACTORS
        )
        self.mx_factors = MxFactors(*((packed >> shift) & 0xFF for shift in (0, 8, 16, 24)))
        self.is_nz = problem.b_format == "NZ"
        self.share_units = (
            API_BLOCK_UNIT if problem.trans_a and self.a_bits < 8 else 1,
            max(API_BLOCK_UNIT, 1 if problem.trans_b else self.b_c0)
            if self.is_nz
            else API_BLOCK_UNIT if not problem.trans_b and self.b_bits < 8 else 1,
        )  # fmt: skip
        """Of M and N. A share starts on a fractal of an NZ matrix, and never inside a byte."""
        self._m_padding = self.c0 if problem.trans_a and self.a_bits <= 8 else 1
        self._n_padding = self.b_c0 if not problem.trans_b and self.b_bits <= 8 else 1
        self._ka_padding = API_BLOCK_UNIT if problem.trans_a and self.a_bits == 32 else 1
        self._kb_padding = API_BLOCK_UNIT if not problem.trans_b and self.b_bits == 32 else 1

        self.has_bias_table = problem.has_bias and hardware.BT_SIZE > 0
        self.bias_bytes = BITS[problem.bias_dtype] // 8 if self.has_bias_table else 0
        self.scale_bytes = SCALE_BYTES if problem.dequant == "tensor" and not self.dequantises_in_ub else 0
        self.writes_through_ub = traits.matmul_writes_through_ub
        self.pads_rows_in_ub = traits.matmul_pads_rows_in_ub
        self.converts_in_ub = self.writes_through_ub and (
            self.c_bits == 8 or self.scale_bytes > 0 or self.a_bits != self.b_bits
        )
        """Whether the API also works in a second `trans_length` of UB: for an int8 C, column scales, or an int8 B."""
        self.adds_atomically = traits.atomic_dtypes is None or self.cube_c_dtype in traits.atomic_dtypes

        counts_vector_cores = problem.is_fused and problem.chip.has_split_cores
        self.cores_per_block = SHARES_PER_MIX_BLOCK if counts_vector_cores else 1
        self.core_field = "aiv_core_num" if counts_vector_cores else "aic_core_num"
        self.core_limit: int = min(getattr(hardware, self.core_field), self.cores_per_block * hardware.aic_core_num)

    def launch_blocks(self, used_core_num: Number) -> Number:
        return ceil_div(used_core_num, self.cores_per_block)

    def overlong_rows(self) -> tuple[int, int]:
        """The stored rows of A and of B, where one instruction cannot step over them, and otherwise 0."""
        problem, longest = self.problem, self.problem.chip.traits.matmul_longest_row
        a, b = (
            problem.M if problem.trans_a else problem.K,
            0 if self.is_nz else problem.K if problem.trans_b else problem.N,
        )
        return a * (a > longest > 0), b * (b > longest > 0)

    def l0a_block(self, base_m: Number, base_k: Number) -> Number:
        return bytes_of(base_m * base_k, self.a_bits)

    def l0b_block(self, base_n: Number, base_k: Number) -> Number:
        return bytes_of(base_n * base_k, self.b_bits)

    def l0c_block(self, base_m: Number, base_n: Number) -> Number:
        return base_m * base_n * ACCUMULATOR_BYTES

    def bias_table(self, base_n: Number) -> Number:
        """The kernel keeps a bias at the accumulator's width, whatever its type."""
        return base_n * ACCUMULATOR_BYTES if self.has_bias_table else 0

    def l1_a_block(self, base_m: Number, base_k: Number) -> Number:
        """With its part of the MX scales. B's is alike."""
        block = bytes_of(_padded(base_m, self._m_padding) * _padded(base_k, self._ka_padding), self.a_bits)
        return (
            block + base_m * mx_scales(base_k) * (self.mx_factors.ka * self.mx_factors.m) if self.problem.mx else block
        )

    def l1_b_block(self, base_n: Number, base_k: Number) -> Number:
        block = bytes_of(_padded(base_n, self._n_padding) * _padded(base_k, self._kb_padding), self.b_bits)
        return (
            block + base_n * mx_scales(base_k) * (self.mx_factors.kb * self.mx_factors.n) if self.problem.mx else block
        )

    def l1_extras(self, base_n: Number, step_n: Number) -> Number:
        """One block's bias, and a scale for each column that L1 holds."""
        bias = base_n * self.bias_bytes
        return bias + base_n * step_n * self.scale_bytes if self.scale_bytes else bias

    def ub_padding(self, v: Values) -> Number:
        """For the inputs, and one block more for a C whose rows pass through UB and end off a block."""
        padding = ub_padding(v, self.a_bits, self.b_bits, self.problem.trans_a, self.problem.trans_b)
        if not self.writes_through_ub:
            return padding
        return padding + choose(v["single_core_n"] * self.c_bytes % C0_BYTES != 0, C0_BYTES, 0)

    def ub_c_tile(self, v: Values) -> Number:
        return v["base_m"] * v["base_n"] * self.c_bytes if self.writes_through_ub else 0

    def trans_length(self, v: Values, in_panels: bool = True) -> Number:
        """The most that passes through UB at once. The MDL template moves whole panels, and Norm single blocks."""
        problem = self.problem

        def staged(side: str, step: str, k_step: str, bits: int, rows_run_along_k: bool) -> Number:
            across, along = v[side] * v[step], v["base_k"] * v[k_step]
            rows, row = (across, along) if rows_run_along_k else (along, across)
            is_padded = round_up(row, API_BLOCK_UNIT) % BANK_CONFLICT_ROW == 0
            elements = across * along if in_panels else v[side] * v["base_k"]
            return bytes_of(elements + choose(is_padded, API_BLOCK_UNIT * rows, 0), bits)

        converts_b = not self.is_nz or (self.b_bits == 8 and not problem.trans_b)
        lengths = (
            staged("base_m", "step_m", "step_ka", self.a_bits, not problem.trans_a),
            staged("base_n", "step_n", "step_kb", self.b_bits, problem.trans_b) if converts_b else 0,
            v["base_m"] * v["base_n"] * self.c_bytes,
            v["base_n"] * max(problem.has_bias * BITS[problem.bias_dtype] // 8, SCALE_BYTES * (self.a_bits == 8)),
        )
        return reduce(larger, lengths)


def _padded(length: Number, unit: int) -> Number:
    return length if unit == 1 else round_up(length, unit)
