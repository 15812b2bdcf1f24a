"""The model's findings about one GetTiling, with the lines to blame and the corrected lines."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

from tiling_tui.cann.gettiling.calls import SETTERS, Call
from tiling_tui.cann.gettiling.moves import CallEdit, apply_edits
from tiling_tui.cann.gettiling.repair import CallRepair, review
from tiling_tui.cann.gettiling.verdict import assess
from tiling_tui.cann.hostcode.case import CodeCase
from tiling_tui.cann.hostcode.judging import SHAPE_SETTERS, Judged
from tiling_tui.cann.hostcode.rewriting import CannotRewrite, Rewrite, changed_calls, changed_lines, core_query
from tiling_tui.cann.hostcode.steps import bindings, step_setter
from tiling_tui.cann.hostcode.trace import TilerStep
from tiling_tui.cann.hostcode.writes import written_values
from tiling_tui.core.findings import Finding, Fix, Patch, Repair
from tiling_tui.core.rulebook import finding
from tiling_tui.core.text import text

MAX_CALLERS_SHOWN = 2
TRIAL_SIZES = (16, 128, 1024, 8192)


def call_findings(case: CodeCase, position: int) -> tuple[list[Finding], Repair | None]:
    """For the attempt at this position, which is decided."""
    judged = case.decision.judged[position]
    patch_of = partial(_patch, judged)
    reviewed = review(
        judged.chip,
        judged.attempt.api,
        judged.calls,
        written=written_values(judged.attempt),
        patch_of=patch_of,
        language=case.trace.language,
        accepts=partial(_is_general, case, position),
    )
    findings = []
    # Only the cause itself is the same for any shape. The rest was judged on stand-ins.
    for found in reviewed.verdict.findings[: 1 if judged.has_stand_ins else None]:
        pairs = zip_longest(found.fixes, reviewed.repairs_of(found))
        fixes = (_in_code(case, position, found, fix, repair) if repair else fix for fix, repair in pairs)
        findings.append(replace(_if_tested(with_blame(found, judged), judged), fixes=tuple(fixes)))
    whole = None if judged.has_stand_ins else reviewed.repair
    return findings, Repair(patch_of(whole), whole.applicability) if whole else None


def _is_general(case: CodeCase, position: int, edits: Sequence[CallEdit]) -> bool:
    """A fix puts no number where the code works out its cores, nor, over a range, its shape. It suits every point."""
    judged = case.decision.judged[position]
    counts = (o for step in judged.steps if step_setter(step).name == "set_dim" for o in step.operands)
    names = {edit.call.name for edit in edits if edit.call}
    if names & {"set_dim", "set_single_shape"} and any(not (o.place and o.place.text.isdigit()) for o in counts):
        return False
    if case.points and names & SHAPE_SETTERS:
        return False
    others = (other.decision.judged[position] for other in case.at_points if len(other.trace.attempts) > position)
    return all(_passes_with(edits, judged.calls, other) for other in others)


def _passes_with(edits: Sequence[CallEdit], edited: Sequence[Call], other: Judged) -> bool:
    """Where the other's calls are not of the same kinds, only reading the corrected code can tell."""
    if [(c.name, len(c.args)) for c in edited] != [(c.name, len(c.args)) for c in other.calls]:
        return True

    def for_other(edit: CallEdit) -> CallEdit:
        if edit.inserts or not edit.call or len(edit.call.args) != len(edited[edit.index].args):
            return edit
        triples = zip(edited[edit.index].args, edit.call.args, other.calls[edit.index].args, strict=True)
        return edit._replace(call=edit.call._replace(args=tuple(own if a == b else b for a, b, own in triples)))

    calls = apply_edits(other.calls, map(for_other, edits))
    return not assess(other.chip, other.attempt.api, calls, written_values(other.attempt)).errors


def with_blame(found: Finding, judged: Judged) -> Finding:
    """After the lines to blame come the calls that led to the first, where its arguments may come from."""
    steps = [judged.steps[index] for index in found.facts.get("calls", ())] or [judged.attempt.call]
    main = steps[0]
    in_macro = [main.place.in_macro] if main.place.from_macro and main.place.in_macro else []
    places = [main.place, *in_macro, *(step.place for step in steps), *main.callers[:MAX_CALLERS_SHOWN]]
    return replace(found, evidence=tuple(dict.fromkeys(place.evidence() for place in places)))


