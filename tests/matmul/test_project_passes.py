"""`check` follows a written MatMul project to its end, and finds no fault in it."""

import pytest

from tiling_tui.cann.project.cases import Request, TensorRequest
from tiling_tui.jobs.emit import solved_project
from tiling_tui.jobs.project import check_project
from tiling_tui.jobs.solve import solve

MATMUL = {"type": "matmul", "soc": "910B3", "M": 64, "N": 256, "K": 128, "timeout_ms": 0}


@pytest.mark.parametrize(
    ("more", "shapes"),
    [
        ({"M": [1, 64, 999]}, {"a": (77, 50), "b": (50, 333)}),
        ({"trans_a": True, "trans_b": True, "soc": "950"}, {"a": (50, 77), "b": (333, 50)}),
        ({"batch": 4}, {"a": (3, 77, 50), "b": (3, 50, 333)}),
        ({"kernel": "mix", "has_bias": True}, {"a": (77, 50), "b": (50, 333), "bias": (333,)}),
    ],
)
def test_a_ragged_shape_that_was_not_solved_for_passes(more, shapes):
    files = solved_project(solve(MATMUL | more).detail).files
    checked = check_project(files, Request(tensors={name: TensorRequest(shape) for name, shape in shapes.items()}))
    assert (checked.status, [found.cause for found in checked.findings if found.severity != "note"]) == ("ok", [])
    assert checked.fields["launch"]
