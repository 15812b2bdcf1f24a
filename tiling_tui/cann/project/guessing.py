"""Guesses how the tensors' shapes relate, and says how far the guess was put to the test."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tiling_tui.cann.project.cases import Request, Shape, Tensor
from tiling_tui.cann.project.follower import Follower
from tiling_tui.cann.project.space import WORK_IN_A_SWEEP, Lane, Shapes, SweepPoint, SweepSpace, sizes_near, space_of
from tiling_tui.cann.project.tested_shapes import tested_shapes
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.core.text import text

EXTENT_CAUSES = ("access-past-tensor", "dropped-tail")
"""The faults that a wrong guess about a tensor's shape would bring about."""

AXIS_NAMES = {1: ("N",), 2: ("R", "C"), 3: ("B", "R", "C"), 4: ("B", "D", "R", "C")}
ROUND_SIZES: dict[int, Sequence[Sequence[int]]] = {
    1: [(16384,), (655360,), (256,)],
    2: [(8, 2048), (320, 256), (80, 64)],
    3: [(4, 16, 256), (40, 8, 64)],
    4: [(2, 4, 32, 64), (8, 16, 32, 32)],
}
"""Sizes at which code that is ever right is likely to be. The first of each rank hold as many elements."""
MATRIX_SIZES = [(32, 64, 128, 256), (256, 128, 64, 32)]

_ROW_NAME = re.compile(r"(?i)gamma|beta|bias|weight")


class Relation(NamedTuple):
    space: SweepSpace
    notes: tuple[Finding, ...]
    is_assumed: bool = False
    is_doubtful: bool = False
    """The code was right at no size under it, and nothing else speaks for it."""
    unconfirmed: tuple[str, ...] = ()
    """The tensors whose shape was guessed in a way that following the code could not test."""
    has_open_attrs: bool = False
    """An attribute was left at its default, and may be a size or choose a reduction."""


def shapes_text(shapes: Shapes) -> list[object]:
    return [
        text("project.inferred", name=name) if shape is None else f"{name} [{', '.join(map(str, shape))}]"
        for name, shape in shapes.items()
    ]


class _Fit(NamedTuple):
    """How the code does at a relation's round sizes."""

    space: SweepSpace
    taken: int
    """The sizes that the host takes."""
    wrong: int
    misfits: list[str]
    """The tensors that were overrun or left short, once for each size."""
    is_decided: bool
    """Whether, at some size, it was seen which bytes are written."""

    @property
    def share_right(self) -> float:
        return 1 - self.wrong / self.taken if self.taken else 0


