"""An elementwise kernel's accesses."""

from collections.abc import Iterator
from functools import partial

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.operators.accesses import (
    StoredTensor,
    Sweep,
    WalkFault,
    misaligned_tile,
    physical_end,
    slot_access,
    slots_past,
)
from tiling_tui.operators.common_rules import ub_use
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.vector.constraints import (
    counts_every_tile,
    loop_length,
    must_be_exact,
    vector_buffers,
    vector_ub,
)
from tiling_tui.operators.vector.plan import tensor_names
from tiling_tui.operators.vector.problem import VectorProblem
from tiling_tui.operators.vector.space import fitting_tile_lengths
from tiling_tui.terms.arithmetic import ceil_div, while_true


class VectorWalk:
    def __init__(self, problem: VectorProblem, tiling: Tiling) -> None:
        self._problem, self._tiling = problem, tiling
        self._clips = not must_be_exact(problem) or counts_every_tile(problem)
        self._tile_length, self._last_core = tiling["tile_length"], tiling["block_dim"] - 1
        self._plan = problem.plan.lean()
        names = tensor_names("x", len(problem.inputs)) + tensor_names("y", len(problem.outputs))
        sizes = [BYTES[dtype] for dtype in problem.inputs + problem.outputs]
        self._outputs = {"y", *names[len(problem.inputs) :]}
        self._tensor = StoredTensor(names[sizes.index(min(sizes))], problem.total_length, 1, min(sizes))

    def bad_accesses(self) -> Iterator[WalkFault]:
        yield from self._past_the_tensor()
        tile_bytes = self._tile_length * self._tensor.element_bytes
        # The cores between these two do just what the first does.
        for core in (0, self._last_core):
            if self._reach(core) >= self._tile_length:
                yield from misaligned_tile(self._problem, core, self._tensor.name, tile_bytes)
            yield from sorted(self._past_ub(core), key=lambda access: access.buffer in self._outputs)

    def facts(self) -> dict[str, int]:
        values, ub = {**self._problem.shape, **self._tiling}, vector_ub(self._problem, self._plan)
        lengths = fitting_tile_lengths(self._problem, self._plan, self._tiling["buf_num"])
        safe = while_true(lengths, lambda length: ub.holds({**values, "tile_length": length}))
        remaining = self._problem.total_length - self._last_core * self._tiling["block_length"]
        return {"largest_safe_tile_length": safe[-1] if safe else 0, "last_core_elements": max(remaining, 0)}

    def unwritten(self) -> int:
        total, share = self._problem.total_length, self._tiling["block_length"]
        last_start = self._last_core * share
        whole_shares, rest = divmod(min(last_start, total), share)
        written = whole_shares * min(self._reach(0), share) + min(self._reach(0), rest)
        spill = self._reach(0) - share if self._last_core else 0
        return total - written - max(min(max(self._reach(self._last_core), spill), total - last_start), 0)

    def overlap(self) -> int:
        return max(self._reach(0) - self._tiling["block_length"], 0) if self._last_core else 0

    def _reach(self, core: int) -> int:
        """How many elements the core goes through."""
        looped: int = loop_length(self._tiling)
        share = self._tiling["last_block_length" if core == self._last_core else "block_length"]
        return max(min(share, looped), 0) if self._clips else looped

    def _length_of(self, core: int, tile: int) -> int:
        return min(self._reach(core) - tile * self._tile_length, self._tile_length)

    def _past_the_tensor(self) -> Iterator[WalkFault]:
        total, share = self._problem.total_length, self._tiling["block_length"]
        found = Sweep(self._last_core, share, 1, self._reach(0)).first_past(total) if self._last_core else None
        core = found[0] if found else self._last_core
        if self._reach(core) == 0:
            yield self._tensor.idle_core(core)
        elif core * share + self._reach(core) > total:
            tile = max((total - core * share) // self._tile_length, 0)
            first = core * share + tile * self._tile_length
            yield self._tensor.past_last_row(core, tile, first, self._length_of(core, tile), 1)

    def _past_ub(self, core: int) -> Iterator[WalkFault]:
        use = ub_use(self._problem, self._tiling, partial(vector_buffers, self._problem, self._plan))
        limit = physical_end(self._problem, use)
        for slot in slots_past(use, limit):
            if slot.copy < ceil_div(self._reach(core), self._tile_length):
                clipped = {**self._tiling, "tile_length": self._length_of(core, slot.copy)}
                sizes = {name: size for name, size, _ in vector_buffers(self._problem, self._plan, clipped)}
                touched = min(sizes.get(slot.allocation.name, slot.allocation.bytes), slot.allocation.bytes)
                if slot.start + touched > limit:
                    remedy = "tile_length" if self.facts()["largest_safe_tile_length"] else "no_room"
                    yield slot_access(use, slot, limit, core, slot.copy, touched)._replace(variant=remedy)


walk = VectorWalk