def _if_tested(found: Finding, judged: Judged) -> Finding:
    """The model takes a setter's -1 to be ignored, but the code may give up on it."""
    if found.cause != "setter-failed-ignored" or not judged.steps[found.facts["calls"][0]].is_tested:
        return found
    return replace(found, severity="error", message=text("check.tested", reason=found.message))


def _in_code(case: CodeCase, position: int, found: Finding, fix: Fix, repair: CallRepair) -> Fix:
    def is_mended(after: CodeCase) -> bool:
        judged = after.decision.judged[position]
        remaining = judged.verdict.findings if judged.verdict else [found]
        return not judged.gaps and all(other.cause != found.cause for other in remaining)

    judged = case.decision.judged[position]
    if len(repair.edits) == 1 and (query := core_query(judged, repair.edits[0])):
        fix = fix._replace(title=text("gettiling.fix.ask_platform", query=query))
    return with_lines(case, fix, changed_calls(judged, repair.edits, case.trace.language), is_mended)


def with_lines(case: CodeCase, fix: Fix, changes: Iterable[Rewrite], is_mended: Callable[[CodeCase], bool]) -> Fix:
    """The fix with its corrected lines, if reading the corrected code shows the finding gone."""
    try:
        lines = changed_lines(changes)
    except CannotRewrite:
        lines = []
    after = case.with_lines(lines) if lines else None
    if after is None or _harms_another(case, after) or not is_mended(after) or not _holds_everywhere(after):
        return fix._replace(patch=None, applicability="manual", verified=False, outcome=None)
    outcome = {"get_tiling": after.decision.code, "certain": after.decision.is_certain, "lines": lines}
    return fix._replace(verified=True, outcome=outcome)


def _holds_everywhere(after: CodeCase) -> bool:
    left = {found.cause for found in after.errors}
    return all(found.cause in left for other in after.at_points for found in other.errors)


def _harms_another(before: CodeCase, after: CodeCase) -> bool:
    """A line in a helper, a loop or a macro may serve several GetTiling calls."""
    old, new = before.decision.judged, after.decision.judged
    return len(old) != len(new) or any(now.fails and not was.fails for was, now in zip(old, new, strict=True))


def _patch(judged: Judged, repair: CallRepair) -> Patch:
    listed = dict(zip(map(id, judged.calls), listed_calls(judged), strict=True))
    return {"calls": [listed.get(id(c), [c.name, *c.args]) for c in apply_edits(judged.calls, repair.edits)]}


def listed_calls(judged: Judged) -> list[list[Any]]:
    """As in a document of calls, with the code's own text for an argument that is not known."""
    return [_listed(step, call) for step, call in zip(judged.steps, judged.calls, strict=True)]


def _listed(step: TilerStep, call: Call) -> list[Any]:
    texts = {p: (o.place or o.origins[0].place).excerpt for o, p in bindings(step) if o.origins}
    parameters = SETTERS[call.name].parameters_for(len(call.args))
    return [call.name, *(texts.get(parameter, value) for parameter, value in zip(parameters, call.args, strict=True))]


def trial_findings(case: CodeCase) -> Iterator[Finding]:
    """Where only sizes are unknown, says which of a few would fail."""
    names = [origin.name for origin in case.decision.needs]
    if not names or case.decision.gaps or not set(names) <= _shape_names(case.decision.judged):
        return
    trials = {size: case.with_settings(dict.fromkeys(names, size)) for size in TRIAL_SIZES}
    failed = {size: trial.decision.main for size, trial in trials.items() if trial and trial.decision.main.fails}
    for size, judged in list(failed.items())[-1:]:
        cause = with_blame(judged.findings[0], judged)
        facts = {"unknown": names, "tried": TRIAL_SIZES, "failed": list(failed), "size": size, "reason": cause.message}
        yield finding("fails-for-some-sizes", facts, evidence=cause.evidence)


def _shape_names(all_judged: Sequence[Judged]) -> set[str]:
    steps = (step for judged in all_judged for step in judged.steps if step_setter(step).name in SHAPE_SETTERS)
    return {origin.name for step in steps for operand in step.operands for origin in operand.origins}
