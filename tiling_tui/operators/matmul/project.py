"""A MatMul as a project: a table of blocks and shares, a tiling function for any shape, and the kernel.

The kernel deals the shares out in turn, so a shape or a chip that was not solved for still gets a right answer.
"""

from collections.abc import Iterator, Sequence
from math import lcm

from tiling_tui.core.catalogue import t
from tiling_tui.operators.interface import Bucket
from tiling_tui.operators.listing import comment, indented
from tiling_tui.operators.matmul.emit import (
    SetterCall,
    cpp_calls,
    longest_fixed_side,
    overwrites,
    tensor_notes,
    type_calls,
)
from tiling_tui.operators.matmul.formulas import formulas
from tiling_tui.operators.matmul.kernel import kernel_lines, struct_member, tensors
from tiling_tui.operators.matmul.layout import API_BLOCK_UNIT, C0_BYTES, Layout
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.project import (
    DeclaredTensor,
    NotWritable,
    ProjectDraft,
    camel_case,
    choice_call,
    choice_function,
    snake_case,
)
from tiling_tui.terms.expressions import parse_amount

FAIL = "return ge::GRAPH_FAILED"


def draft(problem: MatmulProblem, tiling: Tiling, buckets: Sequence[Bucket], name: str) -> ProjectDraft:
    if problem.chip.traits.matmul_types == "other":
        raise NotWritable("chip", soc=problem.chip.soc)
    layout, size = Layout(problem), problem.sizes.field if problem.sizes else "M"
    buckets = buckets or [_for_any_m(problem, tiling)]
    tilings = [_at_its_largest(problem, bucket, size) for bucket in buckets]
    splits_k = any(v["single_core_k"] < v["K"] for v in tilings)
    # A share of 1 is ragged, which takes the most UB.
    written = [
        overwrites(layout, v | dict.fromkeys(("single_core_m", "single_core_n", "single_core_k"), 1)) for v in tilings
    ]
    table = [bucket._replace(tiling={**bucket.tiling, **more}) for bucket, more in zip(buckets, written, strict=True)]
    shares = [f"single_core_{axis}" for axis in "mn" + "k" * splits_k]
    choice = choice_function([*shares, *written[0]], problem.shape_fields, table, size)
    *inputs, output = (
        DeclaredTensor(name, dtype, "FRACTAL_NZ" if name == "b" and layout.is_nz else "ND")
        for name, dtype in tensors(layout).items()
    )
    is_batch = problem.batch > 1
    return ProjectDraft(
        inputs=inputs,
        outputs=[output],
        tiling_fields=[("int64_t", "cores"), *[("int64_t", "batch")] * is_batch, ("TCubeTiling", "cube")],
        host=choice,
        tiling=[
            *_read_shape(layout),
            "",
            *_choose(layout, choice_call(choice), tilings, splits_k),
            "",
            *_get_tiling(layout, list(written[0]), splits_k),
        ],
        infer_shape=list(_infer_shape(problem)),
        kernel="\n".join(_kernel(layout, tilings, name, splits_k)) + "\n",
        workspace="platform.GetLibApiWorkSpaceSize()",
    )


def _for_any_m(problem: MatmulProblem, tiling: Tiling) -> Bucket:
    """As many shares along M as the solver chose, where that gives its own share back."""
    shares = (stretched["single_core_m"] for stretched in formulas(problem, tiling, "M"))
    same = (share for share in shares if _value(share, problem.shape) == tiling["single_core_m"])
    return Bucket(problem.M, problem.M, {**tiling, "single_core_m": next(same, tiling["single_core_m"])}, 1.0)


def _at_its_largest(problem: MatmulProblem, bucket: Bucket, size: str) -> dict[str, int]:
    v = problem.shape | {size: bucket.last}
    for field, formula in bucket.tiling.items():
        v[field] = 0 if field == "schedule" else _value(formula, v)
    return v


def _value(formula: int | str, values: Tiling) -> int:
    return int(parse_amount(str(formula), values).evaluate(values))


