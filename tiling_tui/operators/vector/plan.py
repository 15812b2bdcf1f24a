"""A tile's work as the calls of a kernel, with the buffers that they need. The budget, the cost and the code follow it.

`ops` is read as a chain. It starts from the first input, and a call takes the result so far and, if it needs another
tensor, the next input. With too few inputs it takes the first again: Sigmoid, Mul, Mul is SwiGLU.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.chips.traits import Traits, traits_of
from tiling_tui.operators.calls import CALLS, FLOATS, call_named, cast_mode, cast_path, computes, has_call

MASK, SCRATCH = "mask", "scratch"
MOST_LISTED = 16
"""More inputs or outputs than this are budgeted as one entry."""

_COMPARES = ("Compare", "CompareScalar")
_NARROW = ("bfloat16", "int8", "uint8")


class PlannedCall(NamedTuple):
    call: str
    dtype: str
    """Of its sources."""
    target: str
    sources: tuple[str, ...]
    extras: tuple[str, ...] = ()
    """Its arguments between the tensors and the count, in C++."""


class Scalar(NamedTuple):
    """An attribute of the operator."""

    name: str
    default: float
    formula: str
    """What the call takes, with {} for the attribute."""


class Plan(NamedTuple):
    steps: tuple[PlannedCall, ...] = ()
    working_dtype: str = ""
    work: tuple[tuple[str, str], ...] = ()
    """The tile-long buffers besides the queues and the user's temporaries, with their types."""
    scratch: tuple[int, int] = (0, 0)
    """Bytes for each element, and the least that will do."""
    scalars: tuple[Scalar, ...] = ()
    prices: tuple[tuple[str, str], ...] = ()
    """PTO instructions, with their types."""
    formula: str = ""
    left_out: tuple[str, ...] = ()
    """The ops and tensors that the steps do not cover."""
    selects: bool = False
    is_assumed: bool = False
    """No ops were given, so the steps are an example."""

    @property
    def compares(self) -> bool:
        return any(step.call in _COMPARES for step in self.steps)

    def lean(self) -> "Plan":
        """With only what no kernel could do without."""
        return Plan(is_assumed=True) if self.is_assumed else self._replace(scratch=(0, self.scratch[1]))


class Impossible(Exception):
    """The chip lacks a call, or every way to bring a tensor to a type that the call takes."""

    def __init__(self, reason: str, **facts: str) -> None:
        super().__init__(reason)
        self.reason, self.facts = reason, facts


def tensor_names(prefix: str, count: int) -> list[str]:
    return [prefix] if count == 1 else [f"{prefix}{index}" for index in range(count)]


@lru_cache(256)
def plan_of(
    family: str, inputs: tuple[str, ...], outputs: tuple[str, ...], temporaries: tuple[str, ...], ops: tuple[str, ...]
) -> Plan:
    """Raises Impossible, but only for ops that were given."""
    traits = traits_of(family)
    if ops:
        return _Chain(traits, inputs, outputs, ops).plan(temporaries)
    if len(inputs) > MOST_LISTED or not inputs or {*inputs, *outputs} == {"bool"}:
        return Plan(is_assumed=True)
    try:
        plan = _Chain(traits, inputs, outputs, _likely_ops(inputs, outputs[0])).plan(temporaries)
    except Impossible:
        return Plan(is_assumed=True)
    # Wide integers lose digits in float32, so that is not done unasked.
    is_plausible = plan.working_dtype in (*inputs, *outputs) or not {*inputs}.isdisjoint(_NARROW)
    return (plan if is_plausible else Plan())._replace(is_assumed=True)


def _likely_ops(inputs: Sequence[str], output: str) -> tuple[str, ...]:
    if output == "bool" and len(inputs) == 2:
        return ("Compare",)
    if list(map("bool".__eq__, inputs)) == [True, False, False]:
        return ("Select",)
    return ("Add",) * (len(inputs) - 1) or (("Adds",) if output == inputs[0] else ("Cast",))


class _Value(NamedTuple):
    name: str
    dtype: str
    formula: str


