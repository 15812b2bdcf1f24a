"""The tree that C++ is parsed into.

A type is an expression too: `int32_t` and `Point` are names whose values are types.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Literal

from tiling_tui.interpreter.places import Place

Language = Literal["cpp", "pyasc"]
ExitKind = Literal["return", "break", "continue", "throw", "goto"]

MAX_DEPTH = 64
"""Code that is nested deeper than this counts as not understood."""


@dataclass(eq=False)
class Node:
    """An expression or a statement. Any expression can stand as a statement."""

    place: Place


@dataclass(eq=False)
class Constant(Node):
    value: int | float | str | None
    written: Place | None = None
    """Where a literal is spelled, which may be in a #define."""


@dataclass(eq=False)
class Name(Node):
    name: str


@dataclass(eq=False)
class Member(Node):
    """`a.b` or `a->b`."""

    owner: Node
    name: str
    is_arrow: bool = False
    base: Node | None = None
    """The `B` of `a.B::b`."""


@dataclass(eq=False)
class Scoped(Node):
    """`a::b`, or `::b` when it has no owner."""

    owner: Node | None
    name: str


@dataclass(eq=False)
class PointerTo(Node):
    target: Node


@dataclass(eq=False)
class ArrayOf(Node):
    element: Node
    length: Node | None


@dataclass(eq=False)
class Index(Node):
    owner: Node
    index: Node


@dataclass(eq=False)
class Unary(Node):
    operator: str
    """A sign, or one of `sizeof`, `sizeof...`, `alignof`, `decltype` and `new`."""
    operand: Node


@dataclass(eq=False)
class Binary(Node):
    operator: str
    left: Node
    right: Node


@dataclass(eq=False)
class Fold(Node):
    """`(start + ... + pattern)`."""

    operator: str
    pattern: Node
    start: Node | None = None


@dataclass(eq=False)
class Choice(Node):
    condition: Node
    if_true: Node
    if_false: Node


@dataclass(eq=False)
class Assign(Node):
    target: Node
    value: Node
    operator: str = ""
    """The `+` of `+=`."""
    gives_old_value: bool = False


@dataclass(eq=False)
class Entry(Node):
    """An argument of a call or an item of a listing."""

    value: Node
    key: Node | None = None
    is_spread: bool = False


@dataclass(eq=False)
class Invoke(Node):
    callee: Node
    arguments: tuple[Entry, ...]
    launch: tuple[Entry, ...] = ()
    """What stands in `<<< >>>`."""
    is_braced: bool = False


@dataclass(eq=False)
class Listing(Node):
    """A list in braces, or a constructor's arguments."""

    entries: tuple[Entry, ...]


@dataclass(eq=False)
class Instantiate(Node):
    template: Node
    arguments: tuple[Node, ...]


@dataclass(eq=False)
class Cast(Node):
    type: Node
    value: Node
    to_reference: bool = False


@dataclass(eq=False)
class Unreadable(Node):
    """Code that was not understood. What it mentions can no longer be trusted."""

    mentioned: frozenset[str]
    assigned: frozenset[str]


@dataclass(eq=False)
class Declare(Node):
    """A variable, a parameter, a data member or an alias."""

    name: str
    type: Node | None = None
    value: Node | None = None
    is_const: bool = False
    is_static: bool = False
    is_reference: bool = False
    constructs: bool = False
    """`value` is a Listing of arguments for the type's constructor."""
    bits: Node | None = None
    is_pack: bool = False
    is_alias: bool = False
    """`value` is a type: a `using`, a `typedef` or a template's type parameter."""
    template: "Template | None" = None


@dataclass(eq=False)
class StartMember(Node):
    """One item of a constructor's initialiser list: a data member or a base class."""

    name: str
    arguments: Listing


@dataclass(eq=False)
class Block(Node):
    body: tuple[Node, ...]
    has_scope: bool = False


@dataclass(eq=False)
class If(Node):
    condition: Node
    if_true: Node
    if_false: Node | None = None
    is_constexpr: bool = False


@dataclass(eq=False)
class Loop(Node):
    condition: Node
    body: Node
    step: Node | None = None
    tests_first: bool = True


@dataclass(eq=False)
class ForEach(Node):
    target: Node
    items: Node
    body: Node


@dataclass(eq=False)
class Unpack(Node):
    """`auto [m, n] = value`. As the target of a ForEach it has no value."""

    names: tuple[str, ...]
    value: Node | None = None
    is_reference: bool = False


@dataclass(eq=False)
class Cases(Node):
    """A `switch`. Each label, None for `default`, comes with the position in `body` at which it enters."""

    subject: Node
    labels: tuple[tuple[Node | None, int], ...]
    body: tuple[Node, ...]


@dataclass(eq=False)
class Label(Node):
    name: str


@dataclass(eq=False)
class Enum(Node):
    name: str
    base: Node | None
    members: tuple[Declare, ...]
    is_scoped: bool


@dataclass(eq=False)
class Exit(Node):
    kind: ExitKind
    value: Node | None = None


@dataclass(eq=False)
class Template(Node):
    parameters: tuple[Declare, ...] = ()
    specialised_for: tuple[Node, ...] = ()


@dataclass(eq=False)
class Function(Node):
    """A definition, or a lambda when it has no name. The body is parsed only if it comes to matter."""

    name: str
    parameters: tuple[Declare, ...]
    lower_body: Callable[[], Node]
    mentioned: frozenset[str]
    called: frozenset[str]
    owner: Node | None = None
    """The `A` of a definition `A::f` outside its class."""
    returns: Declare | None = None
    template: Template | None = None
    decorators: frozenset[str] = frozenset()
    starts: tuple[StartMember, ...] = ()
    has_body: bool = True
    copies: frozenset[str] = frozenset()
    """What a lambda captures by value. `=` stands for all but those listed as `&name`."""

    @cached_property
    def body(self) -> Node:
        return self.lower_body()


@dataclass(eq=False)
class Class(Node):
    name: str
    bases: tuple[Node, ...]
    body: tuple[Node, ...]
    template: Template | None = None
    is_union: bool = False
    is_packed: bool = False
    alignment: int = 0


@dataclass(eq=False)
class Namespace(Node):
    name: str
    body: tuple[Node, ...]


@dataclass(eq=False)
class Use(Node):
    """`using namespace a`, or `using a::b` for one name."""

    namespace: Node
    is_one_name: bool = False


def walk(root: Node) -> Iterator[Node]:
    """The node and all within it, without entering functions."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        for field in fields(node):
            value = getattr(node, field.name)
            pending.extend(part for part in (value if type(value) is tuple else (value,)) if isinstance(part, Node))


def last_name(node: Node | None) -> str:
    """`c` for `a::b::c<T>`, and nothing for an expression that is not a name."""
    while isinstance(node, Instantiate):
        node = node.template
    return node.name if isinstance(node, Name | Member | Scoped) else ""


def first_name(node: Node) -> str:
    """The variable in which `a.b[0]` or `*a` lies."""
    while isinstance(node, Member | Index | Unary):
        node = node.operand if isinstance(node, Unary) else node.owner
    return node.name if isinstance(node, Name) else ""
