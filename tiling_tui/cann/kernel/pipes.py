"""Which pipe has waited for which, and so whether two accesses to one buffer may race.

Each wait is taken to cover everything that its pipe was given before it, so a race may be missed but is not invented.
"""

from typing import NamedTuple

from tiling_tui.cann.kernel.memory import Buffer
from tiling_tui.interpreter.places import Place

MTE2, VECTOR, MTE3 = PIPES = range(3)
PIPE_NAMES = ("MTE2", "V", "MTE3")

# An access is its pipe times two, plus one if it writes.
COPY_IN, VECTOR_READ, VECTOR_WRITE, COPY_OUT = 2 * MTE2 + 1, 2 * VECTOR, 2 * VECTOR + 1, 2 * MTE3
_CONFLICTS = {
    COPY_IN: (VECTOR_READ, VECTOR_WRITE, COPY_OUT),
    VECTOR_READ: (COPY_IN,),
    VECTOR_WRITE: (COPY_IN, COPY_OUT),
    COPY_OUT: (COPY_IN, VECTOR_WRITE),
}


class Race(NamedTuple):
    earlier: str
    later: str
    place: Place
    """Of the earlier access."""


class PipeOrder:
    def __init__(self) -> None:
        self._now = 0
        self._seen = [[0] * len(PIPES) for _ in PIPES]
        """For each pipe, until when it has waited for each other."""

    def wait(self, source: int | None, waiter: int | None) -> None:
        """None stands for every pipe."""
        now = self._now
        done = [now] * len(PIPES) if source is None else self._seen[source]
        if source is not None:
            done[source] = now
        for pipe in PIPES if waiter is None else (waiter,):
            self._seen[pipe] = list(map(max, self._seen[pipe], done))

    def access(self, buffer: Buffer, access: int, start: int, end: int, place: Place) -> Race | None:
        self._now += 1
        accesses = buffer.accesses
        accesses[access] = self._now, start, end, place
        for other in _CONFLICTS[access]:
            if other in accesses:
                time, other_start, other_end, other_place = accesses[other]
                if time > self._seen[access >> 1][other >> 1] and start < other_end and other_start < end:
                    return Race(PIPE_NAMES[other >> 1], PIPE_NAMES[access >> 1], other_place)
        return None

    def scalar_access(self, buffer: Buffer) -> None:
        """The compiler makes the scalar unit wait for the buffer, and that unit issues everything that follows."""
        for access in buffer.accesses:
            self.wait(access >> 1, None)
        buffer.accesses.clear()
