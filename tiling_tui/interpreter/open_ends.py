"""Follows code that lacks some of its inputs: each unknown gets the name under which a user can supply it.

An unknown goes by the first variable from which it is read. Until then, and for an object of unknown type and its
members, it goes by the text of its expression.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import IntType, UnknownType
from tiling_tui.interpreter.engine import names, objects
from tiling_tui.interpreter.engine.library import OutputStream
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.values import Aborted, Cell, Unknown

Closure = Callable[[Any], Any]
Usage = Literal["value", "tested", "checked", "ignored", "returned"]
"""What is done with a call's result. `checked` is a test after which the caller gives up."""

MAX_NAME_LENGTH = 80
ALWAYS = -(1 << 60)
"""The birth of a Cell that is made when first used, but counts as older than any branch or loop."""

_TURNS_OF_A_LOOP, _STEPS_OF_A_NEST = 2048, 20_000
"""Past these, the rest of a loop, and each further loop inside it, runs an unknown number of times."""
_FAILURE_NAME = re.compile(r"FAIL|ERR|INVALID")
_NULL_TEST = re.compile(r"== ?(?:nullptr|NULL)|(?:nullptr|NULL) ?==")
_INPUT_STREAM = re.compile(r"(?:\b(?:c?in|fin|i?ss|ifs)|[sS]tream|[fF]ile)$")


class Site(NamedTuple):
    """A call as it is written."""

    place: Place
    arguments: tuple[tuple[Place | None, str | None], ...]
    """The place of each, if it has text of its own, and its keyword."""
    use: Usage = "value"


