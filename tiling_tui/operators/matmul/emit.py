"""A MatMul tiling as host code, with a kernel for it in the closing comment.

CANN's setters can pin only the cores, the shares, baseM, baseN and the order. So the code lets GetTiling fill in the
struct and then overwrites the rest, as the vendor's own high-performance samples do.
"""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tiling_tui.core.catalogue import t, word
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.listing import COMMENT_WIDTH
from tiling_tui.operators.matmul.batches import batch_fields, iterates_batches
from tiling_tui.operators.matmul.constraints import l1_allocations, share_count
from tiling_tui.operators.matmul.kernel import kernel_lines, pyasc_can_express, struct_member
from tiling_tui.operators.matmul.layout import API_BLOCK_UNIT, Layout
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.problems import SCHEDULES, Tiling
from tiling_tui.terms.arithmetic import round_up

LONGEST_FIXED_SIDE = 512
LONGEST_FIXED_SIDE_WITH_BIAS = 256
"""GetTiling refuses some longer sides that are legal. Those are written into the struct afterwards."""
NORM_TEMPLATE = 0

_OVERWRITTEN = (
    "base_m", "base_n", "base_k", "step_m", "step_n", "step_ka", "step_kb", "depth_a1", "depth_b1",
    "db_l0a", "db_l0b", "db_l0c", "iterate_order",
)  # fmt: skip
_PYASC_HOST_DTYPES = ("float16", "bfloat16", "float32", "int4", "int8", "int32")


class EnumMember(NamedTuple):
    enum: str
    name: str


class SetterCall(NamedTuple):
    name: str
    """As in pyasc."""
    arguments: tuple[EnumMember | int | str, ...]
    """A string is an expression."""

    @property
    def returns_code(self) -> bool:
        return self.name not in ("enable_multi_core_split_k", "set_matmul_config_params")

    def spelt(self, language: str) -> str:
        is_cpp = language == "cpp"

        def argument(value: EnumMember | int | str) -> str:
            if isinstance(value, EnumMember):
                return f"{value.enum}::{value.name}" if is_cpp else f"host.{value.enum}.{value.name}"
            return str(value).lower() if is_cpp and isinstance(value, bool) else str(value)

        name = self.name.title().replace("_", "") if is_cpp else self.name
        return f"mm.{name}({', '.join(map(argument, self.arguments))})"


def code(problem: MatmulProblem, tiling: Tiling, language: str) -> str:
    layout, v = Layout(problem), {**problem.shape, **tiling}
    mark, host = ("//", _cpp) if language == "cpp" else ("#", _pyasc)
    lines = list(_comment(mark, _heading(problem, tiling)))
    if language == "pyasc" and not {problem.a_dtype, problem.c_dtype} <= set(_PYASC_HOST_DTYPES):
        lines += _comment(mark, [t("matmul.code.no_pyasc_host")])
    elif language == "pyasc" and not pyasc_can_express(layout):
        lines += [*host(layout, v), "", *_comment(mark, [t("matmul.code.no_pyasc_kernel")])]
    else:
        lines += [*host(layout, v), "", *_comment(mark, _kernel_notes(layout, v, language)), mark]
        lines += (f"{mark}   {line}".rstrip() for line in kernel_lines(layout, [v], language))
    return "\n".join(lines) + "\n"


