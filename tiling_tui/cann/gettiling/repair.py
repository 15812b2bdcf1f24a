"""The smallest changes to the calls that are predicted to make them pass."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from tiling_tui.cann.gettiling.calls import FREE, GET_TILING, SETTERS, Call, call_text, setter_name, value_text
from tiling_tui.cann.gettiling.flaws import Flaw
from tiling_tui.cann.gettiling.moves import CallEdit, Move, apply_edits, moves_against
from tiling_tui.cann.gettiling.result_flaws import AT_RISK
from tiling_tui.cann.gettiling.tiling_object import MEMORIES, TilingObject
from tiling_tui.cann.gettiling.verdict import Assessment, Verdict, assess, severity_of, verdict_of
from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import Applicability, Finding, Fix, Patch
from tiling_tui.core.text import Text, text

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
    if before.is_mx != after.is_mx:
        yield text("gettiling.kernel.mx")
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


MOST_MOVES = 5
MOST_FIXES = 3
MOST_MENDED_WARNINGS = 8
_DRAFTS_KEPT = 4
_EXTRA_EDITS = 2
"""How many more edits than the fewest are worth a repair that is certain, or that keeps the block."""


class CallRepair(NamedTuple):
    edits: tuple[CallEdit, ...]
    calls: tuple[Call, ...]
    certain: bool
    kernel_change: Text | None

    @property
    def applicability(self) -> Applicability:
        return "confirm" if self.kernel_change else "safe"


class Review(NamedTuple):
    verdict: Verdict
    repair: CallRepair | None
    """None when there is no error, or when only the user can supply what is missing."""
    repairs: tuple[tuple[CallRepair, ...], ...]
    """For each finding."""

    def repairs_of(self, finding: Finding) -> tuple[CallRepair, ...]:
        """They line up with the finding's computed fixes."""
        return next((own for made, own in zip(self.verdict.findings, self.repairs, strict=True) if made is finding), ())


def review(
    chip: Chip,
    api: str,
    calls: Sequence[Call],
    *,
    written: Mapping[str, int] | None = None,
    patch_of: Callable[[CallRepair], Patch | None] = lambda repair: None,
    language: str = "cpp",
    may_use_new_object: bool = False,
    accepts: Callable[[Sequence[CallEdit]], bool] = lambda edits: True,
) -> Review:
    """The verdict with its fixes. Each repair of an error mends every error. Warnings wait until there is none.

    With `may_use_new_object`, a repair may remove the earlier GetTiling calls, which stands for a new object.
    `accepts` has the last word on a repair that passes.
    """
    start = assess(chip, api, calls, written)
    search = _Search(start, written, may_use_new_object, accepts)
    targets = start.errors[:1] or start.flaws[:MOST_MENDED_WARNINGS]
    found = {id(flaw): search.repairs_against(flaw) for flaw in targets}
    verdict = verdict_of(start, lambda flaw: (_fix(calls, r, patch_of(r), language) for r in found.get(id(flaw), ())))
    repairs = tuple(found.get(id(flaw), ()) for flaw in start.flaws)
    return Review(verdict, next(iter(repairs[0]), None) if start.errors else None, repairs)


class _Draft(NamedTuple):
    edits: tuple[CallEdit, ...]
    """Against the calls as given."""
    assessment: Assessment


class _Rank(NamedTuple):
    """Lower is better."""

    reach: int
    is_uncertain: bool
    is_at_risk: bool
    changed_sides: int
    edits: int