class _Chain:
    """Makes the steps on numbered values, and then finds each value a buffer."""

    def __init__(self, traits: Traits, inputs: Sequence[str], outputs: Sequence[str], ops: Sequence[str]) -> None:
        self._traits, self._outputs, self._ops = traits, outputs, ops
        names = tensor_names("x", len(inputs))
        self._inputs = [_Value(name, _stored(dtype), name) for name, dtype in zip(names, inputs, strict=True)]
        self._numeric = [dtype for dtype in inputs if dtype != "bool"] or ["uint8"]
        named = {op: call_named(op) for op in ops}
        for op, call in named.items():
            if call and not has_call(traits, call):
                raise Impossible("call", op=op)
        self._calls = [call for op in ops if (call := named[op]) and call != "Cast" and self._can_chain(call)]
        self._left_out = [op for op in ops if named[op] not in ("Cast", *self._calls)]
        self._working = self._working_dtype("Cast" in named.values())
        self._steps: list[PlannedCall] = []
        self._dtypes = {value.name: value.dtype for value in self._inputs}
        self._widened: dict[str, _Value] = {}
        self._scalars: list[Scalar] = []
        self._prices = [(CALLS[op].prices if op in CALLS else op, self._working) for op in self._left_out]
        self._unused = self._inputs[1:]
        self._repeats = self._operands_needed() - len(self._unused)

    def plan(self, temporaries: Sequence[str]) -> Plan:
        formula = self._chain() if self._inputs else ""
        outputs = tensor_names("y", len(self._outputs))
        steps, work = _allocate(self._steps, self._dtypes, outputs[0], temporaries)
        spare_casts = sum(call_named(op) == "Cast" for op in self._ops) - sum(step.call == "Cast" for step in steps)
        scratches = [CALLS[call].scratch_bytes(self._working) for call in self._calls]
        return Plan(
            steps=steps,
            working_dtype=self._working,
            work=work,
            scratch=(
                max((each for each, _ in scratches), default=0),
                max((least for _, least in scratches), default=0),
            ),
            scalars=tuple(self._scalars),
            prices=(*self._prices, *[("TCVT", self._working)] * spare_casts),
            formula=f"{outputs[0]} = {formula}" if steps else "",
            left_out=(*self._left_out, *(value.name for value in self._unused), *outputs[1:]),
            selects=any(step.call == "Select" for step in steps) or not {"TSEL", "TSELS"}.isdisjoint(self._ops),
        )

    def _can_chain(self, call: str) -> bool:
        """Bitwise work on another width of integer goes through ReinterpretCast, which is left to the user."""
        is_reinterpreted = CALLS[call].is_bitwise and all("int" in dtype for dtype in self._numeric)
        return bool(self._inputs) and (not is_reinterpreted or computes(self._traits, call, self._numeric[0]))

    def _working_dtype(self, casts: bool) -> str:
        """The data's own if every call takes it, and otherwise the narrowest floating type that holds it."""
        given, output = set(self._numeric), self._outputs[0]
        own = max(self._numeric, key=BYTES.__getitem__)
        if not self._calls:
            return own
        mixes_floats = len(given) > 1 and any("float" in dtype for dtype in given)
        asks_for_more = output == "float32" or (casts and own == output and "float" in own)
        candidates = [] if mixes_floats or (asks_for_more and BYTES[own] < 4) else [own]
        candidates += ["float16"] if candidates and BYTES[own] == 1 else []
        calls = [*self._calls, *(["Select"] if output == "bool" else [])]
        for dtype in (*candidates, "float32"):
            if all(computes(self._traits, call, dtype) for call in calls):
                return dtype
        refused = next(
            op for op in self._ops if (c := call_named(op)) in calls and not computes(self._traits, c, "float32")
        )
        raise Impossible("dtype", op=refused, dtype=own)

    def _operands_needed(self) -> int:
        """A Select after a comparison picks between what was compared."""
        pairs = zip(["", *self._calls], self._calls, strict=False)
        return sum(
            CALLS[call].tensors - 1 if call != "Select" or before not in _COMPARES else before == "CompareScalar"
            for before, call in pairs
        )

    def _chain(self) -> str:
        value, calls, output, is_truth = self._inputs[0], list(self._calls), self._outputs[0], False
        while calls:
            call, value = calls.pop(0), self._as_working(value)
            selects = call in _COMPARES and calls[:1] == ["Select"]
            is_truth = call in _COMPARES and not selects
            if call in (*_COMPARES, "Select"):
                value = self._choice(call, value, selects)
                del calls[:selects]
            else:
                value = self._apply(call, value)
        if output == "bool" and not is_truth and self._inputs[0].dtype != "uint8":
            value = self._cast(value, value.dtype if value.dtype in FLOATS else "float32")
            value = self._truth(self._mask("CompareScalar", [value], _literal(value.dtype, 0), "NE"), value.dtype)
        return self._cast(value, _stored(output)).formula

    def _apply(self, name: str, value: _Value) -> _Value:
        call = CALLS[name]
        sources = [value, *(self._operand() for _ in range(call.tensors - 1))]
        written, formula = call.written_as or (name, "{}")
        shown = [source.formula for source in sources]
        extras = [_literal(value.dtype, int(formula))] if call.written_as and call.scalar is None else []
        if call.scalar is not None:
            shown.append(self._scalar(call.scalar, formula))
            extras.append(f"{shown[-1]}_")
        if call.scratch != (0, 0) and call.scratch_bytes(value.dtype)[1]:
            extras.append(SCRATCH)
        return self._step(written, value.dtype, sources, extras, f"{name}({', '.join(shown)})", call.prices)

    def _choice(self, call: str, value: _Value, selects: bool) -> _Value:
        if call == "Select":
            mask = self._mask("CompareScalar", [value], _literal(value.dtype, 0), "NE")
            return self._select(mask, self._operand(), self._operand())
        if call == "Compare":
            mask = self._mask(call, [value, other := self._operand()], None, "GT")
            return self._select(mask, value, other) if selects else self._truth(mask, value.dtype)
        mask = self._mask(call, [value], f"{self._scalar(0.0, '{}')}_", "GT")
        return self._select(mask, value, self._operand()) if selects else self._truth(mask, value.dtype)

    def _mask(self, call: str, sources: Sequence[_Value], scalar: str | None, mode: str) -> _Value:
        for needed in (call, "VSEL_TENSOR_TENSOR_MODE"):
            if not self._traits.has_call(needed):
                raise Impossible("call", op=needed)
        other = "0" if mode == "NE" else scalar.rstrip("_") if scalar else sources[1].formula
        formula = f"{sources[0].formula} {'!=' if mode == 'NE' else '>'} {other}"
        return self._step(call, MASK, sources, [*filter(None, [scalar]), f"AscendC::CMPMODE::{mode}"], formula, "TCMP")

    def _select(self, mask: _Value, first: _Value, second: _Value) -> _Value:
        formula, mode = f"({mask.formula} ? {first.formula} : {second.formula})", "VSEL_TENSOR_TENSOR_MODE"
        return self._step("Select", first.dtype, [mask, first, second], [f"AscendC::SELMODE::{mode}"], formula, "TSEL")

    def _truth(self, mask: _Value, dtype: str) -> _Value:
        """A mask has a bit for each element. This gives 1 or 0 for each."""
        ones = self._step("Duplicate", dtype, [], [_literal(dtype, 1)], "", "TADDS")
        extras = [_literal(dtype, 0), "AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE"]
        return self._step("Select", dtype, [mask, ones], extras, f"({mask.formula})", "TSEL")

    def _operand(self) -> _Value:
        if self._unused and not (self._repeats > 0 and any(step.call != "Cast" for step in self._steps)):
            return self._as_working(self._unused.pop(0))
        self._repeats -= 1
        return self._as_working(self._inputs[0])

    def _as_working(self, value: _Value) -> _Value:
        if value.name not in self._widened:
            self._widened[value.name] = self._cast(value, self._working)
        return self._widened[value.name]

    def _cast(self, value: _Value, dtype: str) -> _Value:
        if (path := cast_path(self._traits, value.dtype, dtype)) is None:
            raise Impossible("cast", source=value.dtype, target=dtype)
        for stop in path:
            mode = f"AscendC::RoundMode::{cast_mode(self._traits, value.dtype, stop)}"
            value = self._step("Cast", stop, [value], [mode], value.formula, "TCVT")
        return value

    def _scalar(self, default: float, formula: str) -> str:
        self._scalars.append(Scalar(f"scalar{len(self._scalars)}", default, formula))
        return self._scalars[-1].name

    def _step(
        self, call: str, dtype: str, sources: Sequence[_Value], extras: Sequence[str], formula: str, prices: str
    ) -> _Value:
        name, source_dtype = str(len(self._steps)), sources[-1].dtype if sources else dtype
        self._steps.append(
            PlannedCall(call, source_dtype, name, tuple(source.name for source in sources), tuple(extras))
        )
        self._dtypes[name] = dtype
        widest = max((source_dtype, dtype), key=lambda either: BYTES.get(either, 0))
        self._prices += [(instruction, widest) for instruction in prices.split()]
        return _Value(name, dtype, formula)


