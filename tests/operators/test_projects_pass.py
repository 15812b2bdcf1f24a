"""`check` finds no fault in a written project. benchmarks/written_projects.py sweeps every combination in full."""

import json

import pytest

from tests.vector.cases import problem_of, searched
from tiling_tui.cann.project.cases import Request, TensorRequest
from tiling_tui.core.catalogue import UNKNOWN_FIGURE, set_language
from tiling_tui.jobs.emit import solved_project
from tiling_tui.jobs.project import check_project
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.project import NotWritable, cpp_expression, project_of

CHIPS = ("910B3", "310P3", "310B1", "ascend950")
KINDS = [
    {"type": "vector", "total_length": 100003, "ops": ["Muls", "Add"], "dtype": "int8"},
    {"type": "vector", "total_length": 100003, "input_dtypes": ["float32", "float16"], "output_dtypes": ["bool"]},
    {"type": "softmax", "rows": 99, "cols": 999, "dtype": "float32"},
    {"type": "layer_norm", "rows": 99, "cols": 999},
    {"type": "reduce", "rows": 99, "cols": 999, "op": "min"},
    {"type": "pdist", "rows": 99, "cols": 999, "p": 0},
]


def checked_at(problem, tiling, sizes):
    """The first inputs get these sizes, two at most, and the weights a row's length."""
    files = project_of(problem, tiling).files
    names = [tensor["name"] for tensor in json.loads(next(iter(files.values())))[0]["input_desc"]]
    shapes = {name: sizes[-1:] if name in ("gamma", "beta") else sizes[:2] for name in names}
    return check_project(files, Request(tensors={name: TensorRequest(tuple(shape)) for name, shape in shapes.items()}))


def alarms(report):
    return [found.cause for found in report.findings if found.severity != "note"]


@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize("document", KINDS, ids=lambda document: document["type"])
def test_a_ragged_shape_passes_on_every_family(document, soc):
    problem = problem_of(document | {"soc": soc, "optimize": False})
    checked = checked_at(problem, searched(problem).best.tiling, [5, 37])
    assert (checked.status, alarms(checked)) == ("ok", []) and checked.fields["launch"]


def test_a_project_for_a_range_passes_a_full_sweep():
    solved = solve(
        {"type": "vector", "soc": "310P3", "total_length": "1..3000000", "timeout_ms": 0, "ops": ["Sigmoid", "Mul"]}
    )
    checked = check_project(solved_project(solved.detail).files, Request(timeout_ms=0))
    assert (checked.status, alarms(checked)) == ("ok", []) and checked.fields["cases_tried"] > 100


def test_comments_are_worded_and_users_names_stay_in_them():
    set_language("zh")
    for document in KINDS:
        problem = problem_of(document | {"soc": "310P3", "ub_buffers": [{"name": "a\n#error \\", "bytes": 64}]})
        code = "".join(project_of(problem, searched(problem).best.tiling).files.values())
        assert UNKNOWN_FIGURE not in code and not any(mark in code for mark in ("\n#error", "\\\n", "\n@", "\n?", "${"))


@pytest.mark.parametrize("name", ["add", "Add Custom", "../Add", "AddCustom;", "GELU"])
def test_a_name_that_is_no_operators_is_refused(name):
    problem = problem_of(KINDS[0])
    with pytest.raises(NotWritable):
        project_of(problem, searched(problem).best.tiling, name=name)


def test_a_formula_keeps_its_meaning_when_fields_are_written_out():
    tiling = {"a": "min(rows, 3) + min(rows, 4)", "b": "ceil_div(total_length, 2 + 1)", "c": "12 // a * b"}
    assert cpp_expression(tiling["c"], tiling) == (
        "12 / (std::min<int64_t>(rows, 3) + std::min<int64_t>(rows, 4)) * CeilDiv(totalLength, 2 + 1)"
    )
