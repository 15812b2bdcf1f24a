"""Makes a request's space of cases: its chips, its columns of dtypes and its shapes."""

import math
from collections.abc import Iterator, Mapping

from tiling_tui.cann.project.cases import Request, Shape, TensorRequest, invalid
from tiling_tui.cann.project.discovery import folded
from tiling_tui.cann.project.follower import Follower
from tiling_tui.cann.project.guessing import Guess, Relation, shapes_text
from tiling_tui.cann.project.opdef import Definition
from tiling_tui.cann.project.space import Lane, SweepPoint, SweepSpace, sizes_near, space_of
from tiling_tui.chips.table import Chip, default_chip, usual_member
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding


def related(follower: Follower, request: Request, chip: Chip | None) -> Relation:
    definition = follower.definition
    chips, notes = _chips(definition, chip)
    if not follower.operator.has_opdef:
        for field, names in (("tensors", list(request.tensors)), ("attrs", list(request.attrs))):
            if names:
                raise invalid(field, names[0], "no-opdef")
        follower.declare_variables(list(request.values))
        return Relation(space_of(follower, tuple(Lane(chip, {}) for chip in chips), {}, request), tuple(notes))
    request = request._replace(
        tensors={
            _known(name, "tensors", [t.name for t in definition.tensors]): t for name, t in request.tensors.items()
        },
        attrs={_known(name, "attrs", [a.name for a in definition.attrs]): v for name, v in request.attrs.items()},
    )
    given = {name: tensor.shape for name, tensor in request.tensors.items() if tensor.shape is not None}
    names = [t.name for t in definition.tensors if t.name in request.tensors or not (given and t.is_optional)]
    names = list(dict.fromkeys(names))
    lanes = tuple(lane for chip in chips for lane in _lanes(definition, chip, names, request.tensors, notes))
    if len(given) == len(names):
        relation = Relation(space_of(follower, lanes, {name: given[name] for name in names}, request), ())
    elif request.values and not given and not request.attrs:
        # The values name axes that are yet to be guessed, and one size would be too few to test a guess.
        relation = Guess(follower, lanes, names, given, request._replace(values={})).relation()
        relation = relation._replace(space=space_of(follower, lanes, relation.space.shapes, request))
        if not set(request.values) <= {axis for shape in relation.space.shapes.values() for axis in shape or ()}:
            relation = Guess(follower, lanes, names, given, request).relation()
    else:
        relation = Guess(follower, lanes, names, given, request).relation()
    space = relation.space
    axes = [*(axis for shape in space.shapes.values() for axis in shape or ()), *request.attrs.values()]
    unused = [name for name in request.values if name not in axes]
    if unused and (space.axes or len(given) < len(names)):
        named = {axis for shape in space.shapes.values() for axis in shape or () if isinstance(axis, str)}
        raise invalid("values", unused[0], "axis", choices=sorted(named) or ["-"])
    if unused:
        notes.append(finding("case-assumed", {"names": unused}, variant="unused"))
    return relation._replace(notes=(*notes, *relation.notes, *_against_infer_shape(space, given)))


def _against_infer_shape(space: SweepSpace, given: Mapping[str, Shape]) -> Iterator[Finding]:
    """Only a note, since InferShape is often the stub that msopgen wrote."""
    lane = space.lanes[0]
    case = space.case(SweepPoint(0, sizes_near(space, (7, 11, 13))))
    if case and (outputs := [name for name in given if not space.follower.definition.is_input(name)]):
        inputs = {name: tensor for name, tensor in case.tensors.items() if name not in outputs}
        inferred = space.follower.inferred_shapes(case._replace(tensors=inputs), lane.chip)
        for name in outputs:
            if inferred.get(name) and math.prod(inferred[name]) != case.tensors[name].elements:
                shapes = {
                    "given": shapes_text({name: case.tensors[name].shape}),
                    "inferred": shapes_text({name: inferred[name]}),
                }
                yield finding("shapes-assumed", shapes, variant="contradicted")


def _chips(definition: Definition, chosen: Chip | None) -> tuple[list[Chip], list[Finding]]:
    if chosen:
        facts = {"field": "soc", "chip": chosen.soc, "value": chosen.stands_for, "line": chosen.product_line}
        return [chosen], [finding("chip-assumed", facts, variant="family")] if chosen.stands_for else []
    members = {name: usual_member(name) for name in definition.configs}
    # Families that obey the same rules would only repeat each other's findings.
    alike: dict[object, Chip] = {}
    for chip in filter(None, members.values()):
        alike.setdefault((chip.traits.architecture, chip.hardware.aiv_core_num, chip.hardware.UB_SIZE), chip)
    chips = list(alike.values()) or [default_chip()]
    socs, notes = [chip.soc for chip in chips], []
    if unknown := [name for name, member in members.items() if member is None]:
        notes.append(finding("case-assumed", {"names": unknown, "socs": socs}, variant="unknown-chip"))
    elif not members:
        notes.append(finding("case-assumed", {"socs": socs}, variant="chip"))
    return chips, notes


def _lanes(
    definition: Definition, chip: Chip, names: list[str], given: Mapping[str, TensorRequest], notes: list[Finding]
) -> list[Lane]:
    wanted = {name: tensor.dtype for name, tensor in given.items() if tensor.dtype}
    columns = list({tuple(column[name] for name in names): None for column in definition.columns(chip)})
    declared = [dict(zip(names, column, strict=True)) for column in columns]
    matching = [column for column in declared if wanted.items() <= column.items()]
    if not matching:
        facts = {"dtypes": [f"{name} {dtype}" for name, dtype in wanted.items()] or ["float32"]}
        notes.append(finding("case-assumed", facts, variant="dtypes", severity="warning"))
        matching = [dict.fromkeys(names, next(iter(wanted.values()), "float32")) | wanted]
    usable = [column for column in matching if set(column.values()).isdisjoint(chip.traits.lacks_dtypes)]
    return [Lane(chip, column) for column in usable or matching]


def _known(name: str, field: str, names: list[str]) -> str:
    if found := name if name in names else next((other for other in names if folded(other) == folded(name)), None):
        return found
    raise invalid(field, name, "undeclared", choices=list(dict.fromkeys(names)) or ["-"])
