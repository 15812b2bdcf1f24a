"""What is wrong with the calls although CANN accepts them."""

from collections.abc import Iterator

from tiling_tui.cann.gettiling import automatic_route
from tiling_tui.cann.gettiling.as_problem import matmul_types
from tiling_tui.cann.gettiling.calls import FREE, MULTI_CORE_API, SETTERS, Call, call_text
from tiling_tui.cann.gettiling.cube_tiling import CubeTiling
from tiling_tui.cann.gettiling.flaws import Flaw
from tiling_tui.cann.gettiling.tiling_object import TilingObject
from tiling_tui.core.findings import Severity
from tiling_tui.operators.matmul.dtype_rules import changes, is_supported, nearest_supported

_INPUT_POSITIONS = ("GM", "VECOUT", "TSCM")
_UB = ("VECIN", "VECOUT", "VECCALC")
_POSITIONS = {"a": _INPUT_POSITIONS, "b": _INPUT_POSITIONS, "c": ("GM", "VECIN", "CO1"), "bias": ("GM", "VECOUT")}
_FORMATS = {"a": ("ND", "NZ", "VECTOR"), "b": ("ND", "NZ"), "c": ("ND", "NZ", "ND_ALIGN"), "bias": ("ND",)}
"""On Atlas A2 and A3. Other families lack some, and the one with MX has a few more."""


def call_flaws(tiler: TilingObject) -> Iterator[Flaw]:
    """Those that hold whatever GetTiling returns."""
    yield from _types(tiler)
    yield from _refusals(tiler)
    yield from _places(tiler)
    yield from _idle_calls(tiler)


def setting_flaws(tiler: TilingObject, tiling: CubeTiling, cores: int) -> Iterator[Flaw]:
    """Those that matter once GetTiling succeeds, using this many cores."""
    yield from _original_shape(tiler)
    yield from _dim(tiler, cores)
    yield from _ignored_block(tiler, tiling)


def _types(tiler: TilingObject) -> Iterator[Flaw]:
    chip, types = tiler.chip, matmul_types(tiler)
    is_known = chip.traits.gettiling_replayed or all(matrix.bits > 8 for matrix in tiler.matrices.values())
    if is_supported(chip, types, tiler.is_mx) or not is_known:
        return
    facts = {"chip": chip.soc, **types._asdict()}
    if is_supported(chip, types, not tiler.is_mx):
        blamed = tiler.blame("set_mad_type", "set_a_type", "set_b_type")
        yield Flaw(
            "mx-mismatch", facts, blamed, "needed" if not tiler.is_mx else "types" if chip.traits.has_mx else None
        )
        return
    wrong = [name for other in nearest_supported(chip, types, tiler.is_mx)[:1] for name in changes(types, other)]
    setters = [f"set_{'a' if name == 'trans_a' else name.removesuffix('_dtype')}_type" for name in wrong]
    variant = "transposed" if wrong == ["trans_a"] else "bias" if types.bias_dtype else None
    yield Flaw("dtype-combination", facts, tiler.blame(*setters, "set_a_type", "set_b_type", "enable_bias"), variant)


def _refusals(tiler: TilingObject) -> Iterator[Flaw]:
    for refusal in tiler.refusals:
        call = tiler.calls[refusal.call]
        parameter = SETTERS[call.name].parameters[refusal.argument].name
        facts = {"call": call_text(call), "parameter": parameter, "value": call.args[refusal.argument]}
        yield Flaw("setter-failed-ignored", facts | {"limit": refusal.limit}, (refusal.call,), refusal.reason)


def _places(tiler: TilingObject) -> Iterator[Flaw]:
    traits = tiler.chip.traits
    for name, matrix in tiler.matrices.items() if traits.gettiling_replayed else ():
        facts, blamed = {"matrix": name.capitalize(), "soc": tiler.chip.soc}, tiler.blame(f"set_{name}_type")
        positions = (*_POSITIONS[name], *["TSCM"] * (name == "bias" and traits.has_mx))
        is_column_major = name != "bias" and matrix.position == "GM" and not tiler.is_mx
        formats = (*_FORMATS[name], *["COLUMN_MAJOR"] * is_column_major)
        if matrix.position == "TSCM" and traits.has_mx and name != "bias":
            formats = ("NZ",)
        for value, usual in ((matrix.position, positions), (matrix.format, formats)):
            choices = [choice for choice in usual if choice not in traits.matmul_lacks_layouts]
            # VECIN, VECOUT and VECCALC are all UB, and the vendor's own samples use them for one another.
            in_ub = value in _UB and not set(choices).isdisjoint(_UB)
            if value not in choices and not in_ub:
                yield Flaw("matrix-layout-unsupported", facts | {"value": value, "choices": choices}, blamed)


def _idle_calls(tiler: TilingObject) -> Iterator[Flaw]:
    for index, call in enumerate(tiler.calls):
        facts = {"setter": SETTERS[call.name].cpp_name}
        if not tiler.accepts(call.name):
            yield Flaw(
                "setter-has-no-effect",
                facts | {"api": tiler.api, "owner": SETTERS[call.name].only_in},
                (index,),
                "wrong-class",
                "warning",
            )
        elif call.name.startswith("set_scale_") and not tiler.is_mx:
            yield Flaw("setter-has-no-effect", facts, (index,), "mx-off", "warning")
        elif _changes_nothing(tiler, call):
            yield Flaw("setter-has-no-effect", facts, (index,))
        elif index == tiler.set_by.get("set_traverse") and call.args[0] != tiler.traverse:
            blamed = tiler.blame("set_traverse", "set_matmul_config_params")
            yield Flaw("setter-has-no-effect", facts, blamed, "overwritten", "warning")
        elif index == tiler.set_by.get("set_bias_type") and "enable_bias" not in tiler.set_by:
            yield Flaw("setter-has-no-effect", facts, (index,), "bias-off")


def _changes_nothing(tiler: TilingObject, call: Call) -> bool:
    if call.name == "set_align_split":
        return tiler.b.position != "TSCM"
    return not SETTERS[call.name].has_effect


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


def _ignored_block(tiler: TilingObject, tiling: CubeTiling) -> Iterator[Flaw]:
    sides, k_setters, block = tiler.blame("base_m", "base_n"), tiler.blame("base_k"), tiling.block
    if k_setters and tiler.calls[k_setters[0]].name == "set_fix_split":
        yield Flaw("base-k-not-honoured", {"base_k": tiler.fixed.k}, k_setters)
    if all(fixed in (FREE, side) for fixed, side in zip(tiler.fixed[:2], block, strict=False)):
        return
    is_replaced = tiling.is_automatic and not tiler.is_n_buffer and automatic_route.is_small(tiler)
    variant = None if is_replaced else "halved" if tiler.schedule == "OUTER_PRODUCT" else "mx"
    facts = {"M": tiler.region.m, "N": tiler.region.n, "base_m": block.m, "base_n": block.n}
    yield Flaw("base-mn-not-honoured", facts, sides, variant)
