"""The operator types. Each is loaded when it is first needed, so that `solve` pays for one alone."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any, cast, get_args

from tiling_tui.operators.fields import COMMON_FIELDS, Field, Group
from tiling_tui.operators.problems import Document, Problem

TYPES = {
    "matmul": "tiling_tui.operators.matmul.problem.MatmulProblem",
    "vector": "tiling_tui.operators.vector.problem.VectorProblem",
    "reduce": "tiling_tui.operators.rows.reduce.ReduceProblem",
    "pdist": "tiling_tui.operators.rows.pdist.PdistProblem",
    "softmax": "tiling_tui.operators.rows.normalising.SoftmaxProblem",
    "rms_norm": "tiling_tui.operators.rows.normalising.RmsNormProblem",
    "layer_norm": "tiling_tui.operators.rows.normalising.LayerNormProblem",
}


def problem_class(problem_type: str) -> type[Problem]:
    module, _, name = TYPES[problem_type].rpartition(".")
    return cast(type[Problem], getattr(import_module(module), name))


def part(problem: Problem, name: str) -> Any:
    """A module of the problem's type: `operator` has `bind`, `walk` `walk`, `emit` `code`, `project` `draft`."""
    return import_module(f"{problem.package}.{name}")


@cache
def fields_of(problem_type: str) -> tuple[Field, ...]:
    """In the order in which a document is written."""
    kind = problem_class(problem_type)
    return _in_order(
        _type_field() if field.name == "type" else field._replace(default=getattr(kind, field.name, None))
        for field in (*kind.own_fields, *COMMON_FIELDS.values())
    )


@cache
def all_fields() -> dict[str, Field]:
    """Loads every type. Of a field that several have, this is the first one's."""
    fields = {field.name: field for name in TYPES for field in fields_of(name)}
    own = [field for field in fields.values() if field.name not in COMMON_FIELDS]
    ordered = _in_order([*own, *(fields[name] for name in COMMON_FIELDS)])
    return {field.name: field_of(types_with(field.name)[0], field.name) for field in ordered}


def all_result_fields() -> tuple[str, ...]:
    return tuple(dict.fromkeys(field for name in TYPES for field in problem_class(name).result_fields))


def field_of(problem_type: str, name: str) -> Field:
    return next(field for field in fields_of(problem_type) if field.name == name)


def types_with(name: str) -> tuple[str, ...]:
    return tuple(kind for kind in TYPES if any(field.name == name for field in fields_of(kind)))


def with_defaults(given: Document, problem_type: str) -> dict[str, Any]:
    defaults = {field.name: field.default for field in fields_of(problem_type) if field.default is not None}
    return defaults | problem_class(problem_type).implied(given) | dict(given)


def _type_field() -> Field:
    return COMMON_FIELDS["type"]._replace(choices=tuple(TYPES))


def _in_order(fields: Iterable[Field]) -> tuple[Field, ...]:
    return tuple(sorted(fields, key=lambda field: get_args(Group).index(field.group)))
