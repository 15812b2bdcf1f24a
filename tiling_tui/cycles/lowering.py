"""How the model turns each kind of vector instruction into steps, and sums them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.cycles.calibrations import GIB_PER_SECOND, CycleCalibration, Primitive, move_cycles
from tiling_tui.terms.arithmetic import ceil_div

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


class StepBlock(NamedTuple):
    steps: "Sequence[CycleStep]"
    times: int = 1
    is_masked: bool = False


CycleStep = Issue | Barrier | Overhead | Copy | StepBlock

BARRIER = Barrier()


def times(count: int, *steps: CycleStep) -> StepBlock:
    return StepBlock(steps, count)


def when(condition: bool | int, *steps: CycleStep) -> StepBlock:
    return StepBlock(steps, int(bool(condition)))


def masked(*steps: CycleStep) -> StepBlock:
    return StepBlock((Overhead(2), *steps), is_masked=True)


def counted(*steps: CycleStep) -> StepBlock:
    """Counter mode: the chip works out the repeats from an element count, so each issue says 0."""
    return StepBlock((Overhead(4), *steps), is_masked=True)


def primitives_of(steps: Sequence[CycleStep]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Issue):
            yield step.primitive
        elif isinstance(step, StepBlock) and step.times:
            yield from primitives_of(step.steps)


def total_cycles(steps: Sequence[CycleStep], calibration: CycleCalibration, *, with_missed: bool = False) -> int:
    tally = _Tally(calibration, with_missed)
    tally.add(steps, is_masked=False)
    tally.end_run()
    return tally.cycles


class _Tally:
    def __init__(self, calibration: CycleCalibration, with_missed: bool) -> None:
        self.cycles = 0
        self._calibration, self._with_missed = calibration, with_missed
        self._run: tuple[Primitive, Primitive] | None = None
        """The first and the last issue since the last barrier."""

    def add(self, steps: Sequence[CycleStep], *, is_masked: bool) -> None:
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
                case StepBlock():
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

    def _repeat(self, block: StepBlock, is_masked: bool) -> None:
        """Every pass after the first starts from the same state, so it costs what the second did."""
        if block.times > 0:
            self.add(block.steps, is_masked=is_masked)
        if block.times > 1:
            before = self.cycles
            self.add(block.steps, is_masked=is_masked)
            self.cycles += (self.cycles - before) * (block.times - 2)


REPEAT_BYTES = 256
BLOCK_BYTES = 32
_WIDE_ROW_BYTES = 8192


class Tile(NamedTuple):
    """A row-major tile whose every element is valid, and the rest of the question."""

    rows: int
    cols: int
    dtypes: tuple[str, ...]
    """For a conversion, the destination's and then the source's."""
    calibration: CycleCalibration
    variant: str | None = None

    @property
    def element_bytes(self) -> int:
        return max(BYTES[dtype] for dtype in self.dtypes)

    @property
    def row_bytes(self) -> int:
        return self.cols * self.element_bytes

    @property
    def per_repeat(self) -> int:
        return REPEAT_BYTES // self.element_bytes

    @property
    def whole(self) -> int:
        """The whole repeats in a row."""
        return self.cols // self.per_repeat

    @property
    def has_tail(self) -> bool:
        return self.cols % self.per_repeat > 0

    @property
    def row_repeats(self) -> int:
        return self.whole + self.has_tail

    @property
    def repeats(self) -> int:
        return int(ceil_div(self.rows * self.cols, self.per_repeat))

    @property
    def is_integer(self) -> bool:
        return "int" in self.dtypes[0]


def unary(primitive: str, tile: Tile) -> list[CycleStep]:
    if tile.repeats > MAX_REPEATS:
        return [counted(Issue(primitive, 0, tile.repeats))]
    return _flat(lambda repeats: Issue(primitive, repeats), tile)


def binary(primitive: str, tile: Tile) -> list[CycleStep]:
    if tile.rows <= MAX_REPEATS and not tile.whole:
        return [masked(Issue(primitive, tile.rows))]
    if tile.whole and tile.has_tail:
        return [counted(Issue(primitive, 0, tile.repeats))]
    return unary(primitive, tile)


def with_scalar(primitive: str, tile: Tile) -> list[CycleStep]:
    if primitive == "div" and tile.is_integer:
        # A scalar loop does the work, which takes a cycle for each element at the very least.
        return [Overhead(4, missed=tile.rows * tile.cols)]

    def issue(repeats: int, missed: int = 0) -> CycleStep:
        fill = when(primitive == "div", Issue("fill", repeats, missed), BARRIER)
        return times(1, fill, Issue(primitive, repeats, missed))

    if tile.rows == 1:
        is_counted = (tile.whole and tile.has_tail) or tile.repeats > MAX_REPEATS
        return [counted(issue(0, tile.repeats))] if is_counted else _flat(issue, tile)
    if tile.rows <= tile.whole:
        if tile.has_tail:
            return [counted(times(tile.rows, issue(0, tile.row_repeats)))]
        return [times(tile.rows, issue(tile.whole))]
    tails = when(tile.has_tail, masked(_in_pieces(issue, tile.rows)))
    if tile.rows <= MAX_REPEATS:
        return [times(tile.whole, issue(tile.rows)), tails]
    return [when(tile.whole, times(tile.rows, issue(tile.whole))), tails]


def select(primitive: str, tile: Tile) -> list[CycleStep]:
    choice = Issue(primitive, 1, tile.row_repeats - 1)
    return [Overhead(3), times(tile.rows, Overhead(3), Issue("fill", 1), BARRIER, BARRIER, choice)]


def select_with_scalar(primitive: str, tile: Tile) -> list[CycleStep]:
    return [Overhead(7), BARRIER, times(tile.rows, Issue(primitive, 1, tile.row_repeats - 1))]


def compare(primitive: str, tile: Tile) -> list[CycleStep]:
    is_slow = tile.variant in ("NE", "GE") and tile.dtypes[0] != "int32"
    return [Overhead(2), Issue(f"{primitive}-slow" if is_slow else primitive, tile.rows * tile.row_repeats)]


def convert(primitive: str, tile: Tile) -> list[CycleStep]:
    def issue(repeats: int) -> CycleStep:
        return times(1, when(tile.dtypes == ("float16", "int32"), Overhead(1), BARRIER), Issue(primitive, repeats))

    return [
        Overhead(tile.calibration.convert_setups),
        times(tile.rows, _in_pieces(issue, tile.whole)),
        when(tile.has_tail, masked(_in_pieces(issue, tile.rows))),
    ]


def row_reduction(primitive: str, tile: Tile) -> list[CycleStep]:
    if tile.is_integer:
        return _integer_row_reduction(primitive, tile)
    fold = "fold-sum" if primitive == "add" else "fold-extreme"
    if not tile.whole:
        return [masked(_in_pieces(lambda rows: times(1, Issue(fold, rows), BARRIER), tile.rows, padded=True))]
    last_fold: list[CycleStep] = [counted(Issue(fold, 0, tile.rows)), BARRIER]
    if tile.cols == tile.per_repeat:
        return last_fold
    is_wide = tile.row_bytes >= _WIDE_ROW_BYTES
    row_by_row = times(tile.rows, Issue(primitive, 1))
    tails = row_by_row if is_wide else _in_pieces(lambda rows: Issue(primitive, rows), tile.rows, padded=True)
    return [
        when(tile.whole == 1, Copy(REPEAT_BYTES * tile.rows), BARRIER),
        times(tile.whole - 1, row_by_row if is_wide else counted(Issue(primitive, 0, tile.rows)), BARRIER),
        when(tile.has_tail, masked(tails), BARRIER),
        *last_fold,
    ]


def column_sum(primitive: str, tile: Tile) -> list[CycleStep]:
    copy: list[CycleStep] = [Copy(tile.row_bytes), BARRIER]
    add = Issue(primitive, 0, tile.row_repeats)
    if tile.rows == 1:
        return copy
    if tile.variant != "BINARY":
        return [*copy, counted(times(tile.rows - 1, add, BARRIER))]
    heights = [tile.rows >> halvings for halvings in range(tile.rows.bit_length() - 1)]
    first, *later = [counted(times(rows // 2, add), BARRIER, when(rows % 2, add, BARRIER)) for rows in heights]
    return [first, *(times(1, level, BARRIER) for level in later), *copy]


def column_extreme(primitive: str, tile: Tile) -> list[CycleStep]:
    rest = when(
        tile.rows > 1,
        when(tile.whole, counted(times(tile.rows - 1, Issue(primitive, 0, tile.whole), BARRIER))),
        when(tile.has_tail, masked(times(tile.rows - 1, Issue(primitive, 1), BARRIER))),
        BARRIER,
    )
    return [Copy(tile.row_bytes), BARRIER, rest]


def _integer_row_reduction(primitive: str, tile: Tile) -> list[CycleStep]:
    # The mask is set once for the whole instruction, so these issues are masked without a setup of their own.
    pairs = times(tile.row_bytes // BLOCK_BYTES, Issue(primitive, 1), BARRIER)._replace(is_masked=True)
    row = (Overhead(1), Issue("fill", 1), BARRIER, pairs, Overhead(tile.calibration.integer_row_cycles))
    return [Overhead(3), times(tile.rows, *row)]


def _flat(issue: Callable[[int], CycleStep], tile: Tile) -> list[CycleStep]:
    whole, rest = divmod(tile.rows * tile.cols, tile.per_repeat)
    return [issue(whole), when(rest, masked(issue(1)))]


def _in_pieces(issue: Callable[[int], CycleStep], repeats: int, *, padded: bool = False) -> CycleStep:
    """One issue takes 255 repeats at most. Padded, the last piece is issued even when it is empty."""
    full, rest = divmod(repeats, MAX_REPEATS)
    return times(1, times(full, issue(MAX_REPEATS)), when(rest or padded, issue(rest)))