class _Search:
    """Makes one move after another, each against the first error that is left."""

    def __init__(
        self,
        start: Assessment,
        written: Mapping[str, int] | None,
        may_use_new_object: bool,
        accepts: Callable[[Sequence[CallEdit]], bool],
    ) -> None:
        self._start, self._written, self._may_use_new_object = start, written, may_use_new_object
        self._calls, self._accepts = tuple(start.tiler.calls), accepts

    def repairs_against(self, target: Flaw) -> tuple[CallRepair, ...]:
        best = list(_of_different_kinds(sorted(self._passing(target), key=self._rank)))[:MOST_FIXES]
        return tuple(map(self._repair, _of_different_kinds([self._trimmed(draft, target) for draft in best])))

    def _passing(self, target: Flaw) -> list[_Draft]:
        seen = {self._calls}
        passing: list[_Draft] = []
        front = [(_Draft((), self._start), target)]
        for _ in range(MOST_MOVES):
            drafts = [new for old, flaw in front for new in self._successors(old, flaw, seen)]
            passing += [draft for draft in drafts if self._passes(draft, target)]
            failing = [draft for draft in drafts if draft.assessment.errors]
            if passing:
                best = min(map(self._rank, passing))
                most_edits = min(len(draft.edits) for draft in passing) + _EXTRA_EDITS
                failing = [d for d in failing if self._best_case(d) < best and len(d.edits) < most_edits]
            failing.sort(key=lambda draft: (draft.assessment.errors[0].cause == target.cause, self._best_case(draft)))
            front = [(draft, draft.assessment.errors[0]) for draft in failing[:_DRAFTS_KEPT]]
        return passing

    def _successors(self, draft: _Draft, flaw: Flaw, seen: set[tuple[Call, ...]]) -> Iterator[_Draft]:
        tiler = draft.assessment.tiler
        for move in moves_against(tiler, flaw):
            if not self._may_use_new_object and any(_drops_get_tiling(tiler.calls, edit) for edit in move):
                continue
            edits = _merged(self._calls, draft.edits, move)
            if (calls := apply_edits(self._calls, edits)) not in seen:
                seen.add(calls)
                yield self._draft(edits)

    def _trimmed(self, draft: _Draft, target: Flaw) -> _Draft:
        """Without the edits that later moves made needless. One that spares the user a warning stays."""
        for edit in draft.edits if len(draft.edits) > 1 else ():
            shorter = self._draft(tuple(other for other in draft.edits if other != edit))
            is_as_clean = len(shorter.assessment.flaws) <= len(draft.assessment.flaws)
            if is_as_clean and self._passes(shorter, target) and self._rank(shorter) < self._rank(draft):
                draft = shorter
        return draft

    def _draft(self, edits: tuple[CallEdit, ...]) -> _Draft:
        tiler = self._start.tiler
        return _Draft(edits, assess(tiler.chip, tiler.api, apply_edits(self._calls, edits), self._written))

    def _passes(self, draft: _Draft, target: Flaw) -> bool:
        def alike(flaws: Sequence[Flaw]) -> int:
            return sum((flaw.cause, severity_of(flaw)) == (target.cause, severity_of(target)) for flaw in flaws)

        is_mended = not draft.assessment.errors and alike(draft.assessment.flaws) < alike(self._start.flaws)
        return is_mended and self._accepts(draft.edits)

    def _rank(self, draft: _Draft) -> _Rank:
        is_at_risk = any(flaw.cause == AT_RISK for flaw in draft.assessment.flaws)
        best_case = self._best_case(draft)
        return best_case._replace(is_uncertain=not draft.assessment.prediction.is_exact, is_at_risk=is_at_risk)

    def _best_case(self, draft: _Draft) -> _Rank:
        """Further moves can do no better."""
        before, after = self._start.tiler, draft.assessment.tiler
        return _Rank(reach(before, after), False, False, changed_sides(before, after), len(draft.edits))

    def _repair(self, draft: _Draft) -> CallRepair:
        after, certain = draft.assessment.tiler, draft.assessment.prediction.is_exact
        return CallRepair(draft.edits, tuple(after.calls), certain, kernel_change(self._start.tiler, after))


def _merged(calls: Sequence[Call], edits: Sequence[CallEdit], move: Move) -> tuple[CallEdit, ...]:
    """A move counts in the calls as edited so far. Every added call stands last, just before GetTiling."""
    replaced = {edit.index: edit.call for edit in edits if not edit.inserts}
    added = [edit.call for edit in edits if edit.inserts]
    kept = [index for index, call in enumerate(calls) if replaced.get(index, call)]
    for edit in move:
        if edit.inserts:
            added.append(edit.call)
        elif edit.index < len(kept):
            replaced[kept[edit.index]] = edit.call
        else:
            added[edit.index - len(kept)] = edit.call
    return (
        *(CallEdit(index, call) for index, call in sorted(replaced.items()) if call != calls[index]),
        *(CallEdit(len(calls), call, inserts=True) for call in added if call),
    )


def _of_different_kinds(repairs: Sequence[_Draft]) -> Iterator[_Draft]:
    """Leaves out a repair that touches all the calls that a better one touches."""
    offered: list[set[object]] = []
    for repair in repairs:
        touched: set[object] = {edit.call.name if edit.inserts and edit.call else edit.index for edit in repair.edits}
        if not any(better <= touched for better in offered):
            offered.append(touched)
            yield repair


def _drops_get_tiling(calls: Sequence[Call], edit: CallEdit) -> bool:
    return edit.call is None and calls[edit.index].name == GET_TILING.name


def _fix(calls: Sequence[Call], repair: CallRepair, patch: Patch | None, language: str) -> Fix:
    steps = [_edit_text(calls, edit, language) for edit in repair.edits]
    distinct = [step for place, step in enumerate(steps) if step not in steps[:place]]
    edits = reduce(lambda first, second: text("gettiling.edit.both", first=first, second=second), distinct)
    described = [
        {"index": edit.index, "action": edit.action, "call": edit.call and [edit.call.name, *edit.call.args]}
        for edit in repair.edits
    ]
    return Fix(
        text("gettiling.fix.certain" if repair.certain else "gettiling.fix.likely", edits=edits),
        patch,
        repair.applicability,
        verified=True,
        kernel_change=repair.kernel_change,
        outcome={"get_tiling": 0, "certain": repair.certain, "edits": described},
    )


def _edit_text(calls: Sequence[Call], edit: CallEdit, language: str) -> Text:
    if _drops_get_tiling(calls, edit):
        return text("gettiling.edit.new_object")
    if edit.inserts or edit.call is None:
        return text(f"gettiling.edit.{edit.action}", call=call_text(edit.call or calls[edit.index], language))
    old, new = calls[edit.index], edit.call
    if not any(isinstance(value, str) for value in old.args):
        return text("gettiling.edit.replace", old=call_text(old, language), new=call_text(new, language))
    # Calls that take enums are too long to show twice.
    changes = [
        text(
            "gettiling.edit.argument",
            old=value_text(parameter, was, language),
            new=value_text(parameter, now, language),
        )
        for parameter, was, now in zip(SETTERS[old.name].parameters, old.args, new.args, strict=True)
        if was != now
    ]
    return text("gettiling.edit.arguments", setter=setter_name(old.name, language), changes=changes)
