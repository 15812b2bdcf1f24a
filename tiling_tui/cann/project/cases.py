"""What the user asks of a project, and one case of it with every figure a number."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tiling_tui.cann.project.dtypes import DTYPES, named_dtype
from tiling_tui.core.rulebook import finding
from tiling_tui.inputs.operator_folders import UnusableProject

DEFAULT_TIMEOUT_MS = 180_000
MAX_RANK = 25
MAX_SIZE = 2**48
MAX_LISTED = 1_000
FIELDS = ("project", "op", "soc", "tensors", "attrs", "values", "fixes", "timeout_ms", "id")

Shape = tuple[int | str, ...]
"""An axis is a size, or a name that tensors share."""


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    dtype: str

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def bytes(self) -> int:
        return (self.elements * DTYPES[self.dtype].bits + 7) // 8


class Case(NamedTuple):
    soc: str
    tensors: Mapping[str, Tensor]
    attrs: Mapping[str, Any]
    values: Mapping[str, int]
    """The variables and constants that are given another value."""

    @property
    def size(self) -> int:
        """What makes one case smaller than another."""
        return max((tensor.elements for tensor in self.tensors.values()), default=math.prod(self.values.values()))

    def document(self) -> dict[str, Any]:
        tensors = {name: {"shape": list(shape), "dtype": dtype} for name, (shape, dtype) in self.tensors.items()}
        return {"soc": self.soc, "tensors": tensors, "attrs": dict(self.attrs), "values": dict(self.values)}


class TensorRequest(NamedTuple):
    shape: Shape | None = None
    dtype: str | None = None


class Request(NamedTuple):
    """Whatever is left open is swept."""

    op: str | None = None
    soc: str | None = None
    tensors: Mapping[str, TensorRequest] = {}
    attrs: Mapping[str, Any] = {}
    values: Mapping[str, Sequence[int]] = {}
    """Each in rising order: a range or a tuple."""
    fixes: bool = True
    timeout_ms: int = DEFAULT_TIMEOUT_MS
    """For each operator; 0 means no limit."""
    logged_key: int | None = None
    logged_blocks: int | None = None
    """A failing case that is launched with a log's key and block count is preferred to a smaller one."""

    @property
    def named_axes(self) -> list[str]:
        shapes = (tensor.shape or () for tensor in self.tensors.values())
        return [*self.values, *(axis for shape in shapes for axis in shape if isinstance(axis, str))]

    @classmethod
    def of(cls, case: Case, op: str | None = None) -> "Request":
        tensors = {name: TensorRequest(*tensor) for name, tensor in case.tensors.items()}
        return cls(op, case.soc, tensors, case.attrs, {name: (value,) for name, value in case.values.items()})


def request_from(document: Mapping[str, Any]) -> Request:
    """From a batch document's fields. Raises UnusableProject, naming the field."""
    op, soc, fixes, timeout = (document.get(field) for field in ("op", "soc", "fixes", "timeout_ms"))
    for field, value in (("op", op), ("soc", soc)):
        if not isinstance(value, str | None):
            raise invalid(field, value, "name")
    if not isinstance(fixes, bool | None):
        raise invalid("fixes", fixes, "flag")
    return Request(
        op or None,
        soc or None,
        {name: tensor_from(name, given) for name, given in _table(document, "tensors").items() if given is not None},
        {name: given for name, given in _table(document, "attrs").items() if given is not None},
        {name: sizes_from(name, given) for name, given in _table(document, "values").items()},
        fixes is not False,
        DEFAULT_TIMEOUT_MS if timeout is None else _number("timeout_ms", timeout, "number"),
    )


def tensor_from(name: str, given: Any) -> TensorRequest:
    """`8,2048:float16`, `R,C`, `:float16`, a list of axes, or an object with `shape` and `dtype`."""
    shape: Any
    if isinstance(given, str):
        shape, dtype = _plain(given), None
        if found := re.fullmatch(r"(.*?):(?!:)(.*)", shape):
            shape, dtype = found[1].strip() or None, found[2]
        elif named_dtype(shape) and len(shape) > 1:
            shape, dtype = None, shape
    elif isinstance(given, Mapping) and set(given) <= {"shape", "dtype", "format"}:
        shape, dtype = given.get("shape"), given.get("dtype")
    elif isinstance(given, list):
        shape, dtype = given, None
    else:
        raise invalid(f"tensors.{name}", given, "tensor")
    if dtype and not (isinstance(dtype, str) and named_dtype(dtype)):
        raise invalid(f"tensors.{name}.dtype", dtype, "dtype", choices=list(DTYPES))
    return TensorRequest(None if shape is None else _shape(f"tensors.{name}.shape", shape), named_dtype(dtype or ""))


def sizes_from(name: str, given: Any) -> Sequence[int]:
    """A number, a list such as `1,8,64`, or a range such as `1..4096`."""
    field = f"values.{name}"
    if isinstance(given, str) and ".." in (text := _plain(given)):
        low, high = (_number(field, end, "sizes") for end in text.split("..", 1))
        if low > high:
            raise invalid(field, given, "sizes")
        return range(low, high + 1)
    listed = _plain(given).strip("[]()").split(",") if isinstance(given, str) else given
    listed = listed if isinstance(listed, list | tuple) else [listed]
    if not 0 < len(listed) <= MAX_LISTED:
        raise invalid(field, given, "sizes")
    return tuple(sorted({_number(field, item, "sizes") for item in listed}))


def attr_from(text: str) -> Any:
    """A value typed after `--attr name=`. The attribute's own type decides later what it means."""
    try:
        return json.loads({"True": "true", "False": "false"}.get(text, text))
    except (ValueError, RecursionError):
        return text


def invalid(field: str, value: Any, variant: str, **facts: Any) -> UnusableProject:
    shown = json.dumps(value, ensure_ascii=False, default=str)[:80]
    return UnusableProject(finding("case-invalid", {"field": field, "value": shown, **facts}, variant=variant))


def _table(document: Mapping[str, Any], field: str) -> Mapping[str, Any]:
    table = document.get(field)
    if not isinstance(table, Mapping | None):
        raise invalid(field, table, "table")
    return table or {}


def _shape(field: str, given: Any) -> Shape:
    axes = given
    if isinstance(given, str):
        axes = [axis for axis in re.split(r"[,\s×*]+|(?<=\d)x(?=\d)", _plain(given).strip("[]() ")) if axis]
    if not isinstance(axes, list | tuple) or len(axes) > MAX_RANK:
        raise invalid(field, given, "shape")
    shape = tuple(a if isinstance(a, str) and a.isidentifier() else _number(field, a, "shape") for a in axes)
    if math.prod(axis for axis in shape if isinstance(axis, int)) > MAX_SIZE:
        raise invalid(field, given, "shape")
    return shape


def _number(field: str, given: Any, variant: str) -> int:
    number = given
    if isinstance(given, float) and given.is_integer():
        number = int(given)
    elif isinstance(given, str):
        text = _plain(given).replace("_", "")
        if power := re.fullmatch(r"2(?:\^|\*\*)([0-9]{1,2})", text):
            number = 2 ** int(power[1])
        elif re.fullmatch(r"[0-9]{1,20}", text):
            number = int(text)
    if type(number) is not int or not 0 <= number <= MAX_SIZE:
        raise invalid(field, given, variant)
    return number


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip()
