"""The MatMul problem that a tiling object describes, for the solver and its rules."""

from dataclasses import replace
from typing import Any

from tiling_tui.cann.gettiling.tiling_object import MEMORIES, TilingObject
from tiling_tui.chips.dtypes import BITS
from tiling_tui.operators.matmul.dtype_rules import MatmulTypes
from tiling_tui.operators.matmul.problem import MatmulProblem


def problem_document(tiler: TilingObject) -> dict[str, Any]:
    return {"type": "matmul", "soc": tiler.chip.soc, **_problem_fields(tiler)}


def matmul_problem(tiler: TilingObject) -> MatmulProblem | None:
    """On the whole chip, whatever SetBufferSpace says. None without a shape, or for a type that the solver lacks."""
    if min(tiler.whole) < 1 or _unknown_types(tiler):
        return None
    return MatmulProblem(chip=tiler.chip, hardware=tiler.chip.hardware, **_problem_fields(tiler))


def matmul_types(tiler: TilingObject) -> MatmulTypes:
    bias = tiler.bias.dtype if tiler.has_bias else None
    return MatmulTypes(tiler.a.dtype, tiler.b.dtype, tiler.c.dtype, bias, tiler.a.transposed)


def is_solvable(tiler: TilingObject) -> bool:
    """Whether the solver and the cost model describe this kind of MatMul."""
    formats = tiler.a.format == "ND" and tiler.b.format in ("ND", "NZ") and tiler.c.format in ("ND", "ND_ALIGN")
    is_plain = tiler.schedule == "INNER_PRODUCT" and not (tiler.sparse or tiler.is_batched)
    return formats and is_plain and all(matrix.position != "TSCM" for matrix in tiler.matrices.values())


def limited(tiler: TilingObject, problem: MatmulProblem) -> MatmulProblem:
    """Within what SetBufferSpace allows. To the solver, a size of 0 would mean a chip with no BiasTable to overflow."""
    sizes = {f"{m}_SIZE": max(tiler.sizes[m], 1) for m in MEMORIES if tiler.sizes[m] < tiler.full_size(m)}
    return replace(problem, hardware=problem.hardware._replace(**sizes)) if sizes else problem


def _unknown_types(tiler: TilingObject) -> set[str]:
    return {matrix.dtype for matrix in tiler.matrices.values()} - BITS.keys()


def _problem_fields(tiler: TilingObject) -> dict[str, Any]:
    fields: dict[str, Any] = dict(zip("MNK", tiler.whole, strict=True))
    fields |= {"a_dtype": tiler.a.dtype, "b_dtype": tiler.b.dtype, "c_dtype": tiler.c.dtype}
    fields |= {"trans_a": tiler.a.transposed, "trans_b": tiler.b.transposed, "has_bias": tiler.has_bias}
    if tiler.has_bias:
        fields["bias_dtype"] = tiler.bias.dtype
    fields |= {"b_format": "NZ"} if tiler.b.format == "NZ" else {}
    fields |= {"mx": True} if tiler.is_mx else {}
    if tiler.dequant == "TENSOR":
        fields["dequant"] = "tensor"
    if tiler.chip.has_split_cores and tiler.dim > tiler.chip.hardware.aic_core_num:
        fields["kernel"] = "mix"
    return fields
