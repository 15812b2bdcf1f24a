"""Pins, conditions and the kernel's own rules, as the search meets them: one field after another.

The search builds only tilings that the hardware allows, so these are all that it has to test. A condition stays open
until the fields chosen so far decide it. A shortcut is taken only where no open condition could tell the difference.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from tiling_tui.operators.common_rules import user_constraints
from tiling_tui.operators.interface import Constraint
from tiling_tui.operators.matmul.constraints import AXES, hardware_rules, kernel_rules, no_tail, tail_rules
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.operators.matmul.space import field_ranges, space_rules
from tiling_tui.terms.arithmetic import Number, Truth, round_up
from tiling_tui.terms.expressions import Tree
from tiling_tui.terms.intervals import span

Allowed = int | range
RunTest = Callable[[range, "Conditions"], bool]
REMEMBERED_VERDICTS = 100_000


class Domain:
    """The values that each field may take at all."""

    def __init__(self, layout: Layout, added: Sequence[Constraint], keep_going: Callable[[], None]) -> None:
        problem = layout.problem
        self._shape, self._keep_going = problem.shape, keep_going
        self._verdicts: dict[tuple[object, ...], Truth] = {}
        self.allowed = _ranges(layout)
        self.held = _held_fields(layout).union(*(rule.fields for rule in added))
        """The fields for which a smaller value may break a condition that a larger one meets."""
        self.rules = [*user_constraints(problem), *kernel_rules(layout), *_implied_rules(layout), *added]
        self._layout = layout

    def narrow(self) -> "Conditions | None":
        """Trims from each range the values that no tiling can have. None when nothing is left."""
        if not all(self.allowed.values()):
            return None
        if self.rules:
            everything = [*self.rules, *hardware_rules(self._layout), *space_rules(self._layout)]
            stale = {field for rule in self.rules for field in rule.fields} & self.allowed.keys()
            if not self._trim_all(everything, stale):
                return None
        verdicts = [self._evaluate(rule, {}) for rule in self.rules]
        if any(verdict is False for verdict in verdicts):
            return None
        return Conditions(self, {}, tuple(index for index, verdict in enumerate(verdicts) if verdict is not True))

    def between(self, field: str, low: int, high: int) -> range:
        allowed = self.allowed[field]
        return range(round_up(max(low, allowed.start), allowed.step), min(high + 1, allowed.stop), allowed.step)

    def verdict(self, index: int, chosen: Mapping[str, Allowed]) -> Truth:
        rule = self.rules[index]
        key = (index, *map(chosen.get, rule.fields))
        if key not in self._verdicts:
            if len(self._verdicts) > REMEMBERED_VERDICTS:
                self._verdicts.clear()
            self._verdicts[key] = self._evaluate(rule, chosen)
        return self._verdicts[key]

    def _evaluate(self, rule: Constraint, chosen: Mapping[str, Allowed]) -> Truth:
        self._keep_going()
        terms = {f: _term(chosen.get(f, self.allowed[f])) for f in rule.fields if f not in self._shape}
        return rule.holds(self._shape | terms)

    def _trim_all(self, rules: Sequence[Constraint], stale: set[str]) -> bool:
        """Three rounds carry a pin to the fields that it bears on. The search finds out whatever they miss."""
        for _ in range(3):
            changed = set()
            for field in [field for field in self.allowed if field in stale]:
                before, readers = self.allowed[field], [rule for rule in rules if field in rule.fields]
                after = self._trim(field, self._trim(field, before, readers)[::-1], readers)[::-1]
                if not after:
                    return False
                self.allowed[field] = range(after[0], after[-1] + 1, before.step)
                if after != before or len(after) == 1:
                    changed.add(field)
            near = (rule for rule in rules if not changed.isdisjoint(rule.fields))
            stale = {field for rule in near for field in rule.fields}
        return True

    def _trim(self, field: str, values: range, rules: Sequence[Constraint]) -> range:
        """Without the longest run at its start that some rule is seen to refuse."""
        refused, doubtful, count = 0, len(values) + 1, 1
        while refused + 1 < doubtful:
            if any(self._evaluate(rule, {field: values[:count]}) is False for rule in rules):
                refused = count
            else:
                doubtful = count
            count = (refused + doubtful) // 2
        return values[refused:]


class Conditions:
    """What is still undecided after some fields have been chosen."""

    def __init__(self, domain: Domain, chosen: Mapping[str, Allowed], undecided: tuple[int, ...]) -> None:
        self._domain, self._chosen, self.undecided = domain, chosen, undecided

    def given(self, choices: Mapping[str, Allowed]) -> "Conditions | None":
        """None when a condition fails whatever is chosen later."""
        if not self.undecided:
            return self
        chosen, undecided = {**self._chosen, **choices}, []
        for index in self.undecided:
            verdict = self._domain.verdict(index, chosen)
            if verdict is False:
                return None
            if verdict is not True:
                undecided.append(index)
        return Conditions(self._domain, chosen, tuple(undecided))

    def read(self, *fields: str) -> bool:
        return any(field in self._domain.rules[index].fields for index in self.undecided for field in fields)

    def largest(self, field: str) -> int:
        """The largest value that is not ruled out, or 0."""
        return self._first(field, self._domain.allowed[field][::-1])

    def smallest(self, field: str) -> int:
        return self._first(field, self._domain.allowed[field])

    def _first(self, field: str, values: range) -> int:
        return next((run[0] for run, _ in self.runs(field, values)), 0) if self.read(field) else values[0]

    def runs(
        self, field: str, values: range, worth_splitting: RunTest | None = None
    ) -> Iterator[tuple[range, "Conditions"]]:
        """In their order, the values not ruled out: singly, or in runs that no open condition can tell apart."""
        pending = [values] if values else []
        while pending:
            run = pending.pop()
            narrowed = self.given({field: run[0] if len(run) == 1 else run})
            if narrowed and len(run) > 1 and narrowed.read(field):
                if worth_splitting is None or worth_splitting(run, narrowed):
                    pending += [run[len(run) // 2 :], run[: len(run) // 2]]
            elif narrowed:
                yield run, narrowed


def _term(choice: Allowed) -> Number:
    if isinstance(choice, int):
        return choice
    return span(min(choice[0], choice[-1]), max(choice[0], choice[-1]), abs(choice.step))


def _ranges(layout: Layout) -> dict[str, range]:
    units = {"base_m": layout.block_unit, "base_n": layout.block_unit, "base_k": layout.k_unit}
    units["single_core_m"], units["single_core_n"] = layout.share_units
    ranges = {}
    for field, (low, high) in field_ranges(layout).items():
        unit = units.get(field, 1)
        if (pinned := layout.problem.fixed.get(field)) is not None:
            low, high = max(low, pinned), min(high, pinned)
        ranges[field] = range(round_up(low, unit), high + 1, unit)
    if layout.core_limit < 1:
        ranges["used_core_num"] = range(0)
    if not layout.problem.extended:
        for field, value in (("step_m", 1), ("step_n", 1), ("schedule", 0), ("single_core_k", layout.problem.K)):
            ranges[field] = range(value, value + (value in ranges[field]))
    return ranges


def _implied_rules(layout: Layout) -> list[Constraint]:
    """With no tails a block divides the matrix. Saying so drops most blocks before any share is tried."""
    return [no_tail(axis.length, axis.base) for axis in AXES] if tail_rules(layout) else []


def _held_fields(layout: Layout) -> frozenset[str]:
    problem = layout.problem
    held = {*problem.fixed, *(field for rule in tail_rules(layout) for field in rule.fields)}
    held.update(*(condition.names for condition in problem.require if not _is_ceiling(condition.tree)))
    held.update(*(buffer.bytes.names for buffer in problem.ub_buffers if not _only_grows(buffer.bytes.tree)))
    return frozenset(held)


def _is_ceiling(tree: Tree) -> bool:
    """Such as `base_m * base_n <= 16384`."""
    return tree[0] in ("<", "<=") and _only_grows(tree[1]) and tree[2][0] == "int"


def _only_grows(tree: Tree) -> bool:
    return tree[0] in ("int", "name") or (tree[0] in ("+", "*") and all(map(_only_grows, tree[1:])))