class OpenEnds:
    """`given` turns a user's value into the machine's."""

    def __init__(self, m: Machine, settings: Mapping[str, Any], given: Callable[[Any], Any]) -> None:
        self.m, self._settings, self._given = m, settings, given
        self.used_settings: set[str] = set()
        self.sites: list[Site] = []
        """The calls that are under way, innermost last."""
        self.watchers: dict[Cell, Callable[[Any, Place | None, Place], None]] = {}
        """Each hears of a write to its Cell: the value, the value's place and the statement's."""
        self.unreadable: list[syntax.Unreadable] = []
        self.prepared: dict[syntax.Node, Closure] = {}
        self._depths: dict[Unknown, int] = {}
        """For each unknown that has a variable's name, how many calls deep that variable lives."""
        self._members: dict[tuple[Unknown, ...], dict[Any, Cell]] = {}
        self._untouched: dict[Cell, Any] = {}
        self._uses: dict[syntax.Node, Usage] = {}
        self._null_exits: set[syntax.Node] = set()
        self._nest_ends_at: int | None = None
        self._loop_tests: set[syntax.Node] = set()

    def supplied(self, name: str, otherwise: Any) -> Any:
        """The user's value for `name`. `M` also answers for `shape.M`."""
        for spelling in (name, re.split(r"->|::|\.", name)[-1]):
            if spelling in self._settings:
                self.used_settings.add(spelling)
                return self._given(self._settings[spelling])
        return otherwise

    def by_text(self, place: Place, like: Unknown | None = None, name: str = "") -> Any:
        """The value of an expression that cannot be followed."""
        return self._renamed(like, name or name_for(place), place)

    def named(self, value: Unknown, name: str, place: Place, depth: int) -> Any:
        """A helper's own variable does not name what the helper hands back, since each call may give another value."""
        if self._is_named(value, depth):
            return self._typed(self.supplied(name, value), value)
        renamed = self._renamed(value, name, place)
        if type(renamed) is Unknown and name != "argc":  # What counts is the values that it lets through.
            self._depths[renamed] = depth
        return renamed

    def seen_by_caller(self, result: Any, place: Place) -> Any:
        is_own = type(result) is Unknown and not self._is_named(result, len(self.m.stack))
        return self.by_text(place, result) if is_own else result

    def members_of(self, owner: Unknown) -> dict[Any, Cell]:
        """What has been learnt about an object of unknown type. A pointer to it, and each name for it, share them."""
        return self._members.setdefault(owner.causes, {})

    def member(self, owner: Unknown, key: Any, place: Place) -> Cell:
        members = self.members_of(owner)
        if key not in members:
            cell = members[key] = Cell(None, self.by_text(place), ALWAYS)
            self._untouched[cell] = cell.value
        return members[key]

    def wrote(self, cell: Cell, value_place: Place | None, place: Place) -> None:
        if watcher := self.watchers.get(cell):
            watcher(cell.value, value_place, place)

    @contextmanager
    def at(self, site: Site) -> Iterator[None]:
        self.sites.append(site)
        try:
            yield
        finally:
            self.sites.pop()

    def gives_up(self, value: Any, *, surely: bool) -> bool:
        """Whether a return reports an error from a side of a branch, so that nothing on that path matters.

        False and -1 count only where the callers take them that way.
        """
        m = self.m
        if not m.branches or any(path.branch is m.branches[-1] for path in m.pending):
            return False
        use = next((site.use for site in reversed(self.sites) if site.use != "returned"), "ignored")
        is_status = use in ("checked", "ignored") and (value is False or (isinstance(value, int) and value == -1))
        return surely or is_status

    def _is_named(self, value: Unknown, depth: int) -> bool:
        return all(self._depths.get(cause, depth + 1) <= depth for cause in value.causes)

    def _renamed(self, old: Unknown | None, name: str, place: Place) -> Any:
        new = Unknown(place, "name", name, old.type if old is not None else None)
        if old is not None:
            self._members[new.causes] = self.members_of(old)
        return self._typed(self.supplied(name, new), new)

    def _typed(self, value: Any, like: Unknown) -> Any:
        is_number = isinstance(like.type, IntType) and isinstance(value, int | float)
        return self.m.convert(value, like.type) if like.type and is_number else value

    # C++

    def instrument(self, env: names.Env, node: syntax.Node, run: Closure) -> Closure:
        """For `Machine.instrument`."""
        if isinstance(node, syntax.Assign):
            run = self._assignment(node, run)
        elif node.place.file.is_prelude:
            return run
        elif isinstance(node, syntax.Name | syntax.Scoped | syntax.Member | syntax.Index):
            run = self._reading(env, node, run)
        elif isinstance(node, syntax.Invoke):
            run = self._call(node, run)
        elif (
            isinstance(node, syntax.Binary)
            and node.operator == ">>"
            and {node.left, node.right} <= self.prepared.keys()
        ):
            run = self._extraction(node)
        elif isinstance(node, syntax.Binary) and node.operator in ("<", "<=", ">", ">=", "!="):
            run = self._comparison(node, run)
        elif isinstance(node, syntax.Exit) and node.kind == "return":
            run = self._return(env, node, run)
        elif isinstance(node, syntax.Loop | syntax.ForEach):
            self._loop_tests.add(getattr(node, "condition", node))
            run = self._loop(run)
        elif isinstance(node, syntax.If):
            self._note_test(node)
        elif isinstance(node, syntax.Block):
            self._note_use(node.body, "ignored")
        elif isinstance(node, syntax.Unreadable):
            self.unreadable.append(node)
        self.prepared[node] = run
        return run

    def _reading(self, env: names.Env, node: syntax.Node, run: Closure) -> Closure:
        is_local, index = syntax.first_name(node) in env.locals, None
        if isinstance(node, syntax.Index) and not any(
            isinstance(n, syntax.Invoke | syntax.Assign) for n in syntax.walk(node.index)
        ):
            index = self.prepared.get(node.index)

        def read(f: Any) -> Any:
            cell = run(f)
            if type(cell) is not Cell or type(value := cell.value) is not Unknown:
                return cell
            if self._untouched.get(cell) is value:
                return cell
            is_bare = isinstance(node, syntax.Name) or (node.place.from_macro and isinstance(node, syntax.Member))
            name = syntax.last_name(node) if is_bare else name_for(node.place)
            if (
                index
                and isinstance(node, syntax.Index)
                and isinstance(at := objects.value_of(index(f)), objects.INTEGERS)
            ):
                name = f"{name_for(node.owner.place)}[{int(at)}]"
            # This is no write of the program's, so it is not logged.
            cell.value = self.named(value, name, _where(value, node), len(self.m.stack) if is_local else 0)
            if index and type(cell.value) is Unknown and cell.value is not value:
                self._depths.pop(cell.value, None)  # A variable that takes an element gives it a better name.
                self._untouched[cell] = cell.value
            return cell

        return read

    def _call(self, node: syntax.Invoke, run: Closure) -> Closure:
        arguments = tuple((entry.value.place, None) for entry in node.arguments)

        def call(f: Any) -> Any:
            with self.at(Site(node.place, arguments, self._uses.get(node, "value"))):
                return self.seen_by_caller(run(f), node.place)

        return call

    def _assignment(self, node: syntax.Assign, run: Closure) -> Closure:
        def assign(f: Any) -> Any:
            written = len(self.m.trail)
            result = run(f)
            if self.watchers and len(self.m.trail) > written and (cell := self.m.trail[-1][0]) in self.watchers:
                if not node.place.file.is_prelude:
                    self.wrote(cell, None if node.operator else node.value.place, node.place)
                elif self.sites:  # An accessor.
                    site = self.sites[-1]
                    self.wrote(cell, site.arguments[0][0] if site.arguments else None, site.place)
            return result

        return assign

    def _extraction(self, node: syntax.Binary) -> Closure:
        m, left, right = self.m, self.prepared[node.left], self.prepared[node.right]

        def shift_or_read(f: Any) -> Any:
            source, target = objects.value_of(left(f)), right(f)
            m.place = node.place
            is_unknown_stream = type(source) is Unknown and (
                isinstance(source.type, UnknownType) or _INPUT_STREAM.search(source.causes[0].name)
            )
            if not (isinstance(source, OutputStream) or is_unknown_stream):
                return m.operate(">>", source, objects.value_of(target))
            is_element = isinstance(target, Cell) and type(target) is not Cell  # At an index that is not known.
            (m.assign if is_element else m.spoil)(target, m.unknown("call"))
            return source

        return shift_or_read

    def _return(self, env: names.Env, node: syntax.Exit, run: Closure) -> Closure:
        self._note_use([node.value] if node.value else (), "returned")
        is_named_failure, in_main = bool(_FAILURE_NAME.search(syntax.last_name(node.value))), env.function == "main"

        def leave(f: Any) -> Any:
            signal = run(f)
            value = f.get(names.RESULT)
            surely = is_named_failure or node in self._null_exits or (in_main and isinstance(value, int) and value != 0)
            if self.gives_up(value, surely=surely):
                f.pop(names.RESULT, None)
                raise Aborted(node.place)
            return signal

        return leave

    def _loop(self, run: Closure) -> Closure:
        m = self.m

        def repeat(f: Any) -> Any:
            outer = self._nest_ends_at
            ends_at = self._nest_ends_at = m.steps_left - _STEPS_OF_A_NEST if outer is None else outer
            m.max_turns = _TURNS_OF_A_LOOP if m.steps_left > ends_at else 0
            try:
                return run(f)
            finally:
                self._nest_ends_at = outer

        return repeat

    def _comparison(self, node: syntax.Node, run: Closure) -> Closure:
        def test(f: Any) -> Any:
            holds = run(f)
            is_spent = self._nest_ends_at is not None and self.m.steps_left < self._nest_ends_at
            return self.m.unknown("loop") if is_spent and holds is True and node in self._loop_tests else holds

        return test

    def _note_test(self, node: syntax.If) -> None:
        exits = list(_own_exits(node.if_true))
        self._note_use(syntax.walk(node.condition), "checked" if any(map(_is_failure, exits)) else "tested")
        if _NULL_TEST.search(node.condition.place.excerpt) and not node.condition.place.from_macro:
            self._null_exits.update(exits)

    def _note_use(self, nodes: Iterable[syntax.Node], use: Usage) -> None:
        self._uses |= {node: use for node in nodes if isinstance(node, syntax.Invoke)}


def name_for(place: Place) -> str:
    return place.excerpt.removeprefix("this->").removeprefix("self.")[:MAX_NAME_LENGTH]


def _where(value: Unknown, reading: syntax.Node) -> Place:
    """Where an unknown came from says more than where it was first read."""
    place = value.causes[0].place
    return reading.place if place.file.is_prelude else place


def _own_exits(node: syntax.Node | None) -> Iterator[syntax.Exit]:
    """Those under no further condition. A loop here is usually a macro's `do { } while (0)`."""
    if isinstance(node, syntax.Exit):
        yield node
    elif isinstance(node, syntax.Loop):
        yield from _own_exits(node.body)
    elif isinstance(node, syntax.Block):
        for part in node.body:
            yield from _own_exits(part)


def _is_failure(node: syntax.Exit) -> bool:
    text = node.value.place.excerpt if node.value else ""
    return node.kind == "throw" or text in ("false", "-1") or bool(_FAILURE_NAME.search(syntax.last_name(node.value)))
