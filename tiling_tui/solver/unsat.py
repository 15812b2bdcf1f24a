"""Explains a problem that has no tiling: its conflicts, and the repairs that were seen to work."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from tiling_tui.core.findings import Finding, Fix, Repair
from tiling_tui.core.rulebook import cause_of_constraint, cause_of_status, finding, rule_book
from tiling_tui.core.text import Template, Text, text
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.problems import Problem
from tiling_tui.solver.demands import Demand, exceeded_capacity, solver_demands, user_demands
from tiling_tui.solver.judging import constraint_finding, evidence_for, offering
from tiling_tui.solver.repair.edits import MOST_NAMED, DocumentEdit, as_written, assignment, joined, value_edit
from tiling_tui.solver.repair.options import Resort, all_buffers_smaller, problem_options
from tiling_tui.solver.repair.repairs import (
    Goal,
    Remedy,
    RepairSearch,
    fixes_about,
    is_much_faster,
    repair_from,
    try_edits,
)
from tiling_tui.solver.repair.trials import ProblemCase, solved_outcome
from tiling_tui.solver.searching import Budget
from tiling_tui.solver.smt.mus import Mus, has_tiling, independent_muses, mus_by_search, with_only
from tiling_tui.solver.smt.z3_loader import Z3Unavailable
from tiling_tui.solver.smt.z3_solver import Z3GaveUp
from tiling_tui.terms.arithmetic import round_up

MOST_PADDING_FOR_SPEED = 1.05
CRAWLING_SLOWDOWN = 100
MOST_ASKED = 20


class Explanation(NamedTuple):
    findings: tuple[Finding, ...]
    repair: Repair | None
    conflicts: tuple[Mus, ...]
    remedies: tuple[Remedy, ...]


def explain_unsat(case: ProblemCase, budget: Budget) -> Explanation:
    """The problem is already proved to have no tiling. Where Z3 cannot say why, the exact search is asked instead."""
    budget.begin("explaining", 0.35)
    search, conflicts, notes = _ask_z3(case, budget)
    is_hard, was_cut_short = not conflicts or budget.should_stop(), budget.should_stop()
    rough: list[Remedy] = []
    if is_hard:
        # Z3 finds this problem hard, so a rough repair is secured before anything better is looked for.
        budget.begin("repairing", 0.5)
        rough = _remedies_by_search(case, conflicts, budget)
    if not conflicts:
        budget.begin("explaining", 0.5)
        plain = exceeded_capacity(case.problem)
        conflicts = [Mus((plain[0],), *plain, is_least=True) if plain else mus_by_search(case.problem, budget)]
    budget.begin("repairing", 1.0 if rough else 0.65)
    nearest = search.remedies([demand for conflict in conflicts for demand in conflict.demands]) if search else []
    remedies = _crawling_ones_last(_with_faster_ones(case, nearest, budget)) or rough
    if was_cut_short or budget.should_stop():
        notes = [finding("explanation-incomplete", variant="stopped")]
    if not remedies:
        budget.begin("repairing")
        remedies = _remedies_by_search(case, conflicts, budget) or _smaller_buffers(case, budget)
    findings = [
        _conflict_finding(case, conflict, fixes_about(remedies, [d.path for d in conflict.users] if place else None))
        for place, conflict in enumerate(conflicts)
    ]
    return Explanation((*findings, *notes), repair_from(remedies), tuple(conflicts), tuple(remedies))


def _ask_z3(case: ProblemCase, budget: Budget) -> tuple[RepairSearch | None, list[Mus], list[Finding]]:
    """The conflicts that Z3 found before it gave up, if it did, and what to tell the user about that."""
    goal = Goal(_demands, problem_options(case, Resort.FIRST), partial(solved_outcome, budget=budget))
    search: RepairSearch | None = None
    conflicts: list[Mus] = []
    try:
        search = RepairSearch(case, goal, budget)
        for conflict in independent_muses(search.model, search.mcs_search.clauses):
            conflicts.append(conflict)
    except Z3GaveUp:
        return search, conflicts, [finding("explanation-incomplete")] if conflicts else []
    except Z3Unavailable as error:
        return None, [], [finding("z3-unavailable", {"reason": str(error)})]
    are_minimal = all(conflict.is_minimal for conflict in conflicts)
    return search, conflicts, [] if are_minimal else [finding("explanation-incomplete", variant="not_minimal")]


def _demands(problem: Problem) -> list[Demand]:
    return solver_demands(problem, operator_for(problem))


def _with_faster_ones(case: ProblemCase, remedies: Sequence[Remedy], budget: Budget) -> list[Remedy]:
    """The nearest value can be a slow one, so a larger change follows it when that is clearly faster."""
    offered = list(remedies)
    for resort, loosen in ((Resort.FIRST, _unpinned), (Resort.LAST, _padded_further)):
        peers = [remedy for remedy in remedies if remedy.resort == resort]
        if peers and (edits := tuple(map(loosen, peers[0].edits))) != peers[0].edits:
            faster = try_edits(case, partial(solved_outcome, budget=budget), edits, resort)
            if faster and is_much_faster(faster, peers):
                offered.insert(offered.index(peers[-1]) + 1, faster)
    return offered


def _crawling_ones_last(remedies: Sequence[Remedy]) -> list[Remedy]:
    """The nearest change can leave one core with the smallest tile. The shape still stays the last resort."""
    on_shape = [remedy for remedy in remedies if remedy.resort == Resort.LAST]
    others = [remedy for remedy in remedies if remedy.resort != Resort.LAST]
    fastest_us = min((remedy.time_us for remedy in others), default=0.0)
    return [*sorted(others, key=lambda remedy: remedy.time_us > fastest_us * CRAWLING_SLOWDOWN), *on_shape]


def _unpinned(edit: DocumentEdit) -> DocumentEdit:
    return edit._replace(new=None) if edit.kind == "value" else edit


def _padded_further(edit: DocumentEdit) -> DocumentEdit:
    """To the roundest size that is only a little larger."""
    if edit.kind != "shape" or edit.new < edit.old:
        return edit
    sizes = (round_up(edit.new, 1 << bits) for bits in range(edit.new.bit_length() + 1))
    return edit._replace(new=max(size for size in sizes if size <= edit.new * MOST_PADDING_FOR_SPEED))


def _remedies_by_search(case: ProblemCase, conflicts: Sequence[Mus], budget: Budget) -> list[Remedy]:
    """Keeps the pins and conditions that are seen to leave a tiling, and drops the others.

    They are tried in halves, each for a part of the time, since one of them alone may be too hard to search.
    """
    everyone, kept = user_demands(case.problem), list[Demand]()
    pending = [everyone[: len(everyone) // 2], everyone[len(everyone) // 2 :]]
    trying = budget.part(0.7)
    while pending and not trying.should_stop():
        group = pending.pop(0)
        paths = {demand.path for demand in (*kept, *group)}
        is_known_to_fail = any(all(user.path in paths for user in conflict.users) for conflict in conflicts)
        with suppress(Z3GaveUp):
            if (
                group
                and not is_known_to_fail
                and has_tiling(with_only(case.problem, [*kept, *group]), trying.part(0.4))
            ):
                kept += group
                continue
        if len(group) > 1:
            pending += [group[: len(group) // 2], group[len(group) // 2 :]]
    edits = [dropped(case.problem, demand) for demand in everyone if demand not in kept]
    return list(filter(None, [try_edits(case, partial(solved_outcome, budget=budget), edits, Resort.FIRST)]))


def _smaller_buffers(case: ProblemCase, budget: Budget) -> list[Remedy]:
    """Where so many buffers must change that no set of them was found."""
    outcome = partial(solved_outcome, budget=budget)
    trials = (try_edits(case, outcome, edits, Resort.SECOND) for edits in all_buffers_smaller(case.problem))
    return list(islice(filter(None, trials), 1))


def dropped(problem: Problem, demand: Demand) -> DocumentEdit:
    place = demand.path[1]
    if isinstance(place, str):
        return value_edit("fixed", place, problem.fixed[place], None)
    return DocumentEdit("condition", demand.path, problem.require[place].text, problem.require[place].text, None)


def _conflict_finding(case: ProblemCase, conflict: Mus, fixes: Sequence[Fix]) -> Finding:
    evidence, facts = evidence_for(case, conflict.demands), _conflict_facts(case.problem, conflict)
    asked = list(_asked(case.problem, conflict))
    if len(asked) > MOST_ASKED:
        asked = [*asked[:MOST_NAMED], text("logic.more", count=len(asked) - MOST_NAMED)]
    blamed = conflict.blamed
    if blamed is None or blamed.path or conflict.closest is None:
        cause = cause_of_status("unsat") if blamed is None else "conditions-conflict"
        variant = "asked" if blamed is None and asked else "alone" if len(asked) == 1 else None
        if blamed and _rests_on_the_space(conflict):
            variant = "searched"
        return finding(cause, facts | {"asked": asked}, variant=variant, evidence=evidence, functions=offering(fixes))

    broken = constraint_finding(blamed.constraint, conflict.closest, evidence, fixes)
    framing = _framing(case.problem, conflict, blamed)
    is_searched_only = _rests_on_the_space(conflict)
    message = text(f"logic.conflict.{framing}{'_searched' * is_searched_only}", asked=asked, broken=broken.message)
    # Beside a capacity, the alignments that only set the smallest block would be noise.
    telling = [d for d in conflict.demands if not d.path and (d.constraint.needed or not blamed.constraint.needed)]
    if framing != "shape" and (others := [cause for cause in _causes(telling) if cause != broken.cause]):
        rules = joined("logic.join.titles", [_title(cause) for cause in others])
        message = text("logic.conflict.others", first=message, rules=rules)
    message = joined("logic.join.sentences", [message, *_own_figures(case.problem, blamed)])
    return replace(broken, message=message, facts={**broken.facts, **facts})


def _rests_on_the_space(conflict: Mus) -> bool:
    """Then a legal tiling may exist all the same, which `check` would accept."""
    return any(demand.origin in ("space", "range") for demand in conflict.demands)


def _own_figures(problem: Problem, blamed: Demand) -> Iterator[Text]:
    """A rule's message calls every figure the chip's, also one that the document has set lower."""
    for field in blamed.constraint.hardware_fields[:1]:
        given, real = getattr(problem.hardware, field), getattr(problem.chip.hardware, field)
        if given < real:
            yield text("logic.conflict.own_figure", field=field, soc=problem.chip.soc, real=real)


def _framing(problem: Problem, conflict: Mus, blamed: Demand) -> str:
    """Whether the figures are the shape's, the user's own, the least possible, or one attempt of many that fail."""
    if not conflict.users and blamed.constraint.facts(conflict.closest or {}).get("variant") == "indivisible":
        return "shape"
    pinned = with_only(problem, conflict.demands).fixed
    if conflict.users and all(field in pinned or field in problem.shape for field in blamed.constraint.fields):
        return "pinned"
    if conflict.is_least:
        return "capacity" if conflict.users else "smallest"
    return "rule" if conflict.users else "unaided"


def _conflict_facts(problem: Problem, conflict: Mus) -> dict[str, Any]:
    kept = with_only(problem, conflict.demands)
    return {
        "pins": {field: as_written(field, value) for field, value in kept.fixed.items()},
        "conditions": [condition.text for condition in kept.require],
        "rules": _causes([demand for demand in conflict.demands if not demand.path]),
    }


def _causes(rules: Sequence[Demand]) -> list[str]:
    return list(dict.fromkeys(cause_of_constraint(rule.constraint.name) for rule in rules))


def _asked(problem: Problem, conflict: Mus) -> Iterator[Text]:
    kept = with_only(problem, conflict.demands)
    yield from (assignment(field, as_written(field, value)) for field, value in kept.fixed.items())
    for condition in kept.require:
        if shape := [assignment(field, size) for field, size in problem.shape.items() if field in condition.names]:
            yield text("logic.condition_on_shape", condition=condition.text, shape=shape)
        else:
            yield text("logic.condition", condition=condition.text)


def _title(cause: str) -> Template:
    return Template(rule_book()[cause].title, {})
