"""Runs a loop, and skips its regular stretches exactly.

One turn shows by how much each variable moves. The next is run with those variables Affine. If it ends with every one
of them moved by just that much, and all else as it was, then by induction so does each turn of the stretch for which
its comparisons held. Where the state repeats only after several turns, so many are taken as one, and the turns within
them are skipped in the same way: that covers ping-pong buffers as well as `i / n` and `i % n`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tiling_tui.interpreter.affine import Affine, Turns, first
from tiling_tui.interpreter.ctype import BOOL, EnumType, type_of
from tiling_tui.interpreter.engine import branches, numeric, objects
from tiling_tui.interpreter.engine.branches import BREAK, CONTINUE, Signal, same
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.provenance import loss_of, with_origin
from tiling_tui.interpreter.values import Cell, LimitReached, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

_ENDLESS = 1 << 100
_PERIODS = (1, 1, 1, 2, 2, 4, 3, 6, 8, 5, 12, 7, 16)
"""Tried in turn while the guesses fail."""
_MAX_NESTING = 6
_MAX_PLAIN_START = 12
_TRIAL_TURNS = 2000
_PATIENCE = 200
"""Turns with nothing skipped, after which a variable that stands in the way may be given up as unknown."""
_MAX_WAITING_PATHS = 24
_MAX_WIDENINGS = 24
_MAX_TRAIL = 20_000
_ENDED, _UNSURE = Signal(0, "ended"), Signal(0, "unsure")


class PreparedLoop:
    """One loop of the prepared code."""

    def __init__(self, m: Machine, place: Place | None, test: Callable[[Any], Any], body: Any, step: Any) -> None:
        self.m, self.place, self.test, self.body, self.step = m, place, test, body, step
        self.period = 1
        """That served last time."""
        self.fruitless = 0
        """How many times on end it has run with nothing skipped. Such a loop gets a few plain turns first."""

    def run(self, f: Any) -> Signal | None:
        m = self.m
        waiting = len(m.pending)
        run = _Run(self, f)
        self.fruitless += 1
        signal = run.advance(_ENDLESS, 0)
        if signal is _UNSURE:
            signal = run.widen()
        signal = BREAK if signal is _ENDED else signal
        if len(m.pending) > waiting:
            signal = branches.join(m, waiting, BREAK, signal, f)
        return None if signal is BREAK else signal


class _Run:
    def __init__(self, loop: PreparedLoop, f: Any) -> None:
        self.loop, self.m, self.f = loop, loop.m, f
        self.start, self.waiting = branches.mark(loop.m), len(loop.m.pending)
        self.turns_left = loop.m.max_turns
        self.cause: Unknown | None = None
        self.last_skip = self.turns_left
        self.testing: Turns | None = None
        self.reach = 0
        """How many turns the loop's own test left to the latest stretch."""
        self.length = self.skipped = 0
        """How many turns it seemed to have in all, and how many have been skipped."""
        self.wayward: dict[Cell, list[Any]] = {}
        """The values with which each variable has spoilt a stretch."""

    def turn(self) -> Signal | None:
        m, loop = self.m, self.loop
        m.steps_left -= 1
        if m.steps_left < m.next_check:
            m.spend(0)
        holds = loop.test(self.f)
        if holds is not True and (holds := objects.truth(m, holds)) is not True:
            self.cause = None if holds is False else holds
            return _ENDED if holds is False else _UNSURE
        self.turns_left -= 1
        if self.testing:
            self.reach, self.testing = self.testing.count, None
        if self.turns_left == m.max_turns - _TRIAL_TURNS and self.is_hopeless():
            self.turns_left = -1
        if self.turns_left < 0 or len(m.pending) > self.waiting + _MAX_WAITING_PATHS:
            m.place = loop.place or m.place
            m.note_gap("loop")
            self.cause = m.unknown("loop")
            return _UNSURE
        return self.rest_of_turn(self.f)

    def is_hopeless(self) -> bool:
        """Whether at the rate so far it would pass the limit on turns several times over."""
        return self.length < _ENDLESS >> 32 and self.length * _TRIAL_TURNS > 4 * self.m.max_turns * (
            _TRIAL_TURNS + self.skipped
        )

    def rest_of_turn(self, f: Any) -> Signal | None:
        m, loop = self.m, self.loop
        waiting = len(m.pending)
        signal = loop.body(f)
        if type(signal) is not Signal:
            signal = None
        if len(m.pending) > waiting:
            signal = branches.join(m, waiting, CONTINUE, signal, f)
        if signal is not None and signal is not CONTINUE:
            return signal  # type: ignore[no-any-return]
        if loop.step:
            loop.step(f)
        return None

    def widen(self) -> Signal:
        """For an unknown number of turns: until one more makes nothing more unknown."""
        m, cause = self.m, self.cause
        assert cause is not None
        m.place = self.loop.place or m.place
        branch = branches.enter(m, cause, True, branches.mark(m).clock)
        for _ in range(_MAX_WIDENINGS):
            m.spend(1)
            before = branches.mark(m)
            if signal := branches.attempt(m, self.rest_of_turn, self.f):
                branches.suspend(m, signal, before, cause, self.f)
                break
            is_last = objects.truth(m, self.loop.test(self.f)) is False
            if not branches.merge(m, before, cause) or is_last:
                break
        else:
            raise LimitReached(m.place, "steps")
        branches.leave(m, branch)
        return _ENDED

    def advance(self, limit: int, depth: int) -> Signal | None:
        """Exactly so many turns, unless the loop ends first."""
        m = self.m
        done = misses = last_end = last_distance = 0
        unit, period = 1, 1 if depth else self.loop.period
        rest = 0 if depth or self.loop.fruitless < 5 else min(self.loop.fruitless // 2, _MAX_PLAIN_START)
        guess: dict[Cell, Any] | None = None
        proven: dict[Cell, Any] | None = None
        while done < limit:
            left = limit - done
            if left < 2 * period and period > 1:
                unit, period, guess, proven = 1, 1, None, None
            if rest or left < 3 - (guess is not None):
                rest, done, guess = max(rest - 1, 0), done + 1, None
                if signal := self.turn():
                    return signal
                continue
            if not depth and len(m.trail) > self.start.position + _MAX_TRAIL and len(m.pending) == self.waiting:
                m.trail[self.start.position :] = branches.changes_since(m, self.start).items()
            before = branches.mark(m)
            if guess is None:
                if signal := self.turn() if period == 1 else self.advance(period, depth + 1):
                    return signal
                guess, done = _strides(branches.changes_since(m, before), misses > 1), done + period
                continue
            turns, signal, is_regular, changes = self.stretch(before, guess, period, left // period, depth)
            if signal:
                return signal
            done += period * turns.count
            self.skipped += period * (turns.count - 1)
            self.length = self.length or (0 if depth else self.reach * period)
            wanted = period
            if turns.count > 1:
                proven, misses = guess, 0 if turns.count > 3 else misses
                if turns.count > 3:
                    self.loop.fruitless, self.last_skip, self.wayward = 0, self.turns_left, {}
                if not depth and period <= 8:
                    self.loop.period = period
                if done - last_end == last_distance:
                    unit = wanted = last_distance
                last_end, last_distance = done, done - last_end
            else:
                misses = 0 if _lost_a_value(changes) else misses + 1
                guess = proven if proven is not None and misses % 2 else _strides(changes, misses > 1)
                if misses >= len(_PERIODS) or (is_regular and misses > 2 and turns.period <= 1):
                    rest, wanted = min(1 << misses // 2, 512), unit
                elif misses > 2:
                    wanted = unit * _PERIODS[misses]
            if turns.period > 1 and 2 * period * turns.period <= limit - done and not rest:
                unit = wanted = period * turns.period
            if wanted != period and depth < _MAX_NESTING and 2 * wanted <= limit - done and wanted < 1 << 64:
                period, guess, proven = wanted, None, None
        return None

    def gives_up(self, cell: Cell, old: Any, period: int) -> bool:
        """Make unknown a float, or in a loop too long to step through a sum or a hash. True if it was so before."""
        value = cell.value
        if isinstance(value, objects.INTEGERS):
            seen = self.wayward.setdefault(cell, [])
            seen[:] = *seen[-7:], first(value)
            if len(set(seen)) < 8 or self.reach * period < self.turns_left:
                return False
        if isinstance(value, numeric.NUMBERS) and self.last_skip - self.turns_left > _PATIENCE:
            self.m.store(cell, Unknown(self.loop.place or self.m.place, "loop", type=cell.type))
        return type(cell.value) is type(old) is Unknown

    def stretch(
        self, before: Any, guess: dict[Cell, Any], period: int, most: int, depth: int
    ) -> tuple[Turns, Signal | None, bool, dict[Cell, Any]]:
        """Follow one period for as many as behave like it, and leave the state as after the last of them."""
        m = self.m
        turns = Turns(most, before.clock)
        expected = {}
        for cell, stride in guess.items():
            m.store(cell, _moved(cell.value, stride, turns))
            expected[cell] = _moved(cell.value, stride, None)
        m.turns.append(turns)
        self.testing = turns
        is_regular = False
        try:
            signal = self.turn() if period == 1 else self.advance(period, depth + 1)
            changes = branches.changes_since(m, before)
            wayward = [cell for cell, old in changes.items() if not same(cell.value, expected.get(cell, old))]
            if wayward and not signal:
                wayward = [cell for cell in wayward if not self.gives_up(cell, changes[cell], period)]
            is_regular = not signal and not wayward
            if is_regular and turns.count * period > _ENDLESS >> 1:
                is_regular, m.place = False, self.loop.place or m.place
                if len(m.pending) == self.waiting:
                    endless = LimitReached(m.place, "endless")
                    endless.wrapped = next((cell.value for cell in changes if loss_of(cell.value)), None)
                    raise endless
                signal, self.cause = _UNSURE, m.pending[-1].branch.cause
        finally:
            turns.count, turns.is_open = turns.count if is_regular else 1, False
            m.turns.pop()
        for cell in changes:
            m.store(cell, settled(cell.value, turns))
        if signal and "result" in self.f:
            self.f["result"] = settled(self.f["result"], turns)
        return turns, signal, is_regular, changes


def _lost_a_value(changes: dict[Cell, Any]) -> bool:
    return any(type(cell.value) is Unknown and type(old) is not Unknown for cell, old in changes.items())


def _strides(changes: dict[Cell, Any], insists: bool) -> dict[Cell, Any]:
    return {cell: stride for cell, old in changes.items() if (stride := _stride(old, cell.value, insists))}


def _stride(old: Any, new: Any, insists: bool) -> Any:
    """An int, or a tuple of strides. A move that varies with an outer loop counts only if it `insists`."""
    if isinstance(new, objects.INTEGERS) and isinstance(old, objects.INTEGERS):
        kind = type_of(new)
        distance = 0 if kind is BOOL or type(kind) is EnumType else new - old
        return distance if type(distance) is int else int(distance) if insists else 0
    if isinstance(new, tuple) and type(old) is type(new) and len(old) == len(new):
        parts = tuple([_stride(a, b, insists) for a, b in zip(old, new, strict=True)])
        return parts if any(parts) else 0
    return 0


def _rebuilt(value: tuple[Any, ...], parts: list[Any]) -> Any:
    return tuple.__new__(type(value), parts)


def _like(number: Any, value: Any) -> Any:
    kind = getattr(value, "type", None)
    return with_origin(number, kind, value.origin) if kind else number


def _moved(value: Any, stride: Any, turns: Turns | None) -> Any:
    """By `stride` for each of the turns, or without them by one stride."""
    if type(stride) is tuple:
        fits = isinstance(value, tuple) and len(value) == len(stride)
        return _rebuilt(value, [_moved(v, s, turns) for v, s in zip(value, stride, strict=True)]) if fits else value
    if not stride or not isinstance(value, objects.INTEGERS):
        return value
    return _like(value + Affine(0, ((turns, stride),)), value) if turns else value + stride


def settled(value: Any, turns: Turns) -> Any:
    """As it is in the last of the turns."""
    if type(value) is Affine:
        stride = next((stride for own, stride in value.terms if own is turns), 0)
        base, terms = value.base + stride * (turns.count - 1), tuple([t for t in value.terms if t[0] is not turns])
        return _like(Affine(base, terms) if terms else base, value)
    if isinstance(value, tuple):
        parts = [settled(part, turns) for part in value]
        return value if all(a is b for a, b in zip(parts, value, strict=True)) else _rebuilt(value, parts)
    return value
