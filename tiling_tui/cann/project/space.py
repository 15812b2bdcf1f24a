"""The cases that a request leaves open: a lane for each chip and column of dtypes, and an axis for each size."""

import bisect
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tiling_tui.cann.project.cases import MAX_SIZE, Case, Request, Shape, Tensor
from tiling_tui.cann.project.detail import CaseOutcome, Launch
from tiling_tui.cann.project.dtypes import DTYPES
from tiling_tui.cann.project.follower import Follower
from tiling_tui.chips.table import Chip

WORK_IN_A_SWEEP = 24
"""For each case, in the machine's polls: some 12,000 steps. One slow shape must not use up the time of the rest."""


Shapes = Mapping[str, Shape | None]


class Lane(NamedTuple):
    chip: Chip
    dtypes: Mapping[str, str]

    @property
    def label(self) -> str:
        return "/".join(dict.fromkeys(self.dtypes.values()))


class SweepPoint(NamedTuple):
    lane: int
    sizes: tuple[int, ...]
    """One for each axis."""

    def resized(self, axis: int, size: int) -> "SweepPoint":
        return SweepPoint(self.lane, (*self.sizes[:axis], size, *self.sizes[axis + 1 :]))


class SweepSpace(NamedTuple):
    follower: Follower
    lanes: tuple[Lane, ...]
    shapes: Shapes
    """None for an output whose shape InferShape gives. A tensor that is absent has no entry."""
    axes: Mapping[str, Sequence[int]]
    """Those with more than one size."""
    fixed: Mapping[str, int]
    attrs: Mapping[str, Any]

    def case(self, point: SweepPoint) -> Case | None:
        """None where InferShape refuses the inputs, or gives an output that the chip's memory does not hold."""
        lane, sizes = self.lanes[point.lane], self._sizes(point)
        tensors = {
            name: Tensor(_sized(shape, sizes), lane.dtypes[name])
            for name, shape in self.shapes.items()
            if shape is not None
        }
        attrs = {
            name: sizes.get(value, value) if isinstance(value, str) else value for name, value in self.attrs.items()
        }
        case = Case(lane.chip.soc, tensors, attrs, {} if self.shapes else sizes)
        if len(tensors) == len(self.shapes):
            return case
        inferred = self.follower.inferred_shapes(case, lane.chip)
        if any(name not in tensors and name not in inferred for name in self.shapes):
            return None
        whole = {name: tensors.get(name) or Tensor(inferred[name], lane.dtypes[name]) for name in self.shapes}
        is_held = not self.axes or sum(tensor.bytes for tensor in whole.values()) <= lane.chip.hardware.HBM_SIZE
        return case._replace(tensors=whole) if is_held else None

    def fits(self, point: SweepPoint) -> bool:
        """Whether the chip's memory holds the tensors. An inferred one counts as large as the largest other."""
        lane, sizes = self.lanes[point.lane], self._sizes(point)
        counts = {name: math.prod(_sized(shape, sizes)) for name, shape in self.shapes.items() if shape is not None}
        largest = max(counts.values(), default=0)
        bits = sum(counts.get(name, largest) * DTYPES[lane.dtypes[name]].bits for name in self.shapes)
        return bits <= 8 * lane.chip.hardware.HBM_SIZE

    def run(self, point: SweepPoint, **options: Any) -> CaseOutcome:
        case = self.case(point)
        options.setdefault("work", WORK_IN_A_SWEEP if self.axes else math.inf)
        return self.follower.run(case, self.lanes[point.lane].chip, **options) if case else CaseOutcome(refused=True)

    def launch(self, point: SweepPoint) -> Launch | None:
        """Follows the host alone, which is quick."""
        return self.run(point, host_only=True).launch

    def buffer_sizes(self, point: SweepPoint) -> list[int]:
        """The commonest first."""
        sizes = [buffer.size for buffer in self.run(point, work=1).layout]
        return sorted(dict.fromkeys(sizes), key=lambda size: (-sizes.count(size), -size))

    def opened(self) -> "SweepSpace | None":
        """For a space with no axes: the one in which its largest size varies, wherever that stands."""
        shapes = {name: shape and _sized(shape, self.fixed) for name, shape in self.shapes.items()}
        largest = max((size for shape in shapes.values() for size in shape or () if isinstance(size, int)), default=1)
        if largest == 1:
            return None
        opened = {
            name: shape and tuple("" if size == largest else size for size in shape) for name, shape in shapes.items()
        }
        return self._replace(shapes=opened, axes={"": range(1, 4 * max(largest, 2**20))})

    def element_bytes(self, lane: int) -> list[int]:
        dtypes = self.lanes[lane].dtypes.values()
        return list(dict.fromkeys(max(1, DTYPES[dtype].bits // 8) for dtype in dtypes)) or [4, 2]

    def _sizes(self, point: SweepPoint) -> dict[str, int]:
        return {**self.fixed, **dict(zip(self.axes, point.sizes, strict=True))}


def space_of(follower: Follower, lanes: tuple[Lane, ...], shapes: Shapes, request: Request) -> SweepSpace:
    named = dict.fromkeys(axis for shape in shapes.values() for axis in shape or () if isinstance(axis, str))
    sizes = {name: range(1, MAX_SIZE + 1) for name in named} | dict(request.values)
    axes = {name: values for name, values in sizes.items() if len(values) > 1}
    fixed = {name: values[0] for name, values in sizes.items() if len(values) == 1}
    attrs = follower.definition.attr_values(request.attrs, request.named_axes)
    return SweepSpace(follower, lanes, shapes, axes, fixed, attrs)


def sizes_near(space: SweepSpace, sizes: Sequence[int]) -> tuple[int, ...]:
    pairs = zip(space.axes.values(), itertools.cycle(sizes))
    return tuple(values[min(bisect.bisect_left(values, size), len(values) - 1)] for values, size in pairs)


def _sized(shape: Shape, sizes: Mapping[str, int]) -> tuple[int, ...]:
    return tuple(sizes[axis] if isinstance(axis, str) else axis for axis in shape)