def _dimensions(problem: MatmulProblem) -> dict[str, str]:
    first = int(problem.batch > 1)
    return {
        **({"batch": "a.GetDim(0)"} if first else {}),
        "M": f"a.GetDim({first + problem.trans_a})",
        "K": f"a.GetDim({first + (not problem.trans_a)})",
        "N": f"b.GetDim({first + (not problem.trans_b)})",
    }


def _refuse_if(conditions: Sequence[str]) -> Iterator[str]:
    if conditions:
        yield from (f"if ({' || '.join(conditions)}) {{", f"    {FAIL};", "}")


def _read_shape(layout: Layout) -> Iterator[str]:
    problem, first = layout.problem, int(layout.problem.batch > 1)
    yield "const gert::Shape& a = context->GetInputShape(0)->GetStorageShape();"
    yield f"const gert::Shape& b = context->GetInputShape(1)->Get{'Origin' if layout.is_nz else 'Storage'}Shape();"
    yield from _refuse_if([f"{name}.GetDimNum() != {2 + first}" for name in "ab"])
    yield from (f"const int64_t {name} = {value};" for name, value in _dimensions(problem).items())
    yield from _refuse_if([f"b.GetDim({first + problem.trans_b}) != K", *["b.GetDim(0) != batch", "batch < 1"] * first])
    yield from _refuse_if(["std::min(M, std::min(N, K)) < 1", "std::max(M, std::max(N, K)) > INT32_MAX"])
    if limits := list(dict.fromkeys(_limits(layout))):
        yield from (*comment(t("matmul.code.limits")), *_refuse_if(limits))


def _limits(layout: Layout) -> Iterator[str]:
    """The shapes that this kernel, as it is configured, cannot take."""
    problem, longest = layout.problem, layout.problem.chip.traits.matmul_longest_row
    a_row, b_row = "M" if problem.trans_a else "K", "K" if problem.trans_b else "N"
    if longest and not any(layout.overlong_rows()):
        yield from (f"{row} > {longest}" for row in ([a_row] if layout.is_nz else [a_row, b_row]))
    if layout.is_nz:
        yield from (f"N % {layout.share_units[1]} != 0", f"K % {lcm(API_BLOCK_UNIT, layout.b_c0)} != 0")
    if layout.a_bits < 8:
        yield from (f"{row} % 2 != 0" for row in (a_row, b_row))
    if layout.writes_through_ub:
        yield f"N % {C0_BYTES // layout.c_bytes} != 0"


def _choose(layout: Layout, choose: str, tilings: Sequence[Tiling], splits_k: bool) -> Iterator[str]:
    steps_follow_k = any(v["step_ka"] != v["step_kb"] or v["step_m"] * v["step_n"] > 1 for v in tilings)
    yield f"{'' if steps_follow_k else 'const '}Choice choice = {choose};"
    for axis in "MN" + "K" * splits_k:
        yield f"const int64_t share{axis} = std::min(choice.singleCore{axis}, {axis});"
    if steps_follow_k:
        yield from _plain_steps("shareK" if splits_k else "K", any(v["step_m"] * v["step_n"] > 1 for v in tilings))
    yield "const int64_t shares = " + " * ".join(f"CeilDiv({x}, share{x})" for x in "MN" + "K" * splits_k) + ";"
    jobs = "batch * shares" if layout.problem.batch > 1 else "shares"
    kind = "Aiv" if layout.cores_per_block > 1 else "Aic"
    yield f"const int64_t cores = std::min<int64_t>({jobs}, platform.GetCoreNum{kind}());"
    if layout.cores_per_block > 1:
        yield f"const int64_t blocks = CeilDiv(cores, {layout.cores_per_block});"


