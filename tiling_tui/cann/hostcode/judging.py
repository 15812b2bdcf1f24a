"""What each GetTiling in a trace returns, or what is missing before that can be said."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from tiling_tui.cann.gettiling.calls import Call, CallError
from tiling_tui.cann.gettiling.verdict import Verdict, judge
from tiling_tui.cann.hostcode.steps import call_of, step_setter
from tiling_tui.cann.hostcode.trace import (
    Attempt,
    Condition,
    MissingValue,
    TilerGap,
    TilerStep,
    Trace,
    are_compatible,
    distinct,
)
from tiling_tui.cann.hostcode.writes import written_values
from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import Finding
from tiling_tui.interpreter.syntax import Language

MAX_OPEN_BRANCHES = 4
"""Each doubles the ways to judge, so with many attempts only one is varied."""
FEW_ATTEMPTS = 8

SHAPE_SETTERS = frozenset({"set_shape", "set_org_shape", "set_single_shape"})
_SIZE_SETTERS = SHAPE_SETTERS | {"set_dim", "set_batch_num", "set_batch_info_for_normal", "enable_multi_core_split_k"}
_COPIED_UNCHECKED = frozenset({"set_traverse", "set_a_layout", "set_b_layout", "set_c_layout"})
_CAUSES_FOR_ANY_SHAPE = frozenset({
    "bias-tscm-unsupported", "fix-split-exceeds-l0a", "fix-split-exceeds-l0b", "fix-split-exceeds-l0c",
    "bias-base-n-over-256", "fix-split-single-dim-too-large", "shape-zero",
})  # fmt: skip


class Judged(NamedTuple):
    attempt: Attempt
    chip: Chip
    """The chip whose sizes the object has."""
    steps: tuple[TilerStep, ...] = ()
    calls: tuple[Call, ...] = ()
    """They line up with `steps`, with stand-ins for what is not known."""
    verdict: Verdict | None = None
    needs: tuple[MissingValue, ...] = ()
    gaps: tuple[TilerGap, ...] = ()
    invalid: Finding | None = None
    """A call that would not compile."""

    @property
    def is_decided(self) -> bool:
        return self.verdict is not None and not self.needs and not self.gaps

    @property
    def fails(self) -> bool:
        return self.is_decided and self.verdict is not None and self.verdict.code != 0

    @property
    def findings(self) -> tuple[Finding, ...]:
        """None until it is decided. With a failure, the first is its cause."""
        return self.verdict.findings if self.verdict and self.is_decided else ()

    @property
    def has_stand_ins(self) -> bool:
        return any(_missing(step) for step in self.steps)


class Decision(NamedTuple):
    """The answer for the whole code."""

    judged: tuple[Judged, ...]
    main: Judged
    """The first that fails; failing that, the first that is not decided; failing that, the first."""
    needs: tuple[MissingValue, ...]
    gaps: tuple[TilerGap, ...]
    is_decided: bool

    @property
    def code(self) -> int | None:
        return self.main.verdict.code if self.is_decided and self.main.verdict else None

    @property
    def is_certain(self) -> bool:
        deciding = [self.main] if self.main.fails else self.judged
        return self.is_decided and all(one.verdict and one.verdict.certain for one in deciding)


def decide(trace: Trace) -> Decision:
    """The trace has at least one attempt."""
    most_open = MAX_OPEN_BRANCHES if len(trace.attempts) <= FEW_ATTEMPTS else 1
    judged = tuple(_judge_attempt(attempt, trace.language, most_open) for attempt in trace.attempts)
    failing = [one for one in judged if one.fails]
    escapes = {id(one): _ways_around(one, judged) for one in failing}
    if unavoidable := [one for one in failing if not escapes[id(one)]]:
        return Decision(judged, unavoidable[0], (), (), True)
    undecided = [one for one in judged if not one.is_decided]
    needs = distinct(origin for origins in (*escapes.values(), *(one.needs for one in undecided)) for origin in origins)
    gaps = tuple(dict.fromkeys((*trace.gaps, *(gap._replace(conditions=()) for one in undecided for gap in one.gaps))))
    is_decided = not (failing or undecided or gaps or trace.is_cut_short)
    return Decision(judged, (*failing, *undecided, *judged)[0], needs, gaps, is_decided)


def _ways_around(failing: Judged, judged: Sequence[Judged]) -> list[MissingValue]:
    """What decides between this GetTiling and another, on the other side of a branch, that may succeed."""
    others = {(c.branch, c.side) for one in judged if not one.fails for c in one.attempt.call.conditions}
    forks = (c for c in failing.attempt.call.conditions if (c.branch, not c.side) in others)
    return [origin for condition in forks for origin in condition.origins]


def _judge_attempt(attempt: Attempt, language: Language, most_open: int) -> Judged:
    chip = attempt.chip
    events = [event for event in attempt.history if are_compatible(attempt.call.conditions, event.conditions)]
    steps = [event for event in events if isinstance(event, TilerStep)]
    gaps = (*(event for event in events if isinstance(event, TilerGap)), *_set_elsewhere(attempt, steps))
    taken = {condition.branch for condition in attempt.call.conditions}
    undecided = list({c.branch: c for step in steps for c in step.conditions if c.branch not in taken}.values())
    try:
        ways = [
            _judge_way(Judged(attempt, chip, way, gaps=gaps), language) for way in _ways(steps, undecided[:most_open])
        ]
    except _Invalid as invalid:
        return Judged(attempt, chip, gaps=gaps, invalid=invalid.finding)
    needs = [origin for way in ways for origin in way.needs]
    if len(undecided) > most_open or len({way.verdict.code for way in ways if way.verdict}) > 1 or needs:
        needs += (origin for condition in undecided for origin in condition.origins)
    return ways[0]._replace(needs=distinct(needs))


def _set_elsewhere(attempt: Attempt, steps: Sequence[TilerStep]) -> Iterator[TilerGap]:
    """An object that comes from outside is judged only if the code at hand sets it up."""
    names = {step_setter(step).name for step in steps}
    if attempt.made_at is None and ("set_a_type" not in names or names.isdisjoint(SHAPE_SETTERS)):
        yield TilerGap("set-elsewhere", attempt.call.place)


def _ways(steps: Sequence[TilerStep], varied: Sequence[Condition]) -> Iterator[tuple[TilerStep, ...]]:
    """The steps that are taken, for each way in which the open branches may go."""
    for flips in product((False, True), repeat=len(varied)):
        sides = [c._replace(side=c.side != flip) for c, flip in zip(varied, flips, strict=True)]
        yield tuple(step for step in steps if are_compatible(sides, step.conditions))


class _Invalid(Exception):
    def __init__(self, reason: Finding) -> None:
        super().__init__(reason)
        self.finding = reason


def _judge_way(way: Judged, language: Language) -> Judged:
    calls = tuple(_call(step, language) for step in way.steps)
    verdict = judge(way.chip, way.attempt.api, calls, written_values(way.attempt))
    lacking = [step for step in way.steps if _missing(step)]
    fails_anyway = (
        verdict.code == -1
        and verdict.findings[0].cause in _CAUSES_FOR_ANY_SHAPE
        and all(step_setter(step).name in _SIZE_SETTERS for step in lacking)
    )
    needs = () if fails_anyway else distinct(origin for step in lacking for origin in _missing(step))
    return way._replace(calls=calls, verdict=verdict, needs=needs)


def _call(step: TilerStep, language: Language) -> Call:
    try:
        return call_of(step, language)
    except CallError as error:
        raise _Invalid(error.finding(step.place.evidence())) from None


def _missing(step: TilerStep) -> list[MissingValue]:
    setter = step_setter(step)
    matters = setter.has_effect and setter.name not in _COPIED_UNCHECKED
    return [origin for operand in step.operands for origin in operand.origins] if matters else []
