"""How a library whose source is not there is described to the interpreter.

Names are matched by their last parts, so `DataCopy` also serves `AscendC::DataCopy`, and `ge::DT_FLOAT` also serves a
bare `DT_FLOAT`. Whatever the program defines itself comes first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from tiling_tui.interpreter.ctype import I32, CType, EnumType, IntType

Handler = TypeVar("Handler", bound=Callable[..., Any])

OUT = CType("out", 0)
"""As a parameter's type: the function gets the argument's Cell, if it has one."""


class Native(NamedTuple):
    """A modelled function or method."""

    name: str
    run: Callable[..., Any]
    params: tuple[CType | None, ...] = ()
    returns: CType | None = None
    in_place: bool = False


class NativeClass(NamedTuple):
    name: str
    make: Callable[..., Any]


class Model:
    """A table of names. It holds no state of a run: that belongs in `Machine.state` and in Cells.

    A function gets the Machine, then the arguments' values. It may return a Cell, for a reference.
    """

    def __init__(self, *bases: Model, prelude: str = "") -> None:
        self.preludes: tuple[str, ...] = (*dict.fromkeys(text for base in bases for text in base.preludes), prelude)
        """C++ that is read before the program. What happens in it is placed at the line of the program that used it."""
        self.names: dict[str, Any] = {name: entry for base in bases for name, entry in base.names.items()}
        self.methods: dict[tuple[type, str], Native] = {k: v for base in bases for k, v in base.methods.items()}

        def inherited(hook: str) -> Any:
            return next((found for base in reversed(bases) if (found := getattr(base, hook))), None)

        self.on_unfollowed: Callable[..., None] | None = inherited("on_unfollowed")
        """(m, name, arguments), the receiver first: a call was not followed, and may have written to what it got."""
        self.on_launch: Callable[..., None] | None = inherited("on_launch")
        """(m, function, template arguments, settings, arguments) for `function<<<settings>>>(arguments)`."""
        self.on_missing: Callable[..., Any] | None = inherited("on_missing")
        """(m, name): the value of a name that nothing defines, or None."""

    def function(
        self, *names: str, params: Iterable[CType | None] = (), returns: CType | None = None
    ) -> Callable[[Handler], Handler]:
        """Arguments are converted to `params`, where one is given, and the result to `returns`."""

        def register(run: Handler) -> Handler:
            for name in names:
                self.constant(name, Native(name, run, tuple(params), returns))
            return run

        return register

    def method(
        self,
        owner: type,
        *names: str,
        params: Iterable[CType | None] = (),
        returns: CType | None = None,
        in_place: bool = False,
    ) -> Callable[[Handler], Handler]:
        """A method of the values of a Python class, which gets the receiver after the Machine (its Cell if `in_place`).

        Operators are named by their signs: `[]`, `()`, `+`, `==`, and `=`, which replaces plain assignment. `*` serves
        every name that has no method of its own; the operator is `operator*`. `.x` reads the data member x, and `.*`
        any. `copy` is called when a value is copied; without it, copies are the same Python object.
        """

        def register(run: Handler) -> Handler:
            for name in names:
                self.methods[owner, name] = Native(name, run, tuple(params), returns, in_place)
            return run

        return register

    def type(self, *names: str) -> Callable[[Handler], Handler]:
        """A class or class template. The function gets the Machine, the ModelType and the constructor's arguments."""

        def register(make: Handler) -> Handler:
            for name in names:
                self.constant(name, NativeClass(name.rpartition("::")[2], make))
            return make

        return register

    def constant(self, name: str, value: Any) -> None:
        """A plain int becomes an `int` if it fits one."""
        self.names[name] = I32.of(value) if type(value) is int and I32.lowest <= value <= I32.highest else value
        self.names.setdefault(name.rpartition("::")[2], self.names[name])

    def alias(self, name: str, kind: CType) -> None:
        self.constant(name, kind)

    def enum(
        self, name: str, members: Iterable[str] | Mapping[str, int], base: IntType = I32, scoped: bool = True
    ) -> EnumType:
        """Unless it is `scoped`, the members can also be named without it."""
        numbered = members if isinstance(members, Mapping) else {member: i for i, member in enumerate(members)}
        kind = EnumType(name.rpartition("::")[2], base, numbered)
        self.constant(name, kind)
        for member, value in () if scoped else kind.members.items():
            self.constant(member, value)
        return kind