def _plain_steps(k: str, groups_tiles: bool) -> Iterator[str]:
    yield from comment(t("matmul.code.steps"))
    yield from (f"const int64_t loads{x} = CeilDiv({k}, choice.baseK * choice.stepK{x.lower()});" for x in "AB")
    unsuited = ["std::max(loadsA, loadsB) % std::min(loadsA, loadsB) != 0"]
    unsuited += ["(choice.stepM > 1 && loadsA > 1)", "(choice.stepN > 1 && loadsB > 1)"] * groups_tiles
    yield from ("if (" + " ||\n    ".join(unsuited) + ") {").splitlines()
    yield "    const int64_t step = std::min(choice.stepKa, choice.stepKb);"
    yield "    choice.depthA1 = choice.depthA1 / (choice.stepM * choice.stepKa) * step;"
    yield "    choice.depthB1 = choice.depthB1 / (choice.stepN * choice.stepKb) * step;"
    yield from ("    choice.stepKa = step;", "    choice.stepKb = step;")
    yield from ("    choice.stepM = 1;", "    choice.stepN = 1;") * groups_tiles
    yield "}"


def _get_tiling(layout: Layout, overwritten: Sequence[str], splits_k: bool) -> Iterator[str]:
    longest = longest_fixed_side(layout.problem)
    yield "using namespace matmul_tiling;"
    yield "MultiCoreMatmulTiling mm(platform);"
    for x in "MN":
        side = f"std::min(choice.base{x}, AlignUp(share{x}, {API_BLOCK_UNIT}))"
        yield f"const int64_t fixed{x} = std::min<int64_t>({side}, {longest});"
    calls = [
        *type_calls(layout),
        SetterCall("set_org_shape", ("M", "N", "K")),
        SetterCall("set_shape", ("M", "N", "K")),
        *[SetterCall("enable_multi_core_split_k", (True,))] * splits_k,
        SetterCall("set_dim", ("std::min(cores, shares)" if layout.problem.batch > 1 else "cores",)),
        SetterCall("set_single_shape", ("shareM", "shareN", "shareK" if splits_k else "K")),
        SetterCall("set_fix_split", ("fixedM", "fixedN", -1)),
        SetterCall("get_tiling", ("tiling.cube",)),
    ]
    yield from (*cpp_calls(calls, FAIL), "", *comment(t("matmul.code.overwrite")))
    yield from (f"tiling.cube.set_{struct_member(field, 'cpp')}(choice.{camel_case(field)});" for field in overwritten)
    blocks = "blocks" if layout.cores_per_block > 1 else "cores"
    yield f"tiling.set_cores({f'blocks * {layout.cores_per_block}' if blocks == 'blocks' else blocks});"
    yield from ["tiling.set_batch(batch);"] * (layout.problem.batch > 1)
    yield f"context->SetBlockDim(static_cast<uint32_t>({blocks}));"


def _infer_shape(problem: MatmulProblem) -> Iterator[str]:
    dimensions = _dimensions(problem)
    names = [name for name in ("batch", "M", "N") if name in dimensions]
    yield from (f"const gert::Shape& {name} = *context->GetInputShape({index});" for index, name in enumerate("ab"))
    yield from ("gert::Shape* c = context->GetOutputShape(0);", f"c->SetDimNum({len(names)});")
    yield from (f"c->SetDim({index}, {dimensions[name]});" for index, name in enumerate(names))


def _kernel(layout: Layout, tilings: Sequence[Tiling], name: str, splits_k: bool) -> Iterator[str]:
    names = list(tensors(layout))
    for note in (*tensor_notes(layout), *[t("matmul.code.zero_c")] * splits_k):
        yield from comment(note)
    yield from (*kernel_lines(layout, tilings, "cpp", for_any_shape=True), "")
    yield f'extern "C" __global__ __aicore__ void {snake_case(name)}('
    yield f"    {', '.join(f'GM_ADDR {name}' for name in (*names, 'workspace', 'tiling'))})"
    kind = "KERNEL_TYPE_MIX_AIC_1_2" if layout.problem.is_fused else "KERNEL_TYPE_AIC_ONLY"
    arguments = [*names, "tilingData.cube", "tilingData.cores", *["tilingData.batch"] * (layout.problem.batch > 1)]
    body = [f"KERNEL_TASK_TYPE_DEFAULT({kind});"] * layout.problem.chip.has_split_cores
    yield from (
        "{",
        *indented([*body, "GET_TILING_DATA(tilingData, tiling);", f"Multiply({', '.join(arguments)});"]),
        "}",
    )
