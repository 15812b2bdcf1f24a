"""Values that are fine alone, but that the chip cannot run together."""

from collections.abc import Iterator, Mapping
from typing import Any

from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import Fix
from tiling_tui.core.text import text
from tiling_tui.inputs.building import with_defaults
from tiling_tui.inputs.checker import Checker
from tiling_tui.inputs.faults import Fault, Member, offer, offer_removal, offer_value
from tiling_tui.operators.matmul import dtype_rules

_FAMILIES_WITHOUT_BFLOAT16 = ("Ascend310P", "Ascend910")
_MAX_OFFERS = 3


def combination_faults(checker: Checker, chip: Chip) -> Iterator[Fault]:
    complete = with_defaults(checker.canonical, checker.type or "")
    if checker.type == "matmul":
        if all(map(checker.is_settled, (*dtype_rules.MatmulTypes._fields, "has_bias"))):
            yield from _matmul_faults(checker, chip, complete)
    elif checker.is_settled("dtype"):
        yield from _operation_faults(checker, complete)
        if complete["dtype"] == "bfloat16" and chip.family in _FAMILIES_WITHOUT_BFLOAT16:
            member = checker.member("dtype")
            fixes = [offer_value(checker.document, member, "float16")]
            yield Fault("dtype-doubtful", {"field": "dtype", "chip": chip.soc}, None, [member.place], fixes)


def _matmul_faults(checker: Checker, chip: Chip, complete: Mapping[str, Any]) -> Iterator[Fault]:
    bias = complete["bias_dtype"] if complete["has_bias"] else None
    a, b, c = (complete[f"{matrix}_dtype"] for matrix in "abc")
    types = dtype_rules.MatmulTypes(a, b, c, bias, complete["trans_a"])
    if not dtype_rules.is_supported(chip, types):
        yield _unsupported(checker, chip, types)
        return
    if "bias_dtype" in checker.canonical and "has_bias" not in checker.canonical:
        fixes = [offer_value(checker.document, checker.member("has_bias"), True)]
        yield _without_effect(checker, "bias_dtype", fixes)
    if "dequant" in checker.canonical and not dtype_rules.is_quantised(types):
        yield _without_effect(checker, "dequant", [])


def _unsupported(checker: Checker, chip: Chip, types: dtype_rules.MatmulTypes) -> Fault:
    options = [dtype_rules.changes(types, other) for other in dtype_rules.nearest_supported(chip, types)]
    blamed = list(options[0])
    facts = {"field": blamed[0], "chip": chip.soc, **types._asdict()}
    variant = "transposed" if blamed == ["trans_a"] else "bias" if types.bias_dtype else None
    places = [checker.member(name).place for name in dict.fromkeys((*blamed, "a_dtype", "b_dtype"))]
    return Fault("dtype-combination", facts, variant, places, [_change(checker, o) for o in options[:_MAX_OFFERS]])


def _change(checker: Checker, changes: Mapping[str, Any]) -> Fix:
    title = text(
        "reading.fix.change", changes=[text("reading.assignment", field=f, value=v) for f, v in changes.items()]
    )
    patch = {str(checker.member(name).place[0]): value for name, value in changes.items()}
    return offer(title, patch, next(iter(changes)))


def _without_effect(checker: Checker, name: str, fixes: list[Fix]) -> Fault:
    member = checker.member(name)
    fixes = [*fixes, offer_removal(checker.document, member)]
    return Fault("field-without-effect", {"field": name}, name, [member.place], fixes)


def _operation_faults(checker: Checker, complete: Mapping[str, Any]) -> Iterator[Fault]:
    if not complete.get("ops"):
        return
    from tiling_tui.cycles.pricing import op_refusal  # Few problems name their operations.

    for index, op in enumerate(complete["ops"]):
        if refusal := op_refusal(op, complete["dtype"]):
            member = Member(f"ops[{index}]", checker.places["ops", index], op)
            facts = {"field": member.label, "value": op, "dtype": complete["dtype"], "reason": refusal}
            yield Fault("op-unsupported", facts, None, [member.place], [offer_removal(checker.document, member)])