def type_calls(layout: Layout) -> Iterator[SetterCall]:
    """The setters that depend on neither the shape nor the tiling."""
    problem = layout.problem

    def place(position: str = "GM", form: str = "ND") -> tuple[EnumMember, EnumMember]:
        return EnumMember("TPosition", position), EnumMember("CubeFormat", form)

    def dtype(name: str) -> EnumMember:
        return EnumMember("DataType", {"float32": "DT_FLOAT", "bfloat16": "DT_BF16"}.get(name, f"DT_{name.upper()}"))

    c_place = place("VECIN", "ND_ALIGN") if layout.cores_per_block > 1 else place()
    yield SetterCall("set_a_type", (*place(), dtype(problem.a_dtype), problem.trans_a))
    yield SetterCall("set_b_type", (*place(form=problem.b_format), dtype(problem.b_dtype), problem.trans_b))
    yield SetterCall("set_c_type", (*c_place, dtype(layout.cube_c_dtype)))
    if problem.has_bias:
        yield SetterCall("set_bias_type", (*place(), dtype(problem.bias_dtype)))
    yield SetterCall("enable_bias", (problem.has_bias,))
    if problem.dequant and layout.is_quantised:
        yield SetterCall("set_dequant_type", (EnumMember("DequantType", problem.dequant.upper()),))
    if problem.mx:
        yield SetterCall("set_mad_type", (EnumMember("MatrixMadType", "MXMODE"),))
        yield SetterCall("set_scale_a_type", (*place(), problem.trans_a))
        yield SetterCall("set_scale_b_type", (*place(), problem.trans_b))


def longest_fixed_side(problem: MatmulProblem) -> int:
    return LONGEST_FIXED_SIDE_WITH_BIAS if problem.has_bias else LONGEST_FIXED_SIDE


def setter_calls(layout: Layout, v: Tiling) -> Iterator[SetterCall]:
    """After these GetTiling returns 0. `v` holds the shape too."""
    shape, shares = tuple(v[axis] for axis in "MNK"), tuple(v[f"single_core_{axis}"] for axis in "mnk")
    yield from type_calls(layout)
    yield SetterCall("set_org_shape", shape)
    yield SetterCall("set_shape", shape)
    if iterates_batches(layout, v):
        matrices = batch_fields(layout, v)["batches_per_core"]
        yield SetterCall("set_matmul_config_params", (NORM_TEMPLATE,))
        yield SetterCall("set_batch_info_for_normal", (matrices, matrices, *shape))
        yield SetterCall("set_batch_num", (matrices,))
    else:
        if v["single_core_k"] < v["K"]:
            yield SetterCall("enable_multi_core_split_k", (True,))
        yield SetterCall("set_dim", (min(v["used_core_num"], share_count(v)),))
        yield SetterCall("set_single_shape", shares)
    sides = (
        min(v[base], round_up(min(share, length), API_BLOCK_UNIT), longest_fixed_side(layout.problem))
        for base, share, length in zip(("base_m", "base_n"), shares, shape, strict=False)
    )
    yield SetterCall("set_fix_split", (*sides, -1))
    yield SetterCall("set_traverse", (EnumMember("MatrixTraverse", "FIRSTN" if v["iterate_order"] else "FIRSTM"),))


def overwrites(layout: Layout, v: Tiling) -> dict[str, int]:
    """Every member that depends on the blocks, so that none keeps a value made for GetTiling's own."""
    values = {field: v[field] for field in _OVERWRITTEN}
    values["share_l1_size"] = sum(part.bytes * part.copies for part in l1_allocations(layout, v))
    values["share_l0c_size"] = layout.l0c_block(v["base_m"], v["base_n"]) * v["db_l0c"]
    if layout.pads_rows_in_ub:
        values["trans_length"] = layout.trans_length(v)
        values["share_ub_size"] = layout.ub_c_tile(v) + layout.ub_padding(v)
    return values | ({"mx_type_para": int.from_bytes(layout.mx_factors, "little")} if layout.problem.mx else {})


def cpp_calls(calls: Iterable[SetterCall], on_failure: str) -> Iterator[str]:
    for call in calls:
        yield f"if ({call.spelt('cpp')} != 0) {on_failure};" if call.returns_code else f"{call.spelt('cpp')};"


def _comment(mark: str, paragraphs: Iterable[str]) -> Iterator[str]:
    for paragraph in paragraphs:
        hanging = "  " if paragraph.startswith("- ") else ""
        for line in textwrap.wrap(paragraph, COMMENT_WIDTH, subsequent_indent=hanging, break_on_hyphens=False):
            yield f"{mark} {line}"


def _heading(problem: MatmulProblem, tiling: Tiling) -> Iterator[str]:
    types = {"a_dtype": problem.a_dtype, "b_dtype": problem.b_dtype, "c_dtype": problem.c_dtype}
    schedule = SCHEDULES[tiling["schedule"]]
    yield t("matmul.code.title", soc=problem.chip.soc, schedule=schedule, **problem.shape, **types)
    yield t("matmul.code.untested")


