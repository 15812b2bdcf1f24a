"""An elementwise operator as a project."""

from collections.abc import Iterator, Sequence
from functools import partial

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.core.rulebook import finding
from tiling_tui.operators import project
from tiling_tui.operators.calls import REPEAT_BYTES
from tiling_tui.operators.common_rules import pads_copies
from tiling_tui.operators.interface import Bucket
from tiling_tui.operators.listing import filled
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.project import Attribute, DeclaredTensor, NotWritable, ProjectDraft, cpp_type
from tiling_tui.operators.vector.constraints import plan_for, queue_limits, tile_step, vector_buffers
from tiling_tui.operators.vector.plan import MASK, SCRATCH, Plan, Scalar, tensor_names
from tiling_tui.operators.vector.problem import VectorProblem
from tiling_tui.terms.arithmetic import ceil_div, elements_in_step, round_up

_SIZES = ("tile_length", "buf_num")


def draft(problem: VectorProblem, tiling: Tiling, buckets: Sequence[Bucket], name: str) -> ProjectDraft:
    _refuse_the_impossible(problem, tiling)
    plan = plan_for(problem, tiling)
    inputs, outputs = (
        list(map(DeclaredTensor, tensor_names(prefix, len(dtypes)), dtypes))
        for prefix, dtypes in (("x", problem.inputs), ("y", problem.outputs))
    )
    is_whole = "int" in plan.working_dtype
    scalar_type = "int64_t" if is_whole else "float"
    choice = project.choice_function(
        ("block_length", *_SIZES), problem.shape_fields, buckets or [_for_any_length(problem, tiling)], "total_length"
    )
    fits = project.ub_function(problem, tiling, partial(vector_buffers, problem, plan), _SIZES, selects=plan.selects)
    attributes = [
        f"tiling.set_{scalar.name}(*context->GetAttrs()->GetAttrPointer<{scalar_type}>({index}));"
        for index, scalar in enumerate(plan.scalars)
    ]
    unit = tile_step(problem, plan)
    figures = {"same_sizes": project.size_checks(len(inputs), "totalLength"), "attributes": attributes}
    left_out = {"formula": plan.formula, "left_out": plan.left_out}
    variant = ("example" if plan.is_assumed else "partial") if plan.steps else "empty"
    is_complete = plan.steps and not plan.is_assumed and not plan.left_out
    return ProjectDraft(
        inputs=inputs,
        outputs=outputs,
        attributes=[Attribute(s.name, int(s.default) if is_whole else s.default) for s in plan.scalars],
        tiling_fields=[
            *(("int64_t", field) for field in ("blockLength", "lastBlockLength")),
            *(("uint32_t", field) for field in ("tileLength", "bufNum")),
            *((scalar_type, scalar.name) for scalar in plan.scalars),
        ],
        host=filled(__package__, "host", choice=choice, fits=fits, share_unit=_share_unit(problem), tile_unit=unit),
        tiling=filled(__package__, "tiling", choose=project.choice_call(choice), **figures),
        infer_shape=[f"*context->GetOutputShape({i}) = *context->GetInputShape(0);" for i in range(len(outputs))],
        kernel=project.kernel_file(name, inputs + outputs, _kernel(problem, plan, inputs, outputs, name)),
        findings=[
            finding("compute-step-written" if is_complete else "compute-step-missing", left_out, variant=variant)
        ],
    )


def _refuse_the_impossible(problem: VectorProblem, tiling: Tiling) -> None:
    if not problem.inputs:
        raise NotWritable("no_input")
    for dtype in problem.inputs + problem.outputs:
        if dtype in problem.chip.traits.lacks_dtypes:
            raise NotWritable("dtype", dtype=dtype, soc=problem.chip.soc)
    for rule in queue_limits(problem):
        if not rule.holds(tiling):
            raise NotWritable("queues", **{name: rule.facts(tiling)[name] for name in ("count", "limit", "soc")})


def _share_unit(problem: VectorProblem) -> int:
    return elements_in_step(problem.hardware.DATABLOCK_SIZE, problem.narrowest_bytes)


