"""The changes to the calls that are worth trying against each flaw, the most natural first."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import lcm
from typing import NamedTuple, TypeVar

from tiling_tui.cann.gettiling import automatic_route, n_buffer
from tiling_tui.cann.gettiling.argument_checks import LARGEST_BASE_N_WITH_BIAS, LARGEST_SIDE
from tiling_tui.cann.gettiling.as_problem import matmul_types
from tiling_tui.cann.gettiling.calls import FREE, GET_TILING, SETTERS, Call, Value, make_call
from tiling_tui.cann.gettiling.core_split import searched_share
from tiling_tui.cann.gettiling.final_checks import needs_one_k_block, ub_parts
from tiling_tui.cann.gettiling.flaws import Flaw
from tiling_tui.cann.gettiling.result_flaws import RULES_OF_THE_BLOCK
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, MEMORIES, Mnk, TilingObject
from tiling_tui.operators.matmul.dtype_rules import is_supported, nearest_supported
from tiling_tui.operators.matmul.layout import ACCUMULATOR_BYTES
from tiling_tui.terms.arithmetic import ceil_div, round_up

T = TypeVar("T")


class CallEdit(NamedTuple):
    index: int  # type: ignore[assignment]  # It hides tuple.index, which nobody needs here.
    call: Call | None
    """What takes the place of the call at `index`; None removes it."""
    inserts: bool = False
    """`call` goes before the call at `index`, which stays. The index after the last call is that of GetTiling."""

    @property
    def action(self) -> str:
        return "insert" if self.inserts else "replace" if self.call else "remove"


Move = tuple[CallEdit, ...]
"""Edits that make sense only together."""


def setting(tiler: TilingObject, name: str, arguments: Mapping[int, Value]) -> Move:
    """Changes these arguments of the call in force, or adds a call just before GetTiling. Empty if nothing changes."""
    if name not in tiler.set_by:
        parameters = SETTERS[name].parameters
        added = make_call(name, [arguments.get(place) for place in range(len(parameters))])
        return (CallEdit(len(tiler.calls), added, inserts=True),) if tiler.accepts(name) else ()
    call = tiler.calls[index := tiler.set_by[name]]
    return (CallEdit(index, changed),) if (changed := call.with_args(arguments)) != call else ()


def apply_edits(calls: Sequence[Call], edits: Iterable[CallEdit]) -> tuple[Call, ...]:
    return tuple(edited(calls, edits, lambda call: call))


def edited(entries: Sequence[T], edits: Iterable[CallEdit], entry_of: Callable[[Call], T]) -> list[T]:
    """For calls in any form, one entry each. Every index counts in `entries` as given."""
    kept = [*([entry] for entry in entries), []]
    before: list[list[T]] = [[] for _ in kept]
    for edit in edits:
        new = [entry_of(edit.call)] if edit.call else []
        if edit.inserts:
            before[edit.index] += new
        else:
            kept[edit.index] = new
    return [entry for inserted, own in zip(before, kept, strict=True) for entry in (*inserted, *own)]


_USUAL_SIDES = (512, 256, 128, 64, 32, 16)
_BLOCKS_PER_SHARE = 3


def block_moves(tiler: TilingObject) -> Iterator[Move]:
    """Blocks that fit the share, and then free sides."""
    if min(tiler.region) < 1 or tiler.cores_to_share < 1:
        return
    m, n, _ = tiler.fixed
    share = searched.size if (searched := searched_share(tiler)) and searched.cores else tiler.region
    mended = [(FREE if m < FREE else m, FREE if n < FREE else n)]
    fitting = _fitting_blocks(tiler, share)[:_BLOCKS_PER_SHARE]
    left_free = [(FREE if m == FREE else height, FREE if n == FREE else width) for height, width in fitting]
    for block in dict.fromkeys((*mended, *left_free, *fitting, (FREE, n), (m, FREE), (FREE, FREE))):
        if max(block) <= LARGEST_SIDE:
            yield _fixing(tiler, *block)


def single_shape_moves(tiler: TilingObject) -> Iterator[Move]:
    """Shares made of whole blocks, spread as evenly as the cores allow."""
    if min(tiler.whole) < 1 or tiler.dim < 1:
        return
    m, n, k = tiler.whole
    unit_m, unit_n = (
        lcm(max(side, FRACTAL), unit) for side, unit in zip(tiler.fixed, _share_units(tiler), strict=False)
    )
    cores = min(tiler.dim, tiler.core_limit)
    sizes = [(_share(m, p, unit_m), _share(n, cores // p, unit_n)) for p in range(1, cores + 1)]
    share_m, share_n = min(sizes, key=lambda size: (size[0] * size[1], size[0] + size[1]))
    shares = ceil_div(m, share_m) * ceil_div(n, share_n)
    if move := setting(tiler, "set_single_shape", {0: share_m, 1: share_n, 2: k}):
        yield move + (setting(tiler, "set_dim", {0: shares}) if shares != tiler.dim else ())


def _share_units(tiler: TilingObject) -> tuple[int, int]:
    """A share of an NZ matrix starts on a fractal."""
    a, b = tiler.a, tiler.b
    return a.c0 if a.format == "NZ" and a.transposed else 1, b.c0 if b.format == "NZ" and not b.transposed else 1


def _share(length: int, parts: int, unit: int) -> int:
    return int(min(round_up(ceil_div(length, parts), unit), length))


def _fitting_blocks(tiler: TilingObject, share: Mnk) -> list[tuple[int, int]]:
    """Those that change the fewest fixed sides come first, and then the largest."""
    widest = LARGEST_BASE_N_WITH_BIAS if tiler.has_bias and tiler.has_bias_table else _USUAL_SIDES[0]
    heights = _sides(tiler.fixed.m, min(round_up(share.m, FRACTAL), _USUAL_SIDES[0]))
    widths = _sides(tiler.fixed.n, min(round_up(share.n, FRACTAL), widest))

    def distance(block: tuple[int, int]) -> tuple[int, int, int]:
        changed = sum(fixed not in (FREE, side) for fixed, side in zip(tiler.fixed, block, strict=False))
        return changed, -block[0] * block[1], abs(2 * block[0] - block[1])

    return sorted(((m, n) for m in heights for n in widths if _fits(tiler, share, m, n)), key=distance)


def _sides(fixed: int, longest: int) -> list[int]:
    longest = min(fixed, longest) if fixed > 0 else longest
    return list(dict.fromkeys(side for side in (longest, *_USUAL_SIDES) if side <= longest))


def _fits(tiler: TilingObject, share: Mnk, m: int, n: int) -> bool:
    deepest = tiler.chip.hardware.L0A_SIZE // 2 * 8 // (max(m, n) * tiler.a.bits)
    return (
        m * n * ACCUMULATOR_BYTES <= tiler.sizes["L0C"]
        and sum(ub_parts(tiler, share, Mnk(m, n, min(deepest, share.k)))) <= tiler.sizes["UB"]
        and (share.k <= deepest or not needs_one_k_block(tiler))
    )


def _fixing(tiler: TilingObject, m: int, n: int) -> Move:
    """One SetFixSplit with baseK free replaces those in force. An earlier GetTiling can only be overridden."""
    if tiler.is_reused:
        longest_k = tiler.chip.hardware.L0A_SIZE * 8 // (max(m, n, 1) * tiler.a.bits)
        call = make_call("set_fix_split", (m, n, FREE if tiler.fixed.k <= longest_k else tiler.a.c0))
        return () if FREE in (m, n) else (CallEdit(len(tiler.calls), call, inserts=True),)
    if not (indexes := sorted(tiler.blame("base_m", "base_n", "base_k", "set_fix_split"))):
        return () if m == n == FREE else setting(tiler, "set_fix_split", {0: m, 1: n})
    *earlier, last = indexes
    return (
        *(CallEdit(index, None) for index in earlier),
        CallEdit(last, tiler.calls[last]._replace(args=(m, n, FREE))),
    )


Moves = Callable[[TilingObject, Flaw], Iterator[Move]]
_CONFIG = "set_matmul_config_params"
_KIB = 1024


def moves_against(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    for moves in _MOVES.get(flaw.cause, ()):
        yield from filter(None, moves(tiler, flaw))


def _blocks(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    return block_moves(tiler)


def _shares(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    return single_shape_moves(tiler)


def _change(name: str, argument: int, value: Value) -> Moves:
    def moves(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
        if name in tiler.set_by:
            yield setting(tiler, name, {argument: value})

    return moves


def _free_base_k(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    for index in tiler.blame("base_k"):
        if (call := tiler.calls[index]).name != GET_TILING.name:
            yield (CallEdit(index, call.with_args({2: FREE})),)


def _more_room(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    """The size read as KiB, then the last limit lifted, then every limit."""
    limits = [(index, call) for index, call in enumerate(tiler.calls) if call.name == "set_buffer_space"]
    for place, memory in enumerate(MEMORIES):
        if tiler.sizes[memory] == tiler.full_size(memory) or flaw.facts.get("buffer", memory) != memory:
            continue
        last = tiler.set_by[memory]
        typed = tiler.calls[last].args[place]
        sizes = [typed * _KIB, FREE] if 0 < typed * _KIB <= tiler.full_size(memory) and memory != "BT" else [FREE]
        yield from ((CallEdit(last, tiler.calls[last].with_args({place: size})),) for size in sizes)
        yield tuple(
            CallEdit(index, call.with_args({place: FREE})) for index, call in limits if call.args[place] != FREE
        )


def _less_l1(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    """Sparse B that plainly does not fit L1 is streamed, and CANN counts that correctly."""
    if tiler.sparse and tiler.sizes["L1"] > 256 * _KIB:
        yield setting(tiler, "set_buffer_space", {0: 256 * _KIB})


def _fewer_cores(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    if tiler.cores_to_share > 1:
        counts = dict.fromkeys(tiler.dim * eighths // 8 for eighths in (6, 4, 2))
        yield from (setting(tiler, "set_dim", {0: count}) for count in counts if count > 1)


def _the_chips_cores(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    cube, vector = tiler.chip.hardware.aic_core_num, tiler.chip.hardware.aiv_core_num
    if flaw.variant == "unset" or not 0 < tiler.dim <= vector:
        yield from (setting(tiler, "set_dim", {0: count}) for count in dict.fromkeys((cube, vector)))


def _one_core_for_each_share(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    if tiler.has_single_shape and flaw.facts["shares"] <= tiler.core_limit:
        yield setting(tiler, "set_dim", {0: flaw.facts["shares"]})


def _shape_from_the_other_call(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    """A size that no call gives is the user's to supply."""
    known = [
        max(given, stored) if given <= 0 else given for given, stored in zip(tiler.shape, tiler.org_shape, strict=True)
    ]
    if min(known) < 1:
        return
    if tiler.has_single_shape:
        yield setting(tiler, "set_single_shape", {i: known[i] for i, size in enumerate(tiler.region) if size < 1})
    yield setting(tiler, "set_shape", dict(enumerate(known)))


