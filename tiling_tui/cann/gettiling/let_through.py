"""What is wrong with the calls although CANN accepts them."""

from collections.abc import Iterator, Mapping

from tiling_tui.cann.gettiling.as_problem import matmul_types
from tiling_tui.cann.gettiling.calls import FREE, MULTI_CORE_API, SETTERS, call_text
from tiling_tui.cann.gettiling.flaws import Flaw
from tiling_tui.cann.gettiling.prediction import Prediction, may_override_block
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, TilingObject
from tiling_tui.core.findings import Severity
from tiling_tui.operators.matmul.dtype_rules import changes, is_supported, nearest_supported

_INPUT_POSITIONS = ("GM", "VECOUT", "TSCM")
_POSITIONS = {"a": _INPUT_POSITIONS, "b": _INPUT_POSITIONS, "c": ("GM", "VECIN", "CO1"), "bias": ("GM", "VECOUT")}
_FORMATS = {"a": ("ND", "NZ", "VECTOR"), "b": ("ND", "NZ"), "c": ("ND", "NZ", "ND_ALIGN"), "bias": ("ND",)}
"""On Atlas A2 and A3. The other families lack some."""


def call_flaws(tiler: TilingObject) -> Iterator[Flaw]:
    """Those that hold whatever GetTiling returns."""
    yield from _types(tiler)
    yield from _refusals(tiler)
    yield from _places(tiler)
    yield from _idle_calls(tiler)


def setting_flaws(tiler: TilingObject, prediction: Prediction, cores: int) -> Iterator[Flaw]:
    """Those that matter once GetTiling succeeds, using this many cores."""
    yield from _original_shape(tiler)
    yield from _dim(tiler, cores)
    yield from _ignored_block(tiler, prediction)


def _types(tiler: TilingObject) -> Iterator[Flaw]:
    types = matmul_types(tiler)
    is_known = tiler.chip.traits.rules_verified or all(matrix.bits > 8 for matrix in tiler.matrices.values())
    if is_supported(tiler.chip, types) or not is_known:
        return
    wrong = list(changes(types, nearest_supported(tiler.chip, types)[0]))
    setters = [f"set_{'a' if name == 'trans_a' else name.removesuffix('_dtype')}_type" for name in wrong]
    variant = "transposed" if wrong == ["trans_a"] else "bias" if types.bias_dtype else None
    facts = {"chip": tiler.chip.soc, **types._asdict()}
    yield Flaw("dtype-combination", facts, tiler.blame(*setters, "set_a_type", "set_b_type", "enable_bias"), variant)


def _refusals(tiler: TilingObject) -> Iterator[Flaw]:
    for refusal in tiler.refusals:
        call = tiler.calls[refusal.call]
        parameter = SETTERS[call.name].parameters[refusal.argument].name
        facts = {"call": call_text(call), "parameter": parameter, "value": call.args[refusal.argument]}
        yield Flaw("setter-failed-ignored", facts | {"limit": refusal.limit}, (refusal.call,), refusal.reason)


def _places(tiler: TilingObject) -> Iterator[Flaw]:
    for name, matrix in tiler.matrices.items():
        for value, usual in ((matrix.position, _POSITIONS[name]), (matrix.format, _FORMATS[name])):
            choices = [choice for choice in usual if choice not in tiler.chip.traits.matmul_lacks_layouts]
            # VECIN, VECOUT and VECCALC are all UB, and the vendor's own samples use them for one another.
            in_ub = value.startswith("VEC") and any(choice in ("VECIN", "VECOUT") for choice in choices)
            if tiler.chip.traits.rules_verified and value not in choices and not in_ub:
                facts = {"matrix": name.capitalize(), "value": value, "choices": choices, "soc": tiler.chip.soc}
                yield Flaw("matrix-layout-unsupported", facts, tiler.blame(f"set_{name}_type"))


