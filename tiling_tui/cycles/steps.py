"""The steps that a vector instruction is lowered to, and their sum."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiling_tui.cycles.calibrations import GIB_PER_SECOND, Calibration, Primitive, move_cycles

MAX_REPEATS = 255


class Issue(NamedTuple):
    primitive: str
    repeats: int
    missed: int = 0
    """Repeats that the chip runs and the model does not charge for."""


class Barrier(NamedTuple):
    """Ends a run of issues."""


class Overhead(NamedTuple):
    """Mask, mode and flag writes, or other scalar work. It does not end a run."""

    cycles: int
    missed: int = 0


class Copy(NamedTuple):
    size: int


class Block(NamedTuple):
    steps: "Sequence[Step]"
    times: int = 1
    is_masked: bool = False


Step = Issue | Barrier | Overhead | Copy | Block

BARRIER = Barrier()


def times(count: int, *steps: Step) -> Block:
    return Block(steps, count)


def when(condition: bool | int, *steps: Step) -> Block:
    return Block(steps, int(bool(condition)))


def masked(*steps: Step) -> Block:
    return Block((Overhead(2), *steps), is_masked=True)


def counted(*steps: Step) -> Block:
    """Counter mode: the chip works out the repeats from an element count, so each issue says 0."""
    return Block((Overhead(4), *steps), is_masked=True)


def primitives_of(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Issue):
            yield step.primitive
        elif isinstance(step, Block) and step.times:
            yield from primitives_of(step.steps)


def total_cycles(steps: Sequence[Step], calibration: Calibration, *, with_missed: bool = False) -> int:
    tally = _Tally(calibration, with_missed)
    tally.add(steps, is_masked=False)
    tally.end_run()
    return tally.cycles


class _Tally:
    def __init__(self, calibration: Calibration, with_missed: bool) -> None:
        self.cycles = 0
        self._calibration, self._with_missed = calibration, with_missed
        self._run: tuple[Primitive, Primitive] | None = None
        """The first and the last issue since the last barrier."""

    def add(self, steps: Sequence[Step], *, is_masked: bool) -> None:
        for step in steps:
            match step:
                case Issue():
                    self._issue(step, is_masked)
                case Barrier():
                    self.cycles += 1
                    self.end_run()
                case Overhead():
                    self.cycles += step.cycles + step.missed * self._with_missed
                case Copy():
                    self.cycles += move_cycles(step.size, GIB_PER_SECOND["UB", "UB"])
                case Block():
                    self._repeat(step, is_masked or step.is_masked)

    def end_run(self) -> None:
        if self._run:
            first, last = self._run
            self.cycles += first.head + (last if self._calibration.tail_is_of_last_issue else first).tail
        self._run = None

    def _issue(self, issue: Issue, is_masked: bool) -> None:
        primitive = self._calibration.primitives[issue.primitive]
        repeats = issue.repeats + issue.missed * self._with_missed
        self.cycles += primitive.slope * repeats + primitive.mask_penalty * is_masked
        self._run = (self._run[0] if self._run else primitive, primitive)

    def _repeat(self, block: Block, is_masked: bool) -> None:
        """Every pass after the first starts from the same state, so it costs what the second did."""
        if block.times > 0:
            self.add(block.steps, is_masked=is_masked)
        if block.times > 1:
            before = self.cycles
            self.add(block.steps, is_masked=is_masked)
            self.cycles += (self.cycles - before) * (block.times - 2)