class Guess:
    """Finds the relation under which the code is right at the most round sizes. Wrong guesses rarely pass that test."""

    def __init__(
        self,
        follower: Follower,
        lanes: tuple[Lane, ...],
        names: list[str],
        given: Mapping[str, Shape],
        request: Request,
    ) -> None:
        self._follower, self._lanes, self._names, self._given, self._request = follower, lanes, names, given, request
        self._inputs = [name for name in names if follower.definition.is_input(name)]
        self._test_file, self._tested = tested_shapes(follower, names) if not given else ("", {})

    def relation(self) -> Relation:
        """A host that launches alike for every shape takes its size from an attribute, or was written for one size."""
        if not self._ignores_shapes():
            return self._best()
        attrs = self._follower.definition.attrs
        if sizing := [attr.name for attr in attrs if attr.type == "Int" and attr.name not in self._request.attrs]:
            best = self._best()
            note = finding("shapes-assumed", {"names": sizing, "name": sizing[0]}, variant="attribute")
            return best._replace(notes=(*best.notes, note), is_doubtful=True, has_open_attrs=True)
        is_right = self._tested and self._fit(self._tested).share_right
        return self._assumed(self._space(self._tested), "test") if is_right else self._best()

    def _best(self) -> Relation:
        is_uniform = len(set(self._tested.values())) == 1
        is_product = self._follower.multiplies_matrices and len(self._inputs) > 1 and not self._given
        if self._tested and not is_uniform and (tested := self._as_tested(is_product)):
            return tested
        fallback = None
        if is_product:
            for shapes in _products(self._names, self._inputs):
                fit = self._fit(self._with_built_in_sizes(shapes), MATRIX_SIZES)
                if "B" in fit.space.axes and not self._reads_every_axis(fit.space):
                    continue
                if fit.share_right:
                    return self._fitted(fit)
                fallback = fallback or (fit.space if fit.taken else None)
            fallback = fallback or self._space(next(_products(self._names, self._inputs)))

        # A lone number that is given for a later tensor says nothing of the others.
        given = (
            self._given.get(name) for name in self._names if name == self._names[0] or self._given.get(name) != (1,)
        )
        first = next((shape for shape in given if shape is not None), None)
        is_flat = self._is_flat()
        ranks = [1, 2] if is_flat else [*(len(s) for s in self._tested.values() if 1 < len(s) <= 4), 2, 3, 4, 1]
        for base in [first] if first is not None else [AXIS_NAMES[rank] for rank in dict.fromkeys(ranks)]:
            fits = []
            for shapes in self._starts(base):
                fit = self._fit(shapes)
                fallback = fallback or (fit.space if fit.taken else None)
                fits.append(self._refined(fit, base))
                if fits[-1].share_right == 1:
                    break
            best = max(fits, key=lambda fit: fit.share_right)
            # A square test may be a coincidence, so it counts only where free axes go wrong at a round size.
            is_square = is_uniform and not is_flat and _repeats_a_size(self._tested)
            if is_square and best.share_right < 1 and (tested := self._as_tested(is_product)):
                return tested
            if best.share_right:
                return self._fitted(best)
        open_attrs = [
            a for a in self._follower.definition.attrs if a.type != "Float" and a.name not in self._request.attrs
        ]
        is_elementwise = (is_uniform or (is_flat and not self._tested)) and not open_attrs
        space = fallback or self._space(dict.fromkeys(self._names, AXIS_NAMES[1] if first is None else first))
        was_tested = fallback or space.run(SweepPoint(0, sizes_near(space, ROUND_SIZES[1][0])), host_only=True).refused
        relation = self._assumed(space, "doubtful" if was_tested and not is_elementwise else "fitted")
        return relation._replace(is_doubtful=not is_elementwise, has_open_attrs=bool(open_attrs))

    def _ignores_shapes(self) -> bool:
        if self._given or any(tensor.is_list for tensor in self._follower.definition.tensors):
            return False  # A kernel can read the shapes of a list for itself.
        spaces = {rank: self._space(dict.fromkeys(self._names, AXIS_NAMES[rank])) for rank in (1, 2, 3)}
        points = {(rank, sizes_near(space, sizes)) for rank, space in spaces.items() for sizes in ROUND_SIZES[rank][:2]}
        launches = [launch for rank, sizes in points if (launch := spaces[rank].launch(SweepPoint(0, sizes)))]
        return len(launches) > 3 and all(launch == launches[0] for launch in launches)

    def _as_tested(self, is_product: bool) -> Relation | None:
        """A test's sizes are small and alike, so a relation drawn from them should also hold at larger ones."""
        fallback = None
        for shapes, sizes in _generalised(self._tested, self._inputs):
            if is_product and sizes and self._has_built_in_sizes():
                continue
            space = self._space(shapes)
            anchor = [sizes.get(axis, 1) for axis in space.axes]
            case = space.case(SweepPoint(0, sizes_near(space, anchor)))
            is_tested = case and {name: tensor.shape for name, tensor in case.tensors.items()} == self._tested
            if not (is_tested and self._fit(shapes, [anchor]).share_right) or (fallback and not space.axes):
                continue
            larger = self._fit(shapes, [[times * size for size in anchor] for times in (8, 32)])
            relation = self._assumed(space, "test")
            if larger.share_right == 1:
                return relation
            if not (larger.wrong and self._request.attrs):  # The test may have used other attributes.
                has_constant = [n for n in larger.misfits if any(type(axis) is int for axis in shapes.get(n) or ())]
                fallback = fallback or relation._replace(unconfirmed=(*relation.unconfirmed, *has_constant))
        return fallback

    def _fitted(self, fit: _Fit) -> Relation:
        guessed = [name for name in self._names[1:] if name not in self._given]
        relation = self._assumed(fit.space, "fitted")
        sized = [name for name, shape in fit.space.shapes.items() if shape is not None and name not in self._given]
        loose = [name for name in sized if self._could_be_smaller(fit.space, name)]
        if fit.wrong and len(fit.space.axes) > 1 and not self._reads_every_axis(fit.space):
            loose += fit.misfits  # The host takes that axis to equal another, as in a square matrix.
        return relation._replace(unconfirmed=(*relation.unconfirmed, *loose, *(() if fit.is_decided else guessed)))

    def _could_be_smaller(self, space: SweepSpace, name: str) -> bool:
        """A tensor that nothing misses half of was large enough by chance, and at another size it may not be."""
        sizes = MATRIX_SIZES if "K" in space.axes else ROUND_SIZES.get(len(space.axes), [[16]])
        for point in (SweepPoint(0, sizes_near(space, some)) for some in sizes):
            if (case := space.case(point)) and (launch := space.launch(point)):
                shape, dtype = case.tensors[name]
                halved = case._replace(
                    tensors={**case.tensors, name: Tensor((*shape[:-1], sum(shape[-1:]) // 2), dtype)}
                )
                outcome = self._follower.run(halved, space.lanes[0].chip, work=WORK_IN_A_SWEEP / 4)
                is_alike = outcome.launch and outcome.launch._replace(ub_bytes=0) == launch
                return bool(is_alike) and not any(fault.facts.get("tensor") == name for fault in outcome.faults)
        return False

    def _assumed(self, space: SweepSpace, variant: str) -> Relation:
        facts = {"shapes": shapes_text(space.shapes), "file": self._test_file}
        variant = "test-only" if variant == "test" and not (space.axes or space.fixed) else variant
        # A little past a small tensor is no fault, so a guess that it never grows was not put to the test.
        guessed = [
            n for n in (self._inputs if variant == "test" else self._names) if space.axes and n not in self._given
        ]
        constant = tuple(name for name in guessed if _has_fixed_size(space.shapes.get(name)))
        note = finding("shapes-assumed", facts, variant=variant)
        return Relation(space, (note,), True, variant == "doubtful", constant)

    def _space(self, shapes: Shapes) -> SweepSpace:
        return space_of(self._follower, self._lanes, {**shapes, **self._given}, self._request)

    def _fit(self, shapes: Shapes, anchors: Sequence[Sequence[int]] | None = None) -> _Fit:
        space, last = self._space(shapes), len(self._lanes) - 1
        anchors = anchors or ROUND_SIZES.get(len(space.axes), [[16]])
        points = dict.fromkeys(SweepPoint(lane, sizes_near(space, sizes)) for sizes in anchors for lane in (0, last))
        taken = [p for p in points if (host := space.run(p, host_only=True)).launch and not host.read_past_rank]
        outcomes = [space.run(point, work=WORK_IN_A_SWEEP / 4) for point in taken]
        misfits = [{str(f.facts.get("tensor")) for f in o.errors if f.cause in EXTENT_CAUSES} for o in outcomes]
        is_decided = any(
            o.launch and not o.cut_short and not any(f.cause == "dropped-tail" for f in o.faults) for o in outcomes
        )
        return _Fit(
            space, len(taken), sum(map(bool, misfits)), [name for names in misfits for name in names], is_decided
        )

    def _reads_every_axis(self, space: SweepSpace) -> bool:
        """An axis that changes no launch is not free: accesses stay inside the tensors only where it is large."""
        point = SweepPoint(0, sizes_near(space, MATRIX_SIZES[0]))
        others = (point.resized(axis, 2 * size) for axis, size in enumerate(point.sizes))
        return all(space.launch(other) != space.launch(point) for other in others)

    def _has_built_in_sizes(self) -> bool:
        shapes = next(_products(self._names, self._inputs))
        return self._with_built_in_sizes(shapes) != shapes

    def _with_built_in_sizes(self, shapes: Shapes) -> Shapes:
        """A host that gives its MatMul the same M, N or K whatever the shapes was written for that size alone."""
        space = self._space(shapes)
        launches = [space.launch(SweepPoint(0, sizes_near(space, sizes))) for sizes in MATRIX_SIZES]
        datas = [data for launch in launches if launch for data in (launch.tiling_data, *launch.tiling_data.values())]
        cubes = [data for data in datas if isinstance(data, Mapping) and "Ka" in data]
        fixed = {
            axis: cubes[0][field]
            for axis, field in (("M", "M"), ("N", "N"), ("K", "Ka"))
            if len(cubes) == len(MATRIX_SIZES) and cubes[0].get(field) and cubes[0][field] == cubes[1].get(field)
        }
        return {name: shape and tuple(fixed.get(str(axis), axis) for axis in shape) for name, shape in shapes.items()}

    def _is_flat(self) -> bool:
        """A host that tiles the same elements alike in any shape has only their count to go by."""
        spaces = {rank: self._space(dict.fromkeys(self._names, AXIS_NAMES[rank])) for rank in (1, 2, 3)}
        launches = [
            space.launch(SweepPoint(0, sizes_near(space, ROUND_SIZES[rank][0]))) for rank, space in spaces.items()
        ]
        return launches[0] is not None and all(launch == launches[0] for launch in launches)

    def _starts(self, base: Shape) -> Iterator[Shapes]:
        """The first input has the base shape, and the other inputs share one, unless they are named like rows."""
        others, outputs = self._inputs[1:], [name for name in self._names if name not in self._inputs]
        inputs = [dict.fromkeys(others, shape) for shape in dict.fromkeys((base, base[-1:], (1,), base[:-1] or base))]
        if rows := [name for name in others if _ROW_NAME.search(name)]:
            inputs.insert(0, inputs[0] | dict.fromkeys(rows, base[-1:]))
        seen: list[Shapes] = []
        # An output that need not be written whole fits any shape that is large enough.
        is_filled = any(tensor.has_init_value for tensor in self._follower.definition.tensors)
        prefers_inferred = is_filled or set(self._inputs) <= set(self._given)
        for chosen, output in itertools.product(inputs, (None, base) if prefers_inferred else (base, None)):
            if (shapes := dict.fromkeys(self._names, base) | chosen | dict.fromkeys(outputs, output)) not in seen:
                seen.append(shapes)
                yield shapes

    def _refined(self, fit: _Fit, base: Shape) -> _Fit:
        """Gives each output that is wrong at most sizes another shape, one output after another."""
        for name in self._names:
            if name in self._inputs or name in self._given or fit.misfits.count(name) * 2 <= fit.taken:
                continue
            for shape in dict.fromkeys((None, base[:-1] or (1,), base[1:] or (1,), base[-1:], (1,))):
                other = self._fit({**fit.space.shapes, name: shape})
                if other.taken and name not in other.misfits:
                    fit = other
                    break
        return fit


def _products(names: list[str], inputs: list[str]) -> Iterator[Shapes]:
    """A MatMul with either operand transposed, alone or in a batch. The inputs after the two are rows, as a bias is."""
    for batch, a, b in itertools.product(((), ("B",)), (("M", "K"), ("K", "M")), (("K", "N"), ("N", "K"))):
        for rest in dict.fromkeys([(*batch, "N"), ("N",), (*batch, "M", "N")] if len(inputs) > 2 else [()]):
            operands = {inputs[0]: (*batch, *a), inputs[1]: (*batch, *b)}
            yield {name: operands.get(name) or (rest if name in inputs else (*batch, "M", "N")) for name in names}


def _has_fixed_size(shape: Shape | None) -> bool:
    """An axis of 1 beside a named one is only a way to write the rank."""
    sizes = [axis for axis in shape or () if isinstance(axis, int)]
    return bool(sizes) and (max(sizes) > 1 or len(sizes) == len(shape or ()))


def _repeats_a_size(tested: Mapping[str, tuple[int, ...]]) -> bool:
    return any(size > 1 and shape.count(size) > 1 for shape in tested.values() for size in shape)


def _generalised(tested: Mapping[str, tuple[int, ...]], inputs: list[str]) -> Iterator[tuple[Shapes, dict[str, int]]]:
    """Equal sizes in a test are taken for one axis. An output with a size of its own needs InferShape."""
    (first, *_), inputs = tested.values(), [name for name in inputs if name in tested]
    in_outputs = {size for name, shape in tested.items() if name not in inputs for size in shape}
    free = [size for name in inputs for size in tested[name] if size > 1 and (size in first or size in in_outputs)]
    free = list(dict.fromkeys(free))
    axes = dict(zip(free, AXIS_NAMES.get(len(free), ()), strict=False))
    sizes = {axis: size for size, axis in axes.items()}
    shapes = {name: tuple(axes.get(size, size) for size in shape) for name, shape in tested.items()}
    if all(size in axes or size == 1 for size in in_outputs):
        yield shapes, sizes
    yield {name: shape if name in inputs else None for name, shape in shapes.items()}, sizes
    yield tested, {}
