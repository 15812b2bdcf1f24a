"""A range in which some sizes have no tiling: which they are, why, and the repairs that mend the whole range."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, pairwise
from math import gcd

from tiling_tui.core.findings import Finding, Fix, Repair
from tiling_tui.core.rulebook import finding
from tiling_tui.core.text import text
from tiling_tui.operators.problems import Problem
from tiling_tui.solver.demands import user_demands
from tiling_tui.solver.ranges.buckets import BucketSearch, NoTiling, sample_of
from tiling_tui.solver.ranges.schemes import OutOfTime
from tiling_tui.solver.repair.edits import DocumentEdit
from tiling_tui.solver.repair.options import Resort
from tiling_tui.solver.repair.repairs import try_edits
from tiling_tui.solver.repair.trials import Outcome, ProblemCase
from tiling_tui.solver.searching import Budget
from tiling_tui.solver.smt.mus import has_tiling
from tiling_tui.solver.smt.z3_solver import Z3GaveUp
from tiling_tui.solver.unsat import dropped, explain_unsat
from tiling_tui.terms.arithmetic import round_up

MOST_TRIED_IN_TURN = 256
TRIED_AFTER_THE_FIRST = 40
"""Enough to show a pattern such as every size that is no multiple of 16."""
MOST_RUNS_NAMED = 6
MOST_FIXES = 3


def explain_range(case: ProblemCase, size: int, budget: Budget) -> tuple[tuple[Finding, ...], Repair | None]:
    """`size` is known to have no tiling."""
    assert case.problem.sizes
    field, sizes = case.problem.sizes
    budget.begin("proving", 0.2)
    verdicts = _verdicts(case.problem, size, budget)
    size = min(size for size, is_fine in verdicts.items() if not is_fine)
    budget.begin("explaining", 0.6)
    explanation = explain_unsat(case._replace(problem=case.problem.at(size), size=size), Budget.within(budget))
    budget.begin("repairing")
    fixes = list(_range_fixes(case, verdicts, [r.edits for r in explanation.remedies], budget))

    runs = [list(run) for is_fine, run in groupby(sorted(verdicts), verdicts.get) if not is_fine]
    named = [f"{run[0]}..{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    facts = {
        "field": field,
        "sizes": ", ".join(named[:MOST_RUNS_NAMED] + ["..."] * (len(named) > MOST_RUNS_NAMED)),
        "without_tiling": [[run[0], run[-1]] for run in runs],
        "failed": sum(map(len, runs)),
        "tried": len(verdicts),
        "size_count": len(sizes),
        "smallest": size,
    }
    variant = None if len(verdicts) == len(sizes) else "sampled"
    if variant and (multiple := _multiple(verdicts)):
        facts["multiple"], variant = multiple, "multiples"
    main = finding(
        "sizes-without-tiling",
        facts,
        variant=variant,
        evidence=case.reading.evidence(field),
        functions={"nearest_repairs": lambda _: fixes},
    )
    # The fixes for one size may not hold at the others.
    reasons = [
        replace(found, message=text("logic.range.at", field=field, size=size, reason=found.message), fixes=())
        if found.severity == "error"
        else found
        for found in explanation.findings
    ]
    return (main, *reasons), next((Repair(fix.patch, fix.applicability) for fix in fixes if fix.patch), None)


def _verdicts(problem: Problem, failing: int, budget: Budget) -> dict[int, bool]:
    """Whether each size that was tried has a tiling. Where neighbours differ, the edge between them is found."""
    assert problem.sizes
    sizes, verdicts = problem.sizes.values, {failing: False}

    def verdict(size: int) -> bool:
        if size not in verdicts:
            verdicts[size] = has_tiling(problem.at(size), budget)
        return verdicts[size]

    def edge(between: Sequence[int], beyond: bool) -> None:
        bisect_left(between, True, key=lambda size: verdict(size) == beyond)

    with suppress(Z3GaveUp):
        for size in sizes if len(sizes) <= MOST_TRIED_IN_TURN else sample_of(sizes):
            verdict(size)
        tried = sorted(verdicts)
        edges = [(a, b) for a, b in pairwise(tried) if verdicts[a] != verdicts[b]]
        for low, high in edges[:2]:
            edge(sizes[bisect_left(sizes, low) : bisect_left(sizes, high)], verdicts[high])
        start = bisect_left(sizes, min(size for size in verdicts if not verdicts[size]))
        for size in sizes[start : start + TRIED_AFTER_THE_FIRST]:
            verdict(size)
    return verdicts


def _multiple(verdicts: dict[int, bool]) -> int | None:
    """The number that divides just those sizes that have a tiling."""
    step = gcd(*(size for size, is_fine in verdicts.items() if is_fine))
    return step if step > 1 and all((size % step == 0) == is_fine for size, is_fine in verdicts.items()) else None


def _range_fixes(
    case: ProblemCase, verdicts: dict[int, bool], at_one_size: Sequence[tuple[DocumentEdit, ...]], budget: Budget
) -> Iterator[Fix]:
    """What mends one size is tried on all, then the same with its pins let go, then the range cut to what works."""
    assert case.problem.sizes
    field, sizes = case.problem.sizes
    failing = sorted(size for size in verdicts if not verdicts[size])

    def outcome(problem: Problem) -> Outcome | None:
        try:
            if problem.sizes is None:
                return {} if has_tiling(problem, budget) else None
            if all(has_tiling(problem.at(size), budget) for size in failing[::-1] if size in problem.sizes.values):
                largest = BucketSearch(problem, Budget.within(budget), any_tiling=True).run()
                return {} if largest.settled_up_to is None else None
        except (NoTiling, OutOfTime, Z3GaveUp):
            pass
        return None

    nearest = [edits for edits in at_one_size if all(edit.path != (field,) for edit in edits)]
    loosened = [
        tuple(e._replace(new=None) if e.kind in ("value", "condition") else e for e in edits) for edits in nearest
    ]
    tails = [DocumentEdit("tails", ("handles_tails",), "handles_tails", False, True)] * (
        case.problem.handles_tails is False
    )
    everything = (*(dropped(case.problem, demand) for demand in user_demands(case.problem)), *tails)
    found = 0
    for edits in dict.fromkeys([*nearest, *loosened, everything]):
        if found == MOST_FIXES or (found and edits is everything):
            break
        if remedy := try_edits(case, outcome, edits, Resort.FIRST):
            found += 1
            yield remedy.fix._replace(outcome=None)
    written = case.reading.canonical[field]
    for narrower in _narrower(sizes, verdicts):
        edit = DocumentEdit("sizes", (field,), field, str(written), narrower)
        if remedy := try_edits(case, outcome, [edit], Resort.LAST):
            title = text("logic.title.sizes", name=field, new=_briefly(narrower))
            yield remedy.fix._replace(title=title, outcome=None)
            return


def _briefly(sizes: str | list[int]) -> str:
    if isinstance(sizes, str):
        return sizes
    return ", ".join(map(str, sizes if len(sizes) <= MOST_RUNS_NAMED else [*sizes[:3], "...", sizes[-1]]))


def _narrower(sizes: Sequence[int], verdicts: dict[int, bool]) -> Iterator[str | list[int]]:
    """The widest run of sizes that were seen to work, or else just those sizes."""
    runs = [list(run) for is_fine, run in groupby(sorted(verdicts), verdicts.get) if is_fine]
    if (step := _multiple(verdicts)) and isinstance(sizes, range):
        if len(multiples := range(round_up(sizes[0], step), sizes[-1] + 1, step)) <= MOST_TRIED_IN_TURN:
            yield list(multiples)
    elif isinstance(sizes, range) and (widest := max(runs, key=len, default=[]))[1:]:
        yield f"{widest[0]}..{widest[-1]}"
    if runs and len(verdicts) == len(sizes):
        yield [size for run in runs for size in run]