def _for_any_length(problem: VectorProblem, tiling: Tiling) -> Bucket:
    """A shorter tensor is spread over as many cores, and a longer one takes more."""
    total, cores = problem.total_length, tiling["block_dim"]
    share = round_up(tiling["block_length"], _share_unit(problem))
    granule = elements_in_step(problem.hardware.GM_TRANSFER_GRANULARITY, problem.narrowest_bytes)
    is_even = cores > 1 and round_up(ceil_div(total, cores), granule) >= share
    formula = f"min(round_up(ceil_div(total_length, {cores}), {granule}), {share})" if is_even else share
    return Bucket(total, total, {"block_length": formula, **{field: tiling[field] for field in _SIZES}}, 1.0)


def _kernel(
    problem: VectorProblem, plan: Plan, inputs: Sequence[DeclaredTensor], outputs: Sequence[DeclaredTensor], name: str
) -> str:
    tensors = [*inputs, *outputs]
    ins, outs = ([tensor.name for tensor in side] for side in (inputs, outputs))
    pads = pads_copies(problem, problem.inputs + problem.outputs)

    def each(line: str, side: Sequence[DeclaredTensor]) -> list[str]:
        return [line.replace("NAME", tensor.name).replace("TYPE", cpp_type(tensor.dtype)) for tensor in side]

    return filled(
        __package__,
        "kernel",
        name=name,
        pads=pads,
        soc=problem.chip.soc,
        parameters=", ".join(each("GM_ADDR NAME", tensors)),
        set_globals=each("NAMEGm_.SetGlobalBuffer(reinterpret_cast<__gm__ TYPE*>(NAME) + start, length_);", tensors),
        set_scalars=[f"{scalar.name}_ = {_converted(scalar, plan.working_dtype)};" for scalar in plan.scalars],
        copy_in=each("CopyIn(NAMEQueue_, NAMEGm_[offset], count);", inputs),
        copy_out=each("CopyOut(NAMEGm_[offset], NAMEQueue_, count);", outputs),
        take=each("auto NAME = NAMEQueue_.DeQue<TYPE>();", inputs)
        + each("auto NAME = NAMEQueue_.AllocTensor<TYPE>();", outputs),
        views=list(_views(problem, plan)),
        steps=list(_steps(plan)),
        formula=plan.formula,
        is_example=plan.is_assumed and plan.steps,
        left_out=plan.left_out if plan.steps and not plan.is_assumed else (),
        give=each("NAMEQueue_.EnQue(NAME);", outputs) + each("NAMEQueue_.FreeTensor(NAME);", inputs),
        globals=each("AscendC::GlobalTensor<TYPE> NAMEGm_;", tensors),
        scalars=[f"{cpp_type(plan.working_dtype)} {scalar.name}_;" for scalar in plan.scalars],
        **project.buffer_code(partial(vector_buffers, problem, plan), _SIZES, ins, outs),
    )


def _converted(scalar: Scalar, dtype: str) -> str:
    value = scalar.formula.format(f"tiling.{scalar.name}")
    if dtype == "bfloat16":
        return f"AscendC::ToBfloat16({value})"
    return value if dtype == "float32" else f"static_cast<{cpp_type(dtype)}>({value})"


def _views(problem: VectorProblem, plan: Plan) -> Iterator[str]:
    temporaries = [(f"tmp{index}", dtype) for index, dtype in enumerate(problem.temp_buf_dtypes)]
    raw = [(name, "uint8") for name, is_there in ((MASK, plan.compares), (SCRATCH, plan.scratch[1])) if is_there]
    for name, dtype in (*temporaries, *plan.work, *raw):
        yield f"auto {name} = {name}Buf_.Get<{cpp_type(dtype)}>();"


def _steps(plan: Plan) -> Iterator[str]:
    for call, dtype, target, sources, extras in plan.steps:
        count = f"AscendC::AlignUp(count, {REPEAT_BYTES // BYTES[dtype]})" if target == MASK else "count"
        yield f"AscendC::{call}({', '.join((target, *sources, *extras, count))});"
