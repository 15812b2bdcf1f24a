"""The vector type: its fields, and the combinations of them that a chip cannot run."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.chips.table import Chip
from tiling_tui.cycles.pricing import VECTOR_OPS
from tiling_tui.operators.calls import ALIASES, CALLS, call_named
from tiling_tui.operators.common_rules import doubtful_dtype
from tiling_tui.operators.fields import DTYPES, MAX_BUFFER_COUNT, MAX_TOTAL_LENGTH, Field, dtype_field
from tiling_tui.operators.problems import Document, Objection, Problem
from tiling_tui.operators.vector.plan import Impossible, Plan, plan_of

_COUNTS = {"input_dtypes": "num_inputs", "output_dtypes": "num_outputs"}
_EXACT_IN_FLOAT32 = 2**24


@dataclass(frozen=True, kw_only=True)
class VectorProblem(Problem):
    type = "vector"
    package = __package__
    own_fields = (
        Field("total_length", "count", "shape", required=True, maximum=MAX_TOTAL_LENGTH, original=True),
        dtype_field("dtype", original=True),
        Field("num_inputs", "count", "types", minimum=0, maximum=MAX_BUFFER_COUNT, original=True),
        Field("num_outputs", "count", "types", maximum=MAX_BUFFER_COUNT, original=True),
        *(Field(name, "dtypes", "types", choices=DTYPES) for name in _COUNTS),
        Field("temp_buf_dtypes", "dtypes", "types", choices=DTYPES, original=True),
        Field("ops", "ops", "types", choices=(*CALLS, *VECTOR_OPS), aliases=ALIASES),
    )
    shape_fields = ("total_length",)
    original_results = ("block_dim", "tile_num", "buf_num", "tile_length")
    result_fields = (*original_results, "block_length", "last_block_length", "exact")
    examples = ("tile_length % 128 == 0", "tile_length * 4")

    total_length: int
    dtype: str = "float16"
    num_inputs: int = 2
    num_outputs: int = 1
    input_dtypes: tuple[str, ...] = ()
    output_dtypes: tuple[str, ...] = ()
    temp_buf_dtypes: tuple[str, ...] = ()
    ops: tuple[str, ...] = ()

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.input_dtypes or (self.dtype,) * self.num_inputs

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.output_dtypes or (self.dtype,) * self.num_outputs

    @property
    def narrowest_bytes(self) -> int:
        """What is aligned for this tensor is aligned for all."""
        return min(BYTES[dtype] for dtype in {*self.inputs, *self.outputs})

    @property
    def title(self) -> str:
        calls = list(dict.fromkeys(filter(None, map(call_named, self.ops))))
        return "".join(calls) if 0 < len(calls) <= 2 else "Elementwise"

    @property
    def plan(self) -> Plan:
        return plan_of(self.chip.family, self.inputs, self.outputs, self.temp_buf_dtypes, self.ops)

    @classmethod
    def implied(cls, given: Document) -> dict[str, Any]:
        lists = {name: given[name] for name in _COUNTS if given.get(name)}
        counts = {_COUNTS[name]: len(dtypes) for name, dtypes in lists.items()}
        return counts | ({"dtype": lists["input_dtypes"][0]} if "input_dtypes" in lists else {})

    @classmethod
    def objections(cls, given: Document, complete: Document, chip: Chip) -> Iterator[Objection]:
        if contradictions := list(_contradictions(given)):
            yield from contradictions
            return
        inputs, outputs = (tuple(complete[name] or [complete["dtype"]] * complete[n]) for name, n in _COUNTS.items())
        ops = tuple(complete["ops"])
        try:
            plan = plan_of(chip.family, inputs, outputs, tuple(complete["temp_buf_dtypes"]), ops)
        except Impossible as lack:
            label = f"ops[{ops.index(lack.facts['op'])}]" if lack.facts.get("op") in ops else "ops"
            facts = {"field": label, "value": lack.facts.get("op"), "chip": chip.soc, **lack.facts}
            yield Objection("op-unsupported", facts, lack.reason, [label], [(label, None)])
            return
        wide = [dtype for dtype in inputs if BYTES[dtype] >= 4 and dtype not in ("float32", plan.working_dtype)]
        if ops and wide and plan.working_dtype == "float32":
            loss = {"field": "ops", "dtype": wide[0], "chip": chip.soc, "exact": _EXACT_IN_FLOAT32}
            yield Objection("computed-in-float32", loss, None, ["ops"])
        labels = {f"{name}[{index}]": dtype for name in _COUNTS for index, dtype in enumerate(complete[name])}
        for label, dtype in (labels or {"dtype": complete["dtype"]}).items():
            yield from doubtful_dtype(chip, label, dtype)


def _contradictions(given: Document) -> Iterator[Objection]:
    implied = VectorProblem.implied(given)
    clashes = [(n, name) for name, n in _COUNTS.items() if given.get(name) and given.get(n, implied[n]) != implied[n]]
    listed = [dtype for name in _COUNTS for dtype in given.get(name, ())]
    if all(map(given.get, _COUNTS)) and given.get("dtype", listed[0]) not in listed:
        clashes.append(("dtype", "input_dtypes"))
    for field, other in clashes:
        facts = {"field": field, "value": given[field], "other": other, "other_value": given[other]}
        yield Objection("fields-disagree", facts, None, [field, other], [(field, None)])
