"""What IterateBatch asks of a batched MatMul, after the Matmul API's manual. GetTiling checks next to none of it."""

from collections.abc import Iterator

from tiling_tui.cann.gettiling.as_problem import matmul_problem, matmul_types
from tiling_tui.cann.gettiling.flaws import Flaw, capacity
from tiling_tui.cann.gettiling.tiling_object import Mnk, TilingObject
from tiling_tui.operators.matmul.batches import fitting_mode, whole_in_l1
from tiling_tui.operators.matmul.dtype_rules import is_quantised
from tiling_tui.operators.matmul.layout import Layout

_NORMAL, _COUNT = "set_batch_info_for_normal", "set_batch_num"
_UNSUPPORTED = "batch-setup-unsupported"


def batch_flaws(tiler: TilingObject, share: Mnk) -> Iterator[Flaw]:
    if tiler.is_batched:
        yield from _unsupported(tiler, share)
        yield from _room(tiler, share)


def _unsupported(tiler: TilingObject, share: Mnk) -> Iterator[Flaw]:
    blamed, normal = tiler.blame(_NORMAL, _COUNT), tiler.arguments_of(_NORMAL)
    if not tiler.chip.traits.has_call("IterateBatch"):
        yield Flaw(_UNSUPPORTED, {"soc": tiler.chip.soc}, blamed)
    if tiler.a.bits < 8 or tiler.is_mx or is_quantised(matmul_types(tiler)):
        yield Flaw(_UNSUPPORTED, {}, (*blamed, *tiler.blame("set_mad_type", "set_a_type", "set_c_type")), "types")
    if normal and min(normal[:2]) > 0 and max(normal[:2]) % min(normal[:2]):
        yield Flaw(_UNSUPPORTED, {"batch_a": normal[0], "batch_b": normal[1]}, blamed, "broadcast")
    if normal and normal[2:] not in (share, tiler.whole):
        facts = {"given": " x ".join(map(str, normal[2:])), "shape": " x ".join(map(str, tiler.whole))}
        yield Flaw(_UNSUPPORTED, facts, (*blamed[:1], *tiler.blame("set_shape")), "shape")


def _room(tiler: TilingObject, share: Mnk) -> Iterator[Flaw]:
    """The NORMAL layout has a mode for each size. The others keep the whole padded batch in L1."""
    if (problem := matmul_problem(tiler)) is None or min(share) < 1:
        return
    a_bytes, b_bytes, bias_bytes = whole_in_l1(Layout(problem), *share)
    batch_a, batch_b = tiler.arguments_of(_NORMAL)[:2] or (_batches_of(tiler, "a"), _batches_of(tiler, "b"))
    needed = batch_a * a_bytes + batch_b * b_bytes + bias_bytes
    facts = {"batch": max(batch_a, batch_b), **capacity(needed, tiler.sizes["L1"], "L1")}
    if _NORMAL in tiler.set_by:
        mode = fitting_mode(needed, a_bytes + b_bytes + bias_bytes, tiler.sizes["L1"])
        yield Flaw("batch-mode-needed", facts | {"mode": mode}, tiler.blame(_NORMAL))
    elif needed > tiler.sizes["L1"]:
        yield Flaw("batch-exceeds-l1", facts, tiler.blame(_COUNT, "L1"), "padded")


def _batches_of(tiler: TilingObject, name: str) -> int:
    """An input that is broadcast has fewer, as its layout's G axis shows."""
    groups = {side: layout[3] for side in "ab" if (layout := tiler.arguments_of(f"set_{side}_layout"))}
    if len(groups) < 2 or min(groups.values()) < 1:
        return tiler.batch
    return int(max(tiler.batch * groups[name] // max(groups.values()), 1))
