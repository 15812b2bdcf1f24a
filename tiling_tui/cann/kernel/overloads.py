"""Choosing among a call's forms by the kinds of its arguments.

A form is spelt with a letter for each argument: L a LocalTensor, G a GlobalTensor, s a struct or braces, a an array or
pointer, and n a number. A call that fits no form is not followed.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from tiling_tui.cann.kernel.core import Core
from tiling_tui.cann.kernel.memory import Buffer, GlobalTensor, LocalTensor, Region
from tiling_tui.cann.kernel.tensors import view
from tiling_tui.interpreter.ctype import model_type
from tiling_tui.interpreter.model import OUT, Model
from tiling_tui.interpreter.values import Array, Braces, Cell, Pointer, Record, Undecided, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

Footprint = TypeVar("Footprint", bound=Callable[..., Any])

_LETTERS = {LocalTensor: "L", GlobalTensor: "G", Record: "s", Braces: "s", Array: "a", Pointer: "a"}
_OUT_PARAMETERS = {"GatherMask": (*[None] * 6, OUT), "Concat": (OUT,)}

model = Model()
_forms: dict[str, dict[str, Callable[..., Any]]] = {}


def call(names: str, *forms: str) -> Callable[[Footprint], Footprint]:
    """Registers a function of the Core and the arguments. On a cube core, a form with a tensor in UB does nothing."""

    def register(footprint: Footprint) -> Footprint:
        for name in names.split():
            if name not in _forms:
                _forms[name] = {}
                model.function(name, params=_OUT_PARAMETERS.get(name, ()))(_dispatcher(_forms[name]))
            _forms[name].update(dict.fromkeys(forms, footprint))
        return footprint

    return register


def pointer_forms(names: str, same_as: str) -> None:
    """CANN's inner layer takes pointers where the call that wraps it takes tensors, and some kernels call it."""
    dispatch = _dispatcher(_forms[same_as])
    model.function(*names.split())(lambda m, *arguments: dispatch(m, *(as_tensor(m, a) for a in arguments)))


def as_tensor(m: Machine, argument: Any) -> Any:
    """For a pointer into a buffer or into global memory. Anything else stays as it is."""
    if type(argument) is Pointer and type(argument.memory) is Buffer:
        return view(m, argument.memory, argument.target, argument.offset)
    if type(argument) is Pointer and type(argument.memory) is Region:
        return GlobalTensor.over(argument)._replace(type=model_type("GlobalTensor", argument.target))
    return argument


def _dispatcher(forms: dict[str, Callable[..., Any]]) -> Callable[..., Any]:
    by_classes: dict[tuple[type, ...], Callable[..., Any]] = {}

    def dispatch(m: Machine, *arguments: Any) -> Any:
        core, classes = m.state, tuple(map(type, arguments))
        footprint = by_classes.get(classes)
        if footprint is None:
            footprint = forms.get("".join(_LETTERS.get(kind, "n") for kind in classes))
            if footprint is None:
                unknown = next((a for a in arguments if type(a) is Unknown and a.reason != "data"), None)
                raise Undecided(unknown) if unknown is not None else core.undecided()
            by_classes[classes] = footprint
        if core.skips_vector_calls and any(map(is_in_ub, arguments)):
            return None
        return footprint(core, *arguments)

    return dispatch


def is_in_ub(argument: Any) -> bool:
    return type(argument) is LocalTensor and (argument.buffer is None or argument.buffer.memory == "UB")


def struct(core: Core, value: Record | Braces, name: str) -> Record:
    """An argument as the prelude's struct of that name."""
    record = core.m.convert(value, core.m.find(name)) if type(value) is Braces else value
    if type(record) is not Record or record.type.name != name:
        raise core.undecided()
    return record


def numbers(core: Core, value: Array | Braces | Pointer, count: int) -> list[Any]:
    """The first elements of an array argument."""
    if isinstance(value, Pointer):
        items = [core.m.load(value._replace(offset=value.offset + i * value.target.size)) for i in range(count)]
    else:
        items = (value.values() if isinstance(value, Array) else list(value.items))[:count]
    if len(items) < count:
        raise core.undecided()
    return items


def set_unknown(core: Core, *targets: Any) -> None:
    """For results that a call gives back through references."""
    for target in targets:
        if type(target) is Cell:
            core.m.store(target, core.m.unknown("data", type=target.type))