def _original_shape(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    if min(whole := tiler.whole) < 1:
        return
    if "set_org_shape" not in tiler.set_by:
        yield setting(tiler, "set_org_shape", dict(enumerate(whole)))
        return
    stored = tiler.calls[tiler.set_by["set_org_shape"]].args
    yield setting(tiler, "set_org_shape", dict(enumerate(map(max, stored, (*whole, whole.k)))))


def _searched_route(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    """With M and N in SetShape, CANN searches for the block and checks its result."""
    if automatic_route.applies(tiler) and tiler.whole.k > 0:
        yield setting(tiler, "set_shape", dict(enumerate(tiler.whole)))


def _other_mad_type(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    yield setting(tiler, "set_mad_type", {0: "NORMAL" if tiler.is_mx else "MXMODE"})


def _padded_n(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    padded = round_up(tiler.whole.n, tiler.c.c0)
    named = [
        name for name, shape in (("set_org_shape", tiler.org_shape), ("set_shape", tiler.shape)) if 0 < shape.n < padded
    ]
    yield tuple(edit for name in named if name in tiler.set_by for edit in setting(tiler, name, {1: padded}))


def _new_object(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    if tiler.is_reused:
        yield tuple(CallEdit(index, None) for index, call in enumerate(tiler.calls) if call.name == GET_TILING.name)


def _other_types(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    types = matmul_types(tiler)
    for other in (
        [] if is_supported(tiler.chip, types, tiler.is_mx) else nearest_supported(tiler.chip, types, tiler.is_mx)[:3]
    ):
        matrices = {
            "a": tiler.a._replace(dtype=other.a_dtype, transposed=other.trans_a),
            "b": tiler.b._replace(dtype=other.b_dtype),
            "c": tiler.c._replace(dtype=other.c_dtype)[:3],
            "bias": tiler.bias._replace(dtype=other.bias_dtype or tiler.bias.dtype)[:3],
        }
        changed = {name: new for name, new in matrices.items() if new != getattr(tiler, name)[: len(new)]}
        yield tuple(
            edit for name, new in changed.items() for edit in setting(tiler, f"set_{name}_type", dict(enumerate(new)))
        )


def _smaller_batch(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    most = tiler.batch * flaw.facts["bytes_available"] // flaw.facts["bytes_needed"]
    if most >= 1:
        yield setting(
            tiler, "set_batch_num", {0: next(n for n in range(min(most, _KIB), 0, -1) if tiler.batch % n == 0)}
        )
    normal = make_call("set_batch_info_for_normal", (tiler.batch, tiler.batch, *tiler.whole))
    yield (CallEdit(len(tiler.calls), normal, inserts=True),)


def _split_k(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    if not tiler.has_bias:
        yield setting(tiler, "enable_multi_core_split_k", {0: True})


def _whole_k(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    if tiler.has_single_shape:
        yield setting(tiler, "set_single_shape", {2: tiler.whole.k})


def _thirds(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    for index in tiler.blame("base_m"):
        if (call := tiler.calls[index]).name != GET_TILING.name:
            third = round_up(ceil_div(tiler.region.m, n_buffer.BLOCKS), FRACTAL)
            yield (CallEdit(index, call.with_args({0: third})),)


def _accepted_arguments(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    call = tiler.calls[index := flaw.blamed[0]]
    if call.name == "set_buffer_space":
        args = [size if 0 <= size <= tiler.sizes[m] else FREE for size, m in zip(call.args, MEMORIES, strict=True)]
        yield (CallEdit(index, call._replace(args=tuple(args))),)
        return
    for rounding in (FRACTAL // 2, 0):
        sides = [max((side + rounding) // FRACTAL, 1) * FRACTAL if side > 0 else FREE for side in call.args[:2]]
        yield (CallEdit(index, call._replace(args=(*sides, FREE))),)
    yield (CallEdit(index, None),)


def _effective_call(tiler: TilingObject, flaw: Flaw) -> Iterator[Move]:
    if flaw.variant == "overwritten":
        yield setting(tiler, _CONFIG, {3: tiler.calls[flaw.blamed[0]].args[0]})
    elif flaw.variant is None:
        yield (CallEdit(flaw.blamed[0], None),)


_inner_product = _change(_CONFIG, 2, "INNER_PRODUCT")
_dense = _change("set_sparse", 0, False)
_b_in_gm = _change("set_b_type", 0, "GM")
_whole_k_for_each_core = _change("enable_multi_core_split_k", 0, False)
_BLOCK = (_blocks, _new_object)
_ROOM = (_more_room, *_BLOCK)
_L1_PLAN = (_shape_from_the_other_call, _more_room, _less_l1, _fewer_cores, _blocks, _other_types, _b_in_gm, _dense)
_ILLEGAL = (_searched_route, _more_room, _blocks, _shares, _inner_product)
_N_BUFFER = (_more_room, _thirds, _blocks, _inner_product)

_MOVES: dict[str, tuple[Moves, ...]] = {
    "bias-tscm-unsupported": (_change("set_bias_type", 0, "GM"),),
    "fix-split-exceeds-l0a": (_free_base_k, *_BLOCK),
    "fix-split-exceeds-l0b": (_free_base_k, *_BLOCK),
    "fix-split-exceeds-l0c": _ROOM,
    "shape-zero": (_shape_from_the_other_call,),
    "bias-base-n-over-256": _BLOCK,
    "fix-split-single-dim-too-large": _ROOM,
    "get-tiling-crash": (_other_types, _the_chips_cores, _shape_from_the_other_call, _more_room, _blocks),
    "b-tscm-multicore-split": (_b_in_gm,),
    "no-block-shape-unset-or-negative": (_shape_from_the_other_call,),
    "no-block-single-shape-partial": (_shape_from_the_other_call,),
    "no-block-object-reused": (_new_object, _blocks),
    "no-block-fix-split-negative": _BLOCK,
    "no-block-base-m-over-m": (*_BLOCK, _shares),
    "no-block-base-n-over-n": (*_BLOCK, _shares),
    "no-block-l1-too-small": _ROOM,
    "no-block-l0c-too-small": _ROOM,
    "no-block-bt-too-small": (_more_room,),
    "no-block-base-over-core-share": (_shares, _blocks),
    "no-block-base-m-without-base-n": _BLOCK,
    "no-block-fix-split-no-l0-room": _BLOCK,
    "c-veccalc-n-unaligned": (_shares, _change("set_c_type", 1, "ND_ALIGN"), _change("set_c_type", 1, "NZ"), _padded_n),
    "outer-product-k-not-single-block": (_blocks, _inner_product),
    "step-or-depth-zero": _L1_PLAN,
    "step-exceeds-depth": _L1_PLAN,
    "used-l1-exceeds": _L1_PLAN,
    "used-ub-exceeds": _ROOM,
    "batch-exceeds-l1": (_more_room, _smaller_batch),
    "nbuffer33-k-needs-split": (_split_k, _inner_product),
    "nbuffer33-m-blocks": _N_BUFFER,
    "nbuffer33-l0a": _N_BUFFER,
    "nbuffer33-l0b": _N_BUFFER,
    "nbuffer33-l0c": _N_BUFFER,
    "nbuffer33-l1": _N_BUFFER,
    "dtype-combination": (_other_types,),
    "mx-mismatch": (_other_mad_type,),
    "no-block-bias-base-n-over-1024": _BLOCK,
    "no-block-nbuffer33-half-l0c": (_blocks, _inner_product),
    **dict.fromkeys(RULES_OF_THE_BLOCK, _ILLEGAL),
    "shares-outnumber-cores": (_one_core_for_each_share, _shares),
    "nbuffer33-drops-shares": (_inner_product,),
    "split-k-drops-k": (_whole_k_for_each_core, _shares),
    "nz-unaligned": (_shares, _whole_k_for_each_core),
    "matrix-layout-unsupported": (_shares,),
    "mx-k-unaligned": (_whole_k_for_each_core, _whole_k, _inner_product),
    "split-k-no-atomic-add": (_whole_k_for_each_core, _whole_k),
    "matmul-idle-cores": (_one_core_for_each_share,),
    "split-k-with-bias": (_whole_k_for_each_core, _whole_k),
    "set-dim-mismatch": (_the_chips_cores,),
    "org-shape-mismatch": (_original_shape,),
    "setter-failed-ignored": (_accepted_arguments,),
    "setter-has-no-effect": (_effective_call,),
    "base-k-not-honoured": (_free_base_k,),
    "base-mn-not-honoured": (_searched_route, _blocks),
}
