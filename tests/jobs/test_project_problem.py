from pathlib import Path

from tiling_tui.cann.project.cases import Request, TensorRequest
from tiling_tui.jobs.project import check_project
from tiling_tui.jobs.project_problem import vector_problem
from tiling_tui.jobs.solve import solve
from tiling_tui.render.plain_text import problem_summary

GELU = Path(__file__).parents[2] / "examples" / "gelu"


def test_the_best_tiling_leaves_room_for_the_kernels_own_buffers():
    request = Request(tensors={"x": TensorRequest((2**26,), "float32")}, fixes=False)
    [operator] = check_project(GELU, request).detail.operators
    problem = vector_problem(operator)
    assert [buffer["bytes"] for buffer in problem["ub_buffers"]] == ["tile_length * 4"] * 2
    assert problem_summary(problem).endswith("float32")
    best = solve(problem).fields
    assert (2 * best["buf_num"] + 2) * best["tile_length"] * 4 <= operator.ub_size
