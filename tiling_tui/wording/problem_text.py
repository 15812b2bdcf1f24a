"""A problem in a few words."""

from collections.abc import Mapping
from typing import Any

from tiling_tui.problem.fields import FIELDS
from tiling_tui.problem.problems import PROBLEM_TYPES


def problem_summary(document: Mapping[str, Any]) -> str:
    """Such as `matmul 1024×1024×512 float16`, for a document with canonical names, finished or not."""
    kind = PROBLEM_TYPES.get(str(document.get("type")))
    if kind is None:
        return ""
    shape = "×".join(str(document.get(name, "?"))[:20] for name in kind.shape_fields)
    dtype_field = "a_dtype" if kind.type == "matmul" else "dtype"
    return f"{kind.type} {shape} {str(document.get(dtype_field, FIELDS[dtype_field].default))[:20]}"
