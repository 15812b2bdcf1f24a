"""The vector operator: an elementwise kernel over a flat tensor."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any

from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.operators.box_search import Box, BoxSearch, Checks
from tiling_tui.operators.common_rules import BUFFER_COUNTS, listed_buffers, pads_copies, ub_budget, user_constraints
from tiling_tui.operators.interface import Constraint, Estimate, MemoryUse, SearchOutcome
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.stream_cost import VectorWork
from tiling_tui.operators.vector import constraints
from tiling_tui.operators.vector.constraints import vector_buffers
from tiling_tui.operators.vector.problem import VectorProblem
from tiling_tui.operators.vector.space import VectorCost, VectorSpace
from tiling_tui.terms.arithmetic import ceil_div, elements_in_step, round_up

TAIL_FREE_LIMIT_MS = 3000
OVERLONG_TILES = 16


class VectorOperator:
    def __init__(self, problem: VectorProblem) -> None:
        self._problem = problem

    @cached_property
    def _cost(self) -> VectorCost:
        return VectorCost(self._problem)

    def rules(self) -> Sequence[Constraint]:
        return constraints.vector_rules(self._problem)

    def space(self) -> Sequence[Constraint]:
        return constraints.vector_space(self._problem)

    def ranges(self) -> Mapping[str, tuple[int, int]]:
        hardware, total = self._problem.hardware, self._problem.total_length
        longest_tile = max(hardware.UB_SIZE // self._problem.narrowest_bytes, 1)
        # Too few tiles make them too long for UB. The range must hold such a tile for UB to get the blame.
        limits_tile_num = any("tile_num" in own.fields for own in user_constraints(self._problem))
        return {
            "block_dim": (1, hardware.aiv_core_num),
            "tile_num": (1, total),
            "buf_num": (BUFFER_COUNTS[0], BUFFER_COUNTS[-1]),
            "tile_length": (1, longest_tile * (OVERLONG_TILES if limits_tile_num else 1)),
            "block_length": (1, total + longest_tile),
            "last_block_length": (1, total),
            "exact": (0, 1),
        }

    def search(self, control: Control, runners_up: bool = False) -> SearchOutcome:
        on_buffering = [rule for rule in self.space() if rule.fields == ("buf_num",)]
        counts = [count for count in BUFFER_COUNTS if all(rule.holds({"buf_num": count}) for rule in on_buffering)]
        space = VectorSpace(self._problem, self._cost, counts)
        if constraints.must_be_exact(self._problem):
            return self._search(space, space.exact_boxes(), control, runners_up)
        outcome = self._search(space, chain(space.exact_boxes(), space.tailed_boxes()), control, runners_up)
        if outcome.best and self._needs_unvouched_tails(outcome.best.tiling):
            # Exact tilings are few, so this is quick, and it is worth having even when the time ran out.
            side_job = control.side_job(TAIL_FREE_LIMIT_MS)
            tail_free = self._search(space, space.exact_boxes(), side_job, runners_up=False).best
            return outcome._replace(tail_free=tail_free)
        return outcome

    def complete(self, given: Tiling) -> dict[str, int]:
        total, tiling = self._problem.total_length, dict(given)
        if "tile_length" not in tiling and min(tiling.get(f, 0) for f in ("block_dim", "tile_num", "buf_num")) > 0:
            # The Add sample's kernel works it out so.
            share = tiling.get("block_length", total // tiling["block_dim"])
            tiling["tile_length"] = share // tiling["tile_num"] // tiling["buf_num"]
        if not {"block_dim", "buf_num", "tile_length"} <= tiling.keys():
            return tiling
        if given == self._problem.tiling and constraints.counts_every_tile(self._problem):
            del tiling["tile_num"]
        share = tiling.setdefault("block_length", self._likely_share(tiling))
        tiling.setdefault("tile_num", ceil_div(share, max(constraints.round_length(tiling), 1)))
        tiling.setdefault("last_block_length", total - (tiling["block_dim"] - 1) * share)
        tiling.setdefault("exact", int(constraints.is_exact({**tiling, "total_length": total})))
        return {field: tiling[field] for field in self._problem.result_fields}

    def estimate(self, tiling: Tiling) -> Estimate | None:
        if min(tiling[field] for field in ("block_dim", "buf_num", "tile_length", "block_length")) < 1:
            return None
        return self._cost.estimate(tiling)

    def work(self, tiling: Tiling) -> VectorWork:
        return self._cost.work(tiling)

    def result_fields(self, tiling: Tiling) -> dict[str, Any]:
        fields = {field: tiling[field] for field in self._problem.result_fields}
        return {**fields, "exact": bool(tiling["exact"]), "buffers": listed_buffers(self.memory_use(tiling)[0])}

    def memory_use(self, tiling: Tiling) -> Sequence[MemoryUse]:
        plan = constraints.plan_for(self._problem, tiling)
        return [ub_budget(self._problem, tiling, partial(vector_buffers, self._problem, plan), selects=plan.selects)]

    def core_loads(self, tiling: Tiling) -> Sequence[int]:
        share, last, total = tiling["block_length"], tiling["block_dim"] - 1, self._problem.total_length
        return [
            max(min(tiling["last_block_length"] if core == last else share, total - core * share), 0)
            if core <= last
            else 0
            for core in range(self._problem.hardware.aiv_core_num)
        ]

    def advice(self, tiling: Tiling) -> Sequence[Finding]:
        problem = self._problem
        broken = [rule.facts(tiling) for rule in constraints.queue_limits(problem) if not rule.holds(tiling)]
        findings = [finding("queue-buffer-limit", facts, variant=facts.pop("variant")) for facts in broken]
        if self._needs_unvouched_tails(tiling):
            facts = {**problem.shape, **tiling, "exact": False}
            facts["covered"] = tiling["block_dim"] * constraints.loop_length(tiling)
            facts["last_tile_length"] = (tiling["last_block_length"] - 1) % tiling["tile_length"] + 1
            variant = "padded" if pads_copies(problem, problem.inputs + problem.outputs) else "rounded"
            findings.append(finding("tail-handling-needed", facts | {"soc": problem.chip.soc}, variant=variant))
        return findings

    def _needs_unvouched_tails(self, tiling: Tiling) -> bool:
        return not tiling["exact"] and self._problem.handles_tails is None and self._problem.tiling is None

    def _search(self, space: VectorSpace, boxes: Iterable[Box], control: Control, runners_up: bool) -> SearchOutcome:
        problem = self._problem
        users = user_constraints(problem) + (
            [constraints.vector_ub(problem, problem.plan.lean())] if problem.ub_buffers else []
        )
        on_boxes = [*users, *self.space()] if users else []
        checks = Checks(problem.shape, on_boxes, [*self.rules(), *self.space()])
        search = BoxSearch(space, checks, self._cost.estimate, control)
        return search.run(boxes, optimize=problem.optimize, runners_up=runners_up)

    def _likely_share(self, given: Tiling) -> int:
        """The `block_length` of a tiling that leaves it out."""
        total, others = self._problem.total_length, given["block_dim"] - 1
        before_last = total - given.get("last_block_length", total)
        if others > 0 and before_last > 0 and before_last % others == 0:
            return before_last // others
        step = elements_in_step(self._problem.hardware.DATABLOCK_SIZE, self._problem.narrowest_bytes)
        even = round_up(ceil_div(total, others + 1), step) if others > 0 else total
        if "tile_num" not in given:
            return even
        looped: int = constraints.loop_length(given)
        even_fits_the_loop = looped - constraints.round_length(given) < even <= looped
        starves_the_last_core = others * looped >= total
        can_trim = not constraints.must_be_exact(self._problem)
        return even if can_trim and starves_the_last_core and even_fits_the_loop else looped


bind = VectorOperator
