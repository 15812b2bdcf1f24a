"""Every tiling of a small chip, found from the named constraints alone: no bound, no shortcut."""

from collections import defaultdict

from tiling_tui.operators.common_rules import user_constraints
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.matmul.constraints import kernel_rules
from tiling_tui.operators.matmul.cost import Estimator
from tiling_tui.operators.matmul.layout import Layout

SHARED = ("base_m", "base_n", "single_core_k")
SHARING = ("schedule", "single_core_m", "single_core_n", "used_core_num", "launch_blocks")
STAGING = (
    "base_k", "db_l0a", "db_l0b", "db_l0c", "iterate_order", "step_m", "step_ka", "depth_a1", "step_n", "step_kb",
    "depth_b1",
)  # fmt: skip


def assignments(fields, known, rules, ranges):
    """Each rule is tested as soon as its last field has a value."""
    if not fields:
        yield known
        return
    field = fields[0]
    ready = [rule for rule in rules if field in rule.fields and set(rule.fields) <= {*known, field}]
    for value in range(ranges[field][0], ranges[field][1] + 1):
        values = {**known, field: value}
        if all(rule.holds(values) for rule in ready):
            yield from assignments(fields[1:], values, rules, ranges)


def every_tiling(problem):
    """(time, sharings, staging), fastest first. Sharings that give a core the same work are timed once."""
    operator, model = operator_for(problem), Estimator(Layout(problem)).model
    rules, ranges = [*operator.rules(), *operator.space()], operator.ranges()
    table = []
    for block in assignments(SHARED, problem.shape, rules, ranges):
        by_work = defaultdict(list)
        for sharing in assignments(SHARING, block, rules, ranges):
            by_work[model.workloads.of_tiling(sharing)].append(sharing)
        for staging in assignments(STAGING, block, rules, ranges) if by_work else ():
            table += [(model.times_us(alike[0] | staging)[0], alike, staging) for alike in by_work.values()]
    return sorted(table, key=lambda row: row[0])


def fastest(table, problem):
    """The time of the fastest tiling in the table that meets the problem's pins, conditions and kernel rules."""
    rules = [*user_constraints(problem), *kernel_rules(Layout(problem))]
    of_staging = [rule for rule in rules if set(SHARING).isdisjoint(rule.fields)]
    of_sharing = [rule for rule in rules if rule not in of_staging and set(STAGING).isdisjoint(rule.fields)]
    admitted, fits = {}, {}
    for time_us, sharings, staging in table:
        if id(staging) not in fits:
            fits[id(staging)] = all(rule.holds(staging) for rule in of_staging)
        if id(sharings) not in admitted:
            admitted[id(sharings)] = [s for s in sharings if all(rule.holds(s) for rule in of_sharing)]
        if fits[id(staging)] and any(all(rule.holds(s | staging) for rule in rules) for s in admitted[id(sharings)]):
            return time_us
    return None
