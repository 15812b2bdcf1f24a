"""The MatMul problem that a tiling object describes, for the solver and its rules."""

from typing import Any

from tiling_tui.cann.gettiling.tiling_object import TilingObject
from tiling_tui.chips.dtypes import BYTES
from tiling_tui.core.text import Text, text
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


def unmodelled(tiler: TilingObject) -> list[Text]:
    """What these calls ask for that the solver does not model."""
    matrices = tiler.matrices.values()
    batch_setters = ("set_batch_info_for_normal", "set_a_layout", "set_b_layout", "set_c_layout")
    asked = {
        "batch": tiler.batch > 0 or bool(tiler.blame(*batch_setters)),
        "tscm": any(matrix.position == "TSCM" for matrix in matrices),
        "sparse": tiler.sparse,
    }
    names = {matrix.format for matrix in matrices} | {tiler.schedule} | _unknown_types(tiler)
    return [
        *(text(f"gettiling.unmodelled.{feature}") for feature, is_asked in asked.items() if is_asked),
        *(
            text("gettiling.unmodelled.named", name=name)
            for name in sorted(names - {"ND", "ND_ALIGN", "INNER_PRODUCT"})
        ),
    ]


def _unknown_types(tiler: TilingObject) -> set[str]:
    return {matrix.dtype for matrix in tiler.matrices.values()} - BYTES.keys()


def _problem_fields(tiler: TilingObject) -> dict[str, Any]:
    fields: dict[str, Any] = dict(zip("MNK", tiler.whole, strict=True))
    fields |= {"a_dtype": tiler.a.dtype, "b_dtype": tiler.b.dtype, "c_dtype": tiler.c.dtype}
    fields |= {"trans_a": tiler.a.transposed, "trans_b": tiler.b.transposed, "has_bias": tiler.has_bias}
    if tiler.has_bias:
        fields["bias_dtype"] = tiler.bias.dtype
    if tiler.dequant == "TENSOR":
        fields["dequant"] = "tensor"
    if tiler.chip.has_split_cores and tiler.dim > tiler.chip.hardware.aic_core_num:
        fields["kernel"] = "mix"
    return fields
