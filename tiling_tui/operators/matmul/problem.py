"""The MatMul type: its fields, and the combinations of them that a chip cannot run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from tiling_tui.chips.dtypes import BITS, BYTES
from tiling_tui.chips.table import Chip
from tiling_tui.operators.fields import Field, dtype_field
from tiling_tui.operators.matmul import dtype_rules
from tiling_tui.operators.problems import Document, Objection, Problem

_MAX_OFFERS = 3


@dataclass(frozen=True, kw_only=True)
class MatmulProblem(Problem):
    type = "matmul"
    package = __package__
    own_fields = (
        *(Field(name, "count", "shape", required=True, original=True) for name in "MNK"),
        Field("batch", "count", "shape"),
        Field("a_dtype", "dtype", "types", choices=tuple(BITS), original=True),
        Field("b_dtype", "dtype", "types", choices=tuple(BITS), original=True, follows="a_dtype"),
        Field("c_dtype", "dtype", "types", choices=tuple(BITS), original=True),
        Field("has_bias", "flag", "types", original=True),
        dtype_field("bias_dtype"),
        Field("trans_a", "flag", "types"),
        Field("trans_b", "flag", "types"),
        Field("b_format", "choice", "types", choices=("ND", "NZ")),
        Field("mx", "flag", "types"),
        Field("dequant", "choice", "types", choices=("scalar", "tensor")),
        Field("kernel", "choice", "kernel", choices=("cube", "mix")),
        Field("extended", "flag", "search"),
    )
    shape_fields = ("M", "N", "K", "batch")
    original_results = (
        "base_m", "base_n", "base_k", "single_core_m", "single_core_n", "step_ka", "step_kb", "depth_a1", "depth_b1",
        "db_l0a", "db_l0b", "db_l0c", "iterate_order",
    )  # fmt: skip
    result_fields = (
        *original_results, "used_core_num", "launch_blocks", "single_core_k", "step_m", "step_n", "schedule",
    )  # fmt: skip
    examples = ("single_core_m % base_m == 0", "base_m * base_n * 4")

    M: int
    N: int
    K: int
    batch: int = 1
    a_dtype: str = "float16"
    b_dtype: str = "float16"
    c_dtype: str = "float32"
    has_bias: bool = False
    bias_dtype: str = "float32"
    trans_a: bool = False
    trans_b: bool = False
    b_format: str = "ND"
    mx: bool = False
    dequant: str | None = None
    kernel: str = "cube"
    extended: bool = False

    @property
    def is_fused(self) -> bool:
        return self.kernel == "mix"

    @property
    def uses_ub(self) -> bool:
        return self.is_fused or not self.chip.has_split_cores

    def widened(self) -> "MatmulProblem | None":
        return None if self.extended else replace(self, extended=True)

    @classmethod
    def implied(cls, given: Document) -> dict[str, Any]:
        return dict.fromkeys(("c_dtype", "bias_dtype"), dtype_rules.default_c_dtype(given.get("a_dtype", cls.a_dtype)))

    @classmethod
    def presumed(cls) -> Document:
        return {"handles_tails": True}

    @classmethod
    def idle_fields(cls, given: Document) -> tuple[str, ...]:
        return () if given.get("has_bias") else ("bias_dtype",)

    @classmethod
    def objections(cls, given: Document, complete: Document, chip: Chip) -> Iterator[Objection]:
        bias = complete["bias_dtype"] if complete["has_bias"] else None
        a, b, c = (complete[f"{matrix}_dtype"] for matrix in "abc")
        types = dtype_rules.MatmulTypes(a, b, c, bias, complete["trans_a"])
        if not dtype_rules.is_supported(chip, types, complete["mx"], complete["kernel"] == "mix"):
            yield _unsupported(chip, types, complete["mx"])
            return
        if "bias_dtype" in given and "has_bias" not in given:
            yield _without_effect("bias_dtype", ("has_bias", True))
        if "dequant" in given and not dtype_rules.is_quantised(types):
            yield _without_effect("dequant")

    @classmethod
    def hardware_that_matters(cls, given: Document) -> list[str]:
        is_mix = given.get("kernel") == "mix"
        optional = {"aiv_core_num": is_mix, "UB_SIZE": given.get("ub_buffers"), "BT_SIZE": given.get("has_bias")}
        return ["aic_core_num", "L0A_SIZE", "L0B_SIZE", "L0C_SIZE", "L1_SIZE", *filter(optional.get, optional)]

    @classmethod
    def presets(cls, complete: Document) -> Mapping[str, Document]:
        """As the vendor's LeakyReLU sample: one C block comes into UB while another goes out."""
        size = f"base_m * base_n * {BYTES.get(str(complete['c_dtype']), 4)}"
        return {"fused": {"kernel": "mix", "ub_buffers": [{"name": "c_block", "bytes": size, "count": 2}]}}


def _unsupported(chip: Chip, types: dtype_rules.MatmulTypes, mx: bool) -> Objection:
    options: list[Document] = [
        dtype_rules.changes(types, other) for other in dtype_rules.nearest_supported(chip, types, mx)
    ]
    facts: dict[str, Any] = {"chip": chip.soc, **types._asdict()}
    variant: str | None
    if not options or dtype_rules.is_supported(chip, types, not mx):
        variant = "needed" if not mx else "types" if chip.traits.has_mx else "chip"
        offers: list[Document] = [{"mx": not mx}, *options][:_MAX_OFFERS]
        return Objection("mx-mismatch", {"field": "mx", **facts}, variant, ("mx", "a_dtype", "b_dtype"), offers)
    if dtype_rules.is_supported(chip, types, mx, is_fused=True):
        offers = [*options[:1], {"kernel": "mix"}, *options[1:]][:_MAX_OFFERS]
        return Objection(
            "dtype-combination", {"field": "c_dtype", **facts}, None, ("c_dtype", "a_dtype", "b_dtype"), offers
        )
    blamed = list(options[0])
    variant = "transposed" if blamed == ["trans_a"] else "bias" if types.bias_dtype else None
    return Objection(
        "dtype-combination",
        {"field": blamed[0], **facts},
        variant,
        (*blamed, "a_dtype", "b_dtype"),
        options[:_MAX_OFFERS],
    )


def _without_effect(name: str, *remedies: tuple[str, Any]) -> Objection:
    return Objection("field-without-effect", {"field": name}, name, (name,), (*remedies, (name, None)))
