"""What following a launch gives back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tiling_tui.core.findings import Severity
from tiling_tui.core.text import Text
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.provenance import Loss


class KernelFault(NamedTuple):
    """The first fault of one cause at one line."""

    cause: str
    severity: Severity
    message: Text
    """It holds the arithmetic, and does not name the case."""
    place: Place | None
    core: int | None
    """None for a fault of the whole launch."""
    operands: tuple[Any, ...] = ()
    """The interpreter's own values that made the figures, for tracing them back."""
    related: tuple[Place, ...] = ()
    """Other lines that take part, the most telling first: a buffer's InitBuffer, a tensor's SetGlobalBuffer."""

    @property
    def facts(self) -> Mapping[str, Any]:
        return self.message.figures


class NotFollowed(NamedTuple):
    place: Place | None
    what: Text


class BufferLayout(NamedTuple):
    """One InitBuffer call: `copies` buffers of `size` bytes each, from `start` on."""

    name: str
    memory: str
    position: str
    start: int
    size: int
    copies: int
    place: Place | None

    @property
    def end(self) -> int:
        return self.start + self.size * self.copies


class CoreShare(NamedTuple):
    """What one core wrote of one tensor: `written` bytes, all between `start` and `end`."""

    core: int
    tensor: str
    start: int
    end: int
    written: int


class CallCount(NamedTuple):
    calls: int = 0
    size: int = 0
    """In bytes, over all the calls."""


class CoreWork(NamedTuple):
    copies_in: CallCount
    copies_out: CallCount
    vector_calls: CallCount


class LaunchOutcome(NamedTuple):
    faults: tuple[KernelFault, ...]
    """In the order in which they happen, so a cause stands before its consequence."""
    not_followed: tuple[NotFollowed, ...]
    ub_bytes: int
    """The most UB that one core's InitBuffer calls take."""
    layout: tuple[BufferLayout, ...]
    """The buffers of that core."""
    shares: tuple[CoreShare, ...]
    busiest: CoreWork | None
    """Like `shares`, filled only when asked for."""
    losses: tuple[Loss, ...]
    """Every number that did not fit its type, harmful or not, once for each place."""
