"""Conditions that are not known: both sides are followed, and what they leave different becomes unknown.

Every write is logged with the value before it, so a position in that log stands for the whole state at that moment.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.interpreter.affine import Affine
from tiling_tui.interpreter.ctype import Drifting, type_of
from tiling_tui.interpreter.values import Aborted, Array, BadAccess, Cell, DivisionByZero, Pointer, Record, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine


class Signal(NamedTuple):
    """How a statement ended, if not by reaching its end. One of greater `reach` leaves more behind."""

    reach: int
    label: str = ""


CONTINUE, BREAK, RETURN = Signal(1), Signal(2), Signal(4)
GOTO_REACH = 3
_DEAD = Signal(5)
_NOTHING = object()


class Branch(NamedTuple):
    """A side of an unknown condition that the run is now on."""

    cause: Unknown
    side: bool
    serial: int
    """The same for the two sides of one condition."""


class Mark:
    """A moment of the run."""

    __slots__ = ("clock", "position")

    def __init__(self, m: Machine) -> None:
        m.clock += 1
        self.position, self.clock = len(m.trail), m.clock


class Pending(NamedTuple):
    """A path that has left early, and waits at the end of its loop or function for the one that goes on."""

    signal: Signal
    mark: Mark
    result: Any
    branch: Branch
    """Of the path that goes on."""


mark = Mark


def changes_since(m: Machine, start: Mark) -> dict[Cell, Any]:
    """Each Cell that was there at the mark and has been written since, with the value that it had."""
    clock = start.clock
    m.steps_left -= (len(m.trail) - start.position) >> 6
    return {cell: old for cell, old in reversed(m.trail[start.position :]) if cell.born < clock}


def restore(m: Machine, start: Mark) -> None:
    for cell, old in changes_since(m, start).items():
        m.store(cell, old)


def same(a: Any, b: Any) -> bool:
    """Without cutting any stretch. Two unknowns count as the same."""
    if a is b:
        return True
    kind = type(a)
    if kind is Affine or type(b) is Affine:
        return kind is type(b) and a.base == b.base and a.terms == b.terms
    if kind is Unknown or type(b) is Unknown:
        return kind is type(b)
    if isinstance(a, Drifting) or isinstance(b, Drifting):
        return False
    if isinstance(a, tuple):
        return kind is type(b) and len(a) == len(b) and all(map(same, a, b))
    return bool(a == b)


def merged(m: Machine, a: Any, b: Any, cause: Unknown) -> Any:
    """What is known of a value that is one of the two."""
    a, b = (part.value if isinstance(part, Cell) and a is not b else part for part in (a, b))
    if type(a) is Unknown or type(b) is Unknown:
        known_cause = [part for part in (a, b) if type(part) is Unknown and part.reason != "unset"]
        either = cause if len(known_cause) < 2 and a is not b else known_cause[0] if known_cause else a
        for part in known_cause:
            either = either.joined(part)
        return either.as_type(type_of(a) or type_of(b))
    if same(a, b):
        return a
    if type(a) is type(b) is Record and a.type is b.type:
        pairs = ((key, cell, b.fields[key]) for key, cell in a.fields.items())
        return Record(a.type, {k: Cell(x.type, merged(m, x.value, y.value, cause), m.clock) for k, x, y in pairs})
    if type(a) is type(b) is Pointer and a.memory is b.memory:
        return a._replace(offset=cause)
    if type(a) is type(b) and hasattr(a, "_fields") and type(a) is not Pointer:
        parts = [merged(m, x, y, cause) for x, y in zip(a, b, strict=True)]
        if all(new is x or isinstance(x, int | Affine | Unknown) for new, x in zip(parts, a, strict=True)):
            return a._make(parts)  # A model's value, of which only figures differ.
    return cause.as_type(None if type(a) is Array else type_of(a))


def merge(m: Machine, other: Mark, cause: Unknown) -> bool:
    """Join the present state with that at the mark. True if the result says less than the marked one."""
    is_wider = False
    for cell, old in changes_since(m, other).items():
        if cell.value is not old:
            m.store(cell, merged(m, old, cell.value, cause))
            is_wider |= not same(old, cell.value)
    return is_wider


def enter(m: Machine, cause: Unknown, side: bool, serial: int) -> Branch:
    if cause.reason != "data":
        m.note_gap("branch", cause.name, cause)
    m.branches.append(branch := Branch(cause, side, serial))
    return branch


def leave(m: Machine, branch: Branch) -> None:
    m.branches[:] = [other for other in m.branches if other is not branch]


def attempt(m: Machine, side: Callable[[Any], Any], f: Any) -> Signal | None:
    """Follow a path that may not be taken. A fault on it ends only that path."""
    depth, waiting, within, guards = len(m.stack), len(m.pending), len(m.branches), len(m.guards)
    try:
        signal = side(f)
    except (Aborted, BadAccess, DivisionByZero) as halt:
        if type(halt) is not Aborted:
            m.place = halt.place
            m.note_gap("fault", cause=m.uncertain)
        del m.stack[depth:], m.pending[waiting:], m.branches[within:], m.guards[guards:]
        return _DEAD
    return signal if type(signal) is Signal else None


def fork(m: Machine, cause: Unknown, if_true: Callable[[Any], Any], if_false: Callable[[Any], Any], f: Any) -> Any:
    m.spend(2)
    start, place, ends = mark(m), m.place, []
    for side, follow in ((True, if_true), (False, if_false)):
        if not side:
            restore(m, start)
        m.place = place
        branch = enter(m, cause, side, start.clock)
        signal = attempt(m, follow, f)
        leave(m, branch)
        ends.append((signal, mark(m), f.pop("result", _NOTHING), side))
    staying, leaving = sorted(ends, key=lambda end: (end[0].reach if end[0] else 0, end[3]))
    if staying[0] is _DEAD:
        raise Aborted(place)
    if staying[3]:
        restore(m, staying[1])
    if staying[2] is not _NOTHING:
        f["result"] = staying[2]
    if leaving[0] == staying[0]:
        _meet(m, leaving[1], leaving[2], cause, f)
    elif leaving[0] and leaving[0] is not _DEAD:
        m.branches.append(branch := Branch(cause, staying[3], start.clock))
        m.pending.append(Pending(leaving[0], leaving[1], leaving[2], branch))
    return staying[0]


def _meet(m: Machine, other: Mark, result: Any, cause: Unknown, f: Any) -> None:
    merge(m, other, cause)
    if result is not _NOTHING:
        f["result"] = merged(m, f.get("result", result), result, cause)


def suspend(m: Machine, signal: Signal, back_to: Mark, cause: Unknown, f: Any) -> None:
    """Let the present path wait, and go on with the one at the mark."""
    here = mark(m)
    restore(m, back_to)
    if signal is not _DEAD:
        m.branches.append(branch := Branch(cause, False, here.clock))
        m.pending.append(Pending(signal, here, f.pop("result", _NOTHING), branch))


def join(m: Machine, since: int, arriving: Signal, signal: Signal | None, f: Any) -> Signal | None:
    """Take in the paths that have waited here. `signal` is how the present one ended, and the result replaces it."""
    arrived = [path for path in m.pending[since:] if path.signal == arriving]
    m.pending[since:] = [path for path in m.pending[since:] if path.signal != arriving]
    for path in reversed(arrived):
        leave(m, path.branch)
        if signal and signal != arriving:
            suspend(m, signal, path.mark, path.branch.cause, f)
            signal = arriving
        else:
            _meet(m, path.mark, path.result, path.branch.cause, f)
    return signal
