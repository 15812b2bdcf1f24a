"""An operator on rows as a project. Its kernel says what it computes, and the rest is the same for all."""

from collections.abc import Sequence
from typing import Any

from tiling_tui.operators import project
from tiling_tui.operators.calls import FLOATS, cast_mode, cast_path
from tiling_tui.operators.interface import Bucket
from tiling_tui.operators.listing import filled
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.project import Attribute, DeclaredTensor, NotWritable, ProjectDraft, cpp_type
from tiling_tui.operators.rows.constraints import MOST_ROWS_IN_A_COPY
from tiling_tui.operators.rows.kernel import MERGED, WORKING_DTYPE, RowKernel, RowProblem, RowProgram
from tiling_tui.terms.arithmetic import ceil_div

_SIZES = ("tile_rows", "tile_cols", "buf_num")
_USUAL_EPSILON = 1e-6


def draft(problem: RowProblem, tiling: Tiling, buckets: Sequence[Bucket], name: str) -> ProjectDraft:
    kernel = problem.row_kernel()
    program = kernel.program()
    _refuse_the_impossible(kernel, program)
    inputs = [DeclaredTensor(tensor, problem.dtype) for tensor in ("x", *kernel.weights)]
    tensors = [*inputs, DeclaredTensor("y", problem.dtype)]
    size = problem.sizes.field if problem.sizes else "rows"
    choice = project.choice_function(
        ("block_dim", *_SIZES), problem.shape_fields, buckets or [_for_any_rows(problem, tiling)], size
    )
    queues = [buffer.name for buffer in kernel.buffers(tiling) if buffer.name.partition("_")[0] == "x"]
    figures: dict[str, Any] = {
        "name": name,
        "soc": problem.chip.soc,
        "element": cpp_type(problem.dtype),
        "element_bytes": kernel.element_bytes,
        "block": kernel.block,
        "most_rows": MOST_ROWS_IN_A_COPY,
        "pads": kernel.pads,
        "widens": kernel.widens,
        "narrowing": cast_mode(problem.chip.traits, WORKING_DTYPE, problem.dtype),
        "same_sizes": project.size_checks(len(inputs), "cols"),
        "outputs": "outputs" if kernel.shared_rows else "rows",
        "pairs": kernel.shared_rows,
        "writes_rows": kernel.writes_rows,
        "weights": len(kernel.weights),
        # Without DataCopyPad, two cores must not have outputs in the same block.
        "in_runs": kernel.run > 1 or not (kernel.pads or kernel.writes_rows),
        "keeps_area": size != "cols" and tiling["tile_cols"] >= problem.cols,
        "has_epsilon": program.has_epsilon,
        "has_mean": program.has_mean,
        "choice": choice,
        "choose": project.choice_call(choice),
        "fits": project.ub_function(problem, tiling, kernel.buffers, _SIZES, selects=kernel.selects),
        "parameters": ", ".join(f"GM_ADDR {tensor.name}" for tensor in tensors),
        "set_globals": [f"{x.name}Gm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>({x.name}));" for x in tensors],
        "globals": [f"AscendC::GlobalTensor<T> {tensor.name}Gm_;" for tensor in tensors],
        **project.buffer_code(kernel.buffers, _SIZES, queues, ["y"]),
    }
    figures |= {"p": "", "finish": [], **_fold_figures(kernel), **program.figures}
    templates = [kernel.template] if kernel.writes_rows else [kernel.template, "folding"]
    methods = "\n".join(filled(__package__, template, **figures) for template in templates).replace(":\n\n", ":\n")
    body = filled(__package__, "kernel", methods=methods, **figures).replace("    private:", "private:")
    return ProjectDraft(
        inputs=inputs,
        outputs=tensors[-1:],
        attributes=[Attribute("epsilon", _USUAL_EPSILON)] * program.has_epsilon,
        tiling_fields=[
            *(("int64_t", field) for field in (*["rows"] * figures["in_runs"], "cols", "share", "longShares")),
            *(("uint32_t", project.camel_case(field)) for field in _SIZES),
            *[("float", "inverseCols")] * program.has_mean,
            *[("float", "epsilon")] * program.has_epsilon,
        ],
        host=filled(__package__, "host", **figures),
        tiling=filled(__package__, "tiling", **figures),
        infer_shape=filled(__package__, "infer_shape", **figures),
        kernel=project.kernel_file(name, tensors, body),
    )


def _for_any_rows(problem: RowProblem, tiling: Tiling) -> Bucket:
    """More rows take more cores, if the chip has any to spare."""
    cores = tiling["block_dim"]
    formula = f"max(ceil_div(rows, {ceil_div(problem.rows, cores)}), {cores})"
    block_dim = formula if cores < problem.hardware.aiv_core_num else cores
    return Bucket(problem.rows, problem.rows, {**tiling, "block_dim": block_dim}, 1.0)


def _fold_figures(kernel: RowKernel) -> dict[str, Any]:
    folds = _folds(kernel)
    return {
        "has_max": "max" in folds,
        "needs_extreme": kernel.writes_rows and folds != ["sum"],
        "folds": "".join(filled(__package__, "row_fold", fold=fold.title()) + "\n" for fold in folds),
        "reduce": f"Reduce{folds[0].title()}",
        "merged": MERGED[folds[0]].format("partial.GetValue(r)", "value"),
    }


def _folds(kernel: RowKernel) -> list[str]:
    return list(dict.fromkeys(fold for one in kernel.passes(False) for fold in one.folds))


def _refuse_the_impossible(kernel: RowKernel, program: RowProgram) -> None:
    problem, traits = kernel.problem, kernel.problem.chip.traits
    if problem.dtype not in (*FLOATS, "bfloat16"):
        raise NotWritable("floats", dtype=problem.dtype, type=problem.type)
    if cast_path(traits, problem.dtype, WORKING_DTYPE) is None:
        raise NotWritable("dtype", dtype=problem.dtype, soc=problem.chip.soc)
    for call in (*program.calls, *(f"Reduce{fold.title()}" for fold in _folds(kernel))):
        if not traits.computes(call, WORKING_DTYPE):
            raise NotWritable("call", call=call, soc=problem.chip.soc)
    if kernel.writes_rows and not kernel.pads and problem.cols < kernel.block:
        raise NotWritable("short_rows", cols=problem.cols, least=kernel.block, soc=problem.chip.soc)
