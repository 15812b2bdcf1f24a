"""A MatMul tiling as host code, with what it asks of the kernel.

CANN's setters can pin only the cores, the shares, baseM, baseN and the order. So the code lets GetTiling fill in the
struct and then overwrites the rest, as the vendor's own high-performance samples do.
"""

import textwrap
from collections.abc import Iterable, Iterator

from tiling_tui.cann.gettiling.calls import SETTERS, Call, call_text, make_call
from tiling_tui.core.catalogue import t, word
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.listing import COMMENT_WIDTH
from tiling_tui.operators.matmul.constraints import share_facts
from tiling_tui.operators.matmul.layout import API_BLOCK_UNIT, ROUND_ROBIN, Layout
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.problems import SCHEDULES, Tiling
from tiling_tui.terms.arithmetic import round_up


def kernel_notes(problem: MatmulProblem, tiling: Tiling) -> Iterator[str]:
    yield t("matmul.code.kernel")
    if tiling["launch_blocks"] != tiling["used_core_num"]:
        yield "- " + t("matmul.code.mix", cores=tiling["used_core_num"], blocks=tiling["launch_blocks"])
    for finding in operator_for(problem).advice(tiling):
        yield f"- {word(finding.message)}"
    yield "- " + t("matmul.code.sketch")


def kernel_sketch(problem: MatmulProblem, tiling: Tiling, language: str) -> list[str]:
    is_cpp = language == "cpp"
    counts = share_facts({**problem.shape, **tiling})
    statements = list(_one_share(problem, tiling, is_cpp))
    body = [f"    {statement};" if is_cpp else f"    {statement}" for statement in statements]
    shares, cores = counts["shares"], tiling["used_core_num"]
    if is_cpp:
        loop = f"for (int64_t share = AscendC::GetBlockIdx(); share < {shares}; share += {cores}) {{"
        once = f"if (const int64_t share = AscendC::GetBlockIdx(); share < {shares}) {{"
        return [loop if tiling["schedule"] == ROUND_ROBIN else once, *body, "}", "mm.End();"]
    if tiling["schedule"] == ROUND_ROBIN:
        return [f"for share in range(asc.get_block_idx(), {shares}, {cores}):", *body, "mm.end()"]
    return ["share = asc.get_block_idx()", f"if share < {shares}:", *body, "mm.end()"]


def _one_share(problem: MatmulProblem, tiling: Tiling, is_cpp: bool) -> Iterator[str]:
    m, n, k = problem.M, problem.N, problem.K
    share_m, share_n, share_k = (tiling[f"single_core_{axis}"] for axis in "mnk")
    counts = share_facts({**problem.shape, **tiling})
    rows, columns = counts["shares_m"], counts["shares_n"]
    declare, over, least = ("const int64_t ", "/", "Min") if is_cpp else ("", "//", "min")

    def call(name: str, arguments: str) -> str:
        return f"mm.{name.title().replace('_', '') if is_cpp else name}({arguments})"

    yield f"{declare}m = share % {rows} * {share_m}"
    yield f"{declare}n = share {over} {rows} % {columns} * {share_n}"
    yield f"{declare}k = share {over} {rows * columns} * {share_k}"
    a_offset = f"k * {m} + m" if problem.trans_a else f"m * {k} + k"
    b_offset = f"n * {k} + k" if problem.trans_b else f"k * {n} + n"
    for name, offset, is_transposed in (("a", a_offset, problem.trans_a), ("b", b_offset, problem.trans_b)):
        flag = str(is_transposed).lower() if is_cpp else is_transposed
        yield call(f"set_tensor_{name}", f"{_from(name, offset, is_cpp)}, {flag}")
    if problem.has_bias:
        yield call("set_bias", _from("bias", "n", is_cpp))
    if m % share_m or n % share_n or k % share_k:
        sides = (("m", share_m, m), ("n", share_n, n), ("k", share_k, k))
        yield call("set_tail", ", ".join(f"{least}({share}, {whole} - {start})" for start, share, whole in sides))
    yield call("iterate_all", _from("c", f"m * {n} + n", is_cpp) + (", 1" if share_k < k else ""))


def _from(tensor: str, offset: str, is_cpp: bool) -> str:
    return f"{tensor}[{offset}]" if is_cpp else f"{tensor}[{offset}:]"


LONGEST_FIXED_SIDE = 512
LONGEST_FIXED_SIDE_WITH_BIAS = 256
"""GetTiling refuses some longer sides that are legal. Those are written into the struct afterwards."""

_STRUCT_FIELDS = {
    "base_m": "baseM", "base_n": "baseN", "base_k": "baseK", "step_m": "stepM", "step_n": "stepN",
    "step_ka": "stepKa", "step_kb": "stepKb", "depth_a1": "depthA1", "depth_b1": "depthB1",
    "db_l0a": "dbL0A", "db_l0b": "dbL0B", "db_l0c": "dbL0C", "iterate_order": "iterateOrder",
    "share_l1_size": "shareL1Size", "share_l0c_size": "shareL0CSize",
}  # fmt: skip
_PYASC_NAMES = {"step_ka": "step_k_a", "step_kb": "step_k_b"}


def code(problem: MatmulProblem, tiling: Tiling, language: str) -> str:
    mark, body = ("//", _cpp) if language == "cpp" else ("#", _pyasc)
    lines = [
        *_comment(mark, _heading(problem, tiling)),
        *body(problem, tiling),
        "",
        *_comment(mark, kernel_notes(problem, tiling)),
        mark,
        *(f"{mark}   {line}" for line in kernel_sketch(problem, tiling, language)),
    ]
    return "\n".join(lines) + "\n"


