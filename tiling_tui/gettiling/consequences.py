"""What a repair of the calls means for the user's kernel."""

from collections.abc import Iterator
from functools import reduce

from tiling_tui.base.text import Text, text
from tiling_tui.gettiling.calls import FREE
from tiling_tui.gettiling.tiling_object import MEMORIES, TilingObject

TUNING, DESIGN, SHAPE = range(3)
"""How far a repair reaches: how the work is cut, what kind of MatMul the kernel is, or what it computes."""


def reach(before: TilingObject, after: TilingObject) -> int:
    if any(old > 0 and old != new for old, new in zip(before.whole, after.whole, strict=True)):
        return SHAPE
    return DESIGN if any(_design_changes(before, after)) else TUNING


def changed_sides(before: TilingObject, after: TilingObject) -> int:
    """How many of the sides that the user fixed get another size."""
    sides = zip(before.fixed[:2], after.fixed, strict=False)
    return 0 if before.is_reused else sum(old > 0 and old != new for old, new in sides)


def kernel_change(before: TilingObject, after: TilingObject) -> Text | None:
    """None when CANN gets the same problem as before."""
    sentences = [*_tuning_changes(before, after), *_design_changes(before, after)]
    if (before.whole, before.org_shape, before.org_kb) != (after.whole, after.org_shape, after.org_kb):
        sentences.append(text("gettiling.kernel.shape"))
    if not sentences and (before.shape, before.traverse) != (after.shape, after.traverse):
        return text("gettiling.kernel.read_back")
    return reduce(lambda a, b: text("gettiling.kernel.both", first=a, second=b), sentences) if sentences else None


def _tuning_changes(before: TilingObject, after: TilingObject) -> Iterator[Text]:
    sides = [
        text("gettiling.kernel.side", side=name, before=_side(old), after=_side(new))
        for name, old, new in zip(("baseM", "baseN"), before.fixed, after.fixed, strict=False)
        if old != new
    ]
    if sides:
        yield text("gettiling.kernel.block", changes=sides)
    if memories := [memory for memory in MEMORIES if before.sizes[memory] != after.sizes[memory]]:
        yield text("gettiling.kernel.buffers", memories=memories)
    if (before.dim, before.single_shape) != (after.dim, after.single_shape):
        yield text("gettiling.kernel.cores")


def _design_changes(before: TilingObject, after: TilingObject) -> Iterator[Text]:
    if matrices := [name.capitalize() for name, matrix in after.matrices.items() if matrix != before.matrices[name]]:
        yield text("gettiling.kernel.types", matrices=matrices)
    if before.sparse != after.sparse:
        yield text("gettiling.kernel.sparse")
    if before.schedule != after.schedule:
        yield text("gettiling.kernel.schedule")
    if before.split_k != after.split_k:
        yield text("gettiling.kernel.split_k_on" if after.split_k else "gettiling.kernel.split_k_off")
    if before.batch != after.batch:
        yield text("gettiling.kernel.batch", batch=after.batch)
    if after.blame("set_batch_info_for_normal") and not before.blame("set_batch_info_for_normal"):
        yield text("gettiling.kernel.normal_layout")


def _side(side: int) -> int | Text:
    return text("gettiling.kernel.free") if side == FREE else side