def _allocate(
    steps: Sequence[PlannedCall], dtypes: dict[str, str], output: str, temporaries: Sequence[str]
) -> tuple[tuple[PlannedCall, ...], tuple[tuple[str, str], ...]]:
    """Each value goes to the first buffer of its type whose contents are dead, and the last to the output."""
    if not steps:
        return (), ()
    last_read = {source: index for index, step in enumerate(steps) for source in step.sources}
    homes = {name: name for name in dtypes if not name.isdigit() and name in last_read}
    # A high-level call's result may not overlap its source.
    buffers = {} if _is_apart(steps[-1]) else {output: dtypes[steps[-1].target]}
    buffers |= {f"tmp{index}": dtype for index, dtype in enumerate(temporaries)} | {MASK: MASK}
    buffers |= {name: dtypes[name] for name in homes}
    work: dict[str, str] = {}
    for index, step in enumerate(steps[:-1]):
        busy = {home for value, home in homes.items() if last_read.get(value, -1) > index - _is_apart(step)}
        fitting = (name for name, dtype in (buffers | work).items() if dtype == dtypes[step.target])
        homes[step.target] = next((name for name in fitting if name not in busy), f"work{len(work)}")
        if homes[step.target] not in buffers:
            work[homes[step.target]] = dtypes[step.target]
    homes[steps[-1].target] = output
    placed = (step._replace(target=homes[step.target], sources=tuple(homes[s] for s in step.sources)) for step in steps)
    return tuple(placed), tuple(work.items())


def _is_apart(step: PlannedCall) -> bool:
    return step.call in CALLS and CALLS[step.call].is_high_level


def _stored(dtype: str) -> str:
    return "uint8" if dtype == "bool" else dtype


def _literal(dtype: str, number: int) -> str:
    if dtype == "bfloat16":
        return f"AscendC::ToBfloat16({number}.0f)"
    return {"float16": f"half({number})", "float32": f"{number}.0f"}.get(dtype, f"{dtype}_t({number})")