def _idle_calls(tiler: TilingObject) -> Iterator[Flaw]:
    for index, call in enumerate(tiler.calls):
        facts = {"setter": SETTERS[call.name].cpp_name}
        if not tiler.accepts(call.name):
            yield Flaw("setter-has-no-effect", facts | {"api": tiler.api}, (index,), "wrong-class", "warning")
        elif not SETTERS[call.name].has_effect:
            yield Flaw("setter-has-no-effect", facts, (index,))
        elif index == tiler.set_by.get("set_traverse") and call.args[0] != tiler.traverse:
            blamed = tiler.blame("set_traverse", "set_matmul_config_params")
            yield Flaw("setter-has-no-effect", facts, blamed, "overwritten", "warning")
        elif index == tiler.set_by.get("set_bias_type") and "enable_bias" not in tiler.set_by:
            yield Flaw("setter-has-no-effect", facts, (index,), "bias-off")


def _original_shape(tiler: TilingObject) -> Iterator[Flaw]:
    stored = (*tiler.org_shape, tiler.org_kb)
    needed = (*tiler.whole, tiler.whole.k)
    is_stale = "set_org_shape" not in tiler.set_by
    for axis, value, length in zip(("M", "N", "Ka", "Kb"), stored, needed, strict=True):
        if value < max(length, 1) or (is_stale and value != length):
            facts = {"axis": axis, "value": value, "needed": max(length, 1)}
            variant = "stale" if is_stale and value > 0 else None
            severity: Severity = "error" if value < max(length, 1) else "warning"
            yield Flaw("org-shape-mismatch", facts, tiler.blame("set_org_shape", "set_shape"), variant, severity)
            return


def _dim(tiler: TilingObject, cores: int) -> Iterator[Flaw]:
    cube, vector = tiler.chip.hardware.aic_core_num, tiler.chip.hardware.aiv_core_num
    facts = {"dim": tiler.dim, "soc": tiler.chip.soc, "cores": cube}
    blamed = tiler.blame("set_dim")
    if cores > vector:
        yield Flaw("set-dim-mismatch", facts | {"cores": vector, "used_core_num": cores}, blamed)
    elif cores < 1:
        yield Flaw("set-dim-mismatch", facts, blamed, "zero")
    elif tiler.dim > vector:
        yield Flaw("set-dim-mismatch", facts | {"cores": vector}, blamed, "spared", "warning")
    elif tiler.dim > cube:
        yield Flaw("set-dim-mismatch", facts, blamed, "mix", "note")
    elif tiler.api == MULTI_CORE_API and not blamed and cores == 1 < cube:
        yield Flaw("set-dim-mismatch", facts, blamed, "unset", "warning")


def _ignored_block(tiler: TilingObject, prediction: Prediction) -> Iterator[Flaw]:
    sides, k_setters = tiler.blame("base_m", "base_n"), tiler.blame("base_k")
    if k_setters and tiler.calls[k_setters[0]].name == "set_fix_split":
        yield Flaw("base-k-not-honoured", {"base_k": tiler.fixed.k}, k_setters)
    block = prediction.block
    if sides and may_override_block(tiler):
        yield Flaw("base-mn-not-honoured", {"M": tiler.region.m, "N": tiler.region.n}, sides)
    elif block and any(fixed not in (FREE, side) for fixed, side in zip(tiler.fixed[:2], block, strict=False)):
        yield Flaw("base-mn-not-honoured", {"base_m": block.m, "base_n": block.n}, sides, "halved")


def nz_flaws(tiler: TilingObject, tiling: Mapping[str, int]) -> Iterator[Flaw]:
    lengths = {**dict(zip("MNK", tiler.whole, strict=True)), **tiling}
    for name, side in (("a", "M"), ("b", "N")):
        matrix = tiler.matrices[name]
        units = {side: FRACTAL, "K": matrix.c0, f"single_core_{side.lower()}": FRACTAL, "single_core_k": matrix.c0}
        field = next((field for field, unit in units.items() if lengths.get(field, 0) % unit), None)
        if matrix.format == "NZ" and field:
            facts = {"matrix": name.upper(), "field": field, "value": lengths[field], "unit": units[field]}
            is_estimate = field in tiling and tiler.cores_to_share > 1
            yield Flaw("matrix-layout-unsupported", facts, tiler.blame(f"set_{name}_type"), "nz", None, is_estimate)
