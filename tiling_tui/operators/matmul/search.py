"""A first fit, by halving boxes of tilings."""

from tiling_tui.base.control import Control
from tiling_tui.operators.interface import Candidate, SearchOutcome
from tiling_tui.operators.intervals import span
from tiling_tui.operators.matmul import constraints, space
from tiling_tui.operators.matmul.cost import CostModel
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.operators.user_constraints import user_constraints

ORDER = "schedule step_m step_n single_core_k single_core_m single_core_n used_core_num launch_blocks base_m base_n base_k step_ka depth_a1 step_kb depth_b1 db_l0a db_l0b db_l0c iterate_order".split()


def search(layout: Layout, control: Control) -> SearchOutcome:
    problem = layout.problem
    rules = [
        *user_constraints(problem),
        *constraints.hardware_rules(layout),
        *constraints.kernel_rules(layout),
        *space.space_rules(layout),
    ]
    boxes = [(space.field_ranges(layout) | {f: (v, v) for f, v in problem.fixed.items()}, rules)]
    while boxes and not control.should_stop():
        box, rules = boxes.pop()
        values = problem.shape | {f: lo if lo == hi else span(lo, hi, 1) for f, (lo, hi) in box.items()}
        verdicts = [rule.holds(values) for rule in rules]
        if any(verdict is False for verdict in verdicts):
            continue
        field = next((f for f in ORDER if box[f][0] < box[f][1]), None)
        if field is None:
            tiling = {f: box[f][0] for f in problem.result_fields}
            return SearchOutcome(Candidate(tiling, CostModel(layout).estimate(tiling)), True)
        lo, hi = box[field]
        rules = [rule for rule, verdict in zip(rules, verdicts, strict=True) if verdict is not True]
        boxes += [(box | {field: ((lo + hi) // 2 + 1, hi)}, rules), (box | {field: (lo, (lo + hi) // 2)}, rules)]
    return SearchOutcome(None, not boxes)