def _constants(layout: Layout, v: Tiling) -> Mapping[str, int]:
    """The launch's block count, and the kernel's arguments besides the struct."""
    constants = {"LAUNCH_BLOCKS": v["launch_blocks"]}
    if v["batch"] > 1 or v["schedule"]:
        constants["CORES"] = v["launch_blocks"] * layout.cores_per_block
    return constants | ({"BATCH": v["batch"]} if v["batch"] > 1 else {})


def _tiling_class(layout: Layout, v: Tiling) -> str:
    return "BatchMatmulTiling" if iterates_batches(layout, v) else "MultiCoreMatmulTiling"


def _cpp(layout: Layout, v: Tiling) -> Iterator[str]:
    yield from ('#include "tiling/platform/platform_ascendc.h"', '#include "tiling/tiling_api.h"', "")
    yield from (f"constexpr uint32_t {name} = {value};" for name, value in _constants(layout, v).items())
    yield ""
    yield "bool MakeTiling(const platform_ascendc::PlatformAscendC& platform, optiling::TCubeTiling& tiling)"
    yield "{"
    yield "    using namespace matmul_tiling;"
    yield f"    {_tiling_class(layout, v)} mm(platform);"
    yield from (f"    {line}" for line in cpp_calls(setter_calls(layout, v), "return false"))
    yield from ("    if (mm.GetTiling(tiling) != 0) return false;", "")
    yield from _comment("    //", [t("matmul.code.overwrite")])
    yield from (f"    tiling.set_{struct_member(f, 'cpp')}({value});" for f, value in overwrites(layout, v).items())
    yield from ("    return true;", "}")


def _pyasc(layout: Layout, v: Tiling) -> Iterator[str]:
    yield from ("import asc", "from asc.lib import host", "")
    yield from (f"{name} = {value}" for name, value in _constants(layout, v).items())
    yield "\n"
    yield "def make_tiling():"
    yield f"    mm = host.{_tiling_class(layout, v)}(host.get_ascendc_platform())"
    for call in setter_calls(layout, v):
        yield _checked_in_python(call) if call.returns_code else f"    {call.spelt('pyasc')}"
    yield "    tiling = asc.adv.TCubeTiling()"
    yield from (_checked_in_python(SetterCall("get_tiling", ("tiling",))), "")
    yield from _comment("    #", [t("matmul.code.overwrite")])
    yield from (f"    tiling.{struct_member(f, 'pyasc')} = {value}" for f, value in overwrites(layout, v).items())
    yield from ("    return tiling", "")


def _checked_in_python(call: SetterCall) -> str:
    """Not an assert, which `python -O` would drop together with the call."""
    return f'    if {call.spelt("pyasc")} != 0:\n        raise RuntimeError("{call.name}")'


def _kernel_notes(layout: Layout, v: Tiling, language: str) -> Iterator[str]:
    yield t("matmul.code.kernel")
    if layout.cores_per_block > 1:
        yield "- " + t(f"matmul.code.mix_{language}", cores=v["used_core_num"], blocks=v["launch_blocks"])
    for finding in operator_for(layout.problem).advice(v):
        yield f"- {word(finding.message)}"
    yield from (f"- {note}" for note in tensor_notes(layout))
    yield "- " + t("matmul.code.sketch")


def tensor_notes(layout: Layout) -> Iterator[str]:
    """What the caller must put in the tensors besides A and B."""
    problem = layout.problem
    count = "N" if problem.dequant == "tensor" else "1"
    if layout.is_quantised or layout.dequantises_in_ub:
        yield t("matmul.code.packed_scales" if layout.is_quantised else "matmul.code.float_scales", count=count)
    elif layout.a_bits != layout.b_bits:
        yield t("matmul.code.anti_quant")
    if problem.mx:
        yield t("matmul.code.mx_scales")
    if problem.has_bias and problem.batch > 1:
        yield t("matmul.code.batch_bias")