def setter_calls(problem: MatmulProblem, tiling: Tiling) -> Iterator[Call]:
    """Calls on a fresh MultiCoreMatmulTiling after which GetTiling returns 0."""
    shape = problem.M, problem.N, problem.K
    shares = tiling["single_core_m"], tiling["single_core_n"], tiling["single_core_k"]
    c_position = "VECIN" if Layout(problem).cores_per_block > 1 else "GM"
    yield make_call("set_a_type", ("GM", "ND", problem.a_dtype, problem.trans_a))
    yield make_call("set_b_type", ("GM", "ND", problem.b_dtype, problem.trans_b))
    yield make_call("set_c_type", (c_position, "ND", problem.c_dtype))
    if problem.has_bias:
        yield make_call("set_bias_type", ("GM", "ND", problem.bias_dtype))
    yield make_call("enable_bias", (problem.has_bias,))
    if problem.dequant:
        yield make_call("set_dequant_type", (problem.dequant.upper(),))
    yield make_call("set_org_shape", shape)
    yield make_call("set_shape", shape)
    if tiling["single_core_k"] < problem.K:
        yield make_call("enable_multi_core_split_k", (True,))
    yield make_call("set_dim", (tiling["used_core_num"],))
    yield make_call("set_single_shape", shares)
    longest = LONGEST_FIXED_SIDE_WITH_BIAS if problem.has_bias else LONGEST_FIXED_SIDE
    sides = (
        min(tiling[base], round_up(min(share, length), API_BLOCK_UNIT), longest)
        for base, share, length in zip(("base_m", "base_n"), shares, shape, strict=False)
    )
    yield make_call("set_fix_split", (*sides, -1))
    yield make_call("set_traverse", ("FIRSTN" if tiling["iterate_order"] else "FIRSTM",))


def _overwrites(problem: MatmulProblem, tiling: Tiling) -> dict[str, int]:
    used = {use.memory: use.used for use in operator_for(problem).memory_use(tiling)}
    values = {**tiling, "share_l1_size": used["L1"], "share_l0c_size": used["L0C"]}
    return {field: values[field] for field in _STRUCT_FIELDS}


def _heading(problem: MatmulProblem, tiling: Tiling) -> Iterator[str]:
    types = {"a_dtype": problem.a_dtype, "b_dtype": problem.b_dtype, "c_dtype": problem.c_dtype}
    schedule = SCHEDULES[tiling["schedule"]]
    yield t("matmul.code.title", soc=problem.chip.soc, schedule=schedule, **problem.shape, **types)
    yield t("matmul.code.untested")


def _overwrite_notes(problem: MatmulProblem) -> Iterator[str]:
    yield t("matmul.code.overwrite")
    if not problem.chip.has_split_cores:
        yield t("matmul.code.stale")


def _cpp(problem: MatmulProblem, tiling: Tiling) -> Iterator[str]:
    yield '#include "tiling/platform/platform_ascendc.h"'
    yield '#include "tiling/tiling_api.h"'
    yield ""
    yield f"constexpr uint32_t LAUNCH_BLOCKS = {tiling['launch_blocks']};"
    yield ""
    yield "bool MakeTiling(const platform_ascendc::PlatformAscendC& platform, optiling::TCubeTiling& tiling)"
    yield "{"
    yield "    using namespace matmul_tiling;"
    yield "    MultiCoreMatmulTiling mm(platform);"
    for call in setter_calls(problem, tiling):
        statement = f"mm.{call_text(call, 'cpp')}"
        yield f"    if ({statement} != 0) return false;" if SETTERS[call.name].returns_code else f"    {statement};"
    yield "    if (mm.GetTiling(tiling) != 0) return false;"
    yield ""
    yield from _comment("    //", _overwrite_notes(problem))
    for field, value in _overwrites(problem, tiling).items():
        yield f"    tiling.set_{_STRUCT_FIELDS[field]}({value});"
    yield "    return true;"
    yield "}"


def _pyasc(problem: MatmulProblem, tiling: Tiling) -> Iterator[str]:
    yield "import asc"
    yield "from asc.lib import host"
    yield ""
    yield f"LAUNCH_BLOCKS = {tiling['launch_blocks']}"
    yield "\n"
    yield "def make_tiling():"
    yield "    mm = host.MultiCoreMatmulTiling(host.get_ascendc_platform())"
    for call in setter_calls(problem, tiling):
        statement = f"mm.{call_text(call, 'pyasc')}"
        yield _checked_in_python(statement, call.name) if SETTERS[call.name].returns_code else f"    {statement}"
    yield "    tiling = asc.adv.TCubeTiling()"
    yield _checked_in_python("mm.get_tiling(tiling)", "get_tiling")
    yield ""
    yield from _comment("    #", _overwrite_notes(problem))
    for field, value in _overwrites(problem, tiling).items():
        yield f"    tiling.{_PYASC_NAMES.get(field, field)} = {value}"
    yield "    return tiling"
    yield ""


def _checked_in_python(statement: str, name: str) -> str:
    """Not an assert, which `python -O` would drop together with the call."""
    return f'    if {statement} != 0:\n        raise RuntimeError("{name}")'


def _comment(mark: str, paragraphs: Iterable[str]) -> Iterator[str]:
    for paragraph in paragraphs:
        hanging = "  " if paragraph.startswith("- ") else ""
        for line in textwrap.wrap(paragraph, COMMENT_WIDTH, subsequent_indent=hanging, break_on_hyphens=False):
            yield f"{mark} {line}"
