"""From what a log shows of one GetTiling to its cause."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tiling_tui.cann.gettiling.argument_checks import argument_failures
from tiling_tui.cann.gettiling.block_search import N_BUFFER_L0C
from tiling_tui.cann.gettiling.calls import GET_TILING, MULTI_CORE_API, SINGLE_CORE_API, Call, make_call
from tiling_tui.cann.gettiling.flaws import OVER_CORE_SHARE, REUSED, Flaw
from tiling_tui.cann.gettiling.log_reader import FAILED, NO_BLOCK_LINE, REASONS, USED_SIZE_LINE, LoggedAttempt
from tiling_tui.cann.gettiling.prediction import predict
from tiling_tui.cann.gettiling.repair import review
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, UNSET, Mnk, TilingObject
from tiling_tui.chips.table import Chip, chips_with, default_chip
from tiling_tui.core.findings import Evidence, Finding, Fix
from tiling_tui.core.rulebook import finding, rule_book
from tiling_tui.core.text import Template, text

_BUFFER_OF_CAUSE = {
    "fix-split-exceeds-l0a": "L0A", "fix-split-exceeds-l0b": "L0B", "fix-split-exceeds-l0c": "L0C",
    "used-l1-exceeds": "L1", "used-ub-exceeds": "UB", "batch-exceeds-l1": "L1",
    "nbuffer33-l0a": "L0A", "nbuffer33-l0b": "L0B", "nbuffer33-l0c": "L0C", "nbuffer33-l1": "L1",
}  # fmt: skip


def diagnosis(failures: Sequence[LoggedAttempt], reported: Evidence | None, chip: Chip | None) -> list[Finding]:
    """Each cause once, and then get-tiling-failed."""
    if not failures:
        return [finding(FAILED, variant="bare", evidence=[reported] if reported else [])]
    causes: dict[str, Finding] = {}
    for attempt in failures:
        if cause := _cause(attempt, _chip_of(attempt, chip)):
            causes.setdefault(cause.cause, cause)
    first = failures[0]
    lines = [line for line in (first.reason and first.reason[1], first.closing, reported) if line]
    if causes:
        summary = finding(FAILED, evidence=lines)
    elif first.reason:
        facts = {"line": first.reason[0], "candidates": _candidates(first, _chip_of(first, chip))}
        summary = finding(
            FAILED, facts, variant="undecided" if not _is_echoed(first) else "unexplained", evidence=lines
        )
    else:
        summary = finding(FAILED, variant="no-reason", evidence=lines)
    refusals = [finding("setter-failed-ignored", variant="logged", evidence=[first.refusal])] if first.refusal else []
    return [*causes.values(), summary, *refusals]


def _cause(attempt: LoggedAttempt, chip: Chip) -> Finding | None:
    candidates = _candidates(attempt, chip)
    for tiler in _likely_objects(attempt, chip):
        failure = predict(tiler).failure
        if failure and (
            failure.cause in candidates or (not attempt.reason and failure.code == -1 and any(argument_failures(tiler)))
        ):
            return _with_arithmetic(attempt, tiler, failure, is_named=len(candidates) == 1)
    if attempt.reason is None:
        return None
    if len(candidates) == 1 or attempt.reason[0] == USED_SIZE_LINE:
        return _as_logged(attempt, candidates[0], attempt.reason, is_sure=len(candidates) == 1)
    if attempt.reason[0] != NO_BLOCK_LINE:
        return None
    # SetDim is never logged, so the share can only be blamed for want of anything else.
    if attempt.is_multi_core and _is_echoed(attempt) and _tiler(attempt, chip, ()).fixed[:2] != UNSET[:2]:
        return _as_logged(attempt, OVER_CORE_SHARE, attempt.reason, is_sure=False)
    was_used = any(call.name == GET_TILING.name for call in attempt.calls)
    return _as_logged(attempt, REUSED, attempt.reason, is_sure=False) if was_used else None


def _candidates(attempt: LoggedAttempt, chip: Chip) -> list[str]:
    """The causes that print this line, less those that the chip or the class rules out."""
    impossible: set[str] = set()
    if not (attempt.sizes and chip.hardware.L0C_SIZE > N_BUFFER_L0C and not chip.traits.gettiling_sees_bias_table):
        impossible |= {"no-block-bias-base-n-over-1024", "no-block-nbuffer33-half-l0c"}
    if attempt.sizes and chip.has_split_cores:
        impossible.add("used-ub-exceeds")
    if attempt.sizes and not chip.traits.gettiling_sees_bias_table:
        impossible |= {"bias-base-n-over-256", "no-block-bt-too-small"}
    if attempt.closing and "matmul_tiling.cpp" in attempt.closing.text:
        impossible |= {OVER_CORE_SHARE, "no-block-single-shape-partial"}
    return [cause for cause in REASONS[attempt.reason[0]] if cause not in impossible] if attempt.reason else []


def _is_echoed(attempt: LoggedAttempt) -> bool:
    return not attempt.has_gaps and any(call.name != GET_TILING.name for call in attempt.calls)


def _likely_objects(attempt: LoggedAttempt, chip: Chip) -> Iterator[TilingObject]:
    """The echoed calls on one core, since what fails there needs no guess, and then with each likely SetDim."""
    if not _is_echoed(attempt):
        return
    yield _tiler(attempt, chip, ())
    for cores in (chip.hardware.aic_core_num, chip.hardware.aiv_core_num) if attempt.is_multi_core else ():
        yield _tiler(attempt, chip, (make_call("set_dim", [cores]),))


def _tiler(attempt: LoggedAttempt, chip: Chip, unlogged: tuple[Call, ...]) -> TilingObject:
    tiler = TilingObject(chip, MULTI_CORE_API if attempt.is_multi_core else SINGLE_CORE_API)
    for call in (*attempt.calls, *unlogged):
        if call.name != GET_TILING.name:
            tiler.apply(call)
        else:
            is_whole = all(side > 0 for side in call.args) and call.args[0] % FRACTAL == call.args[1] % FRACTAL == 0
            tiler.keep_block(call, Mnk(*call.args) if is_whole else None)
    return tiler


def _chip_of(attempt: LoggedAttempt, given: Chip | None) -> Chip:
    """The sizes in the log give the family but not the number of cores."""
    sizes = {name: size for name, size in attempt.sizes.items() if name != "BT_SIZE"}
    fitting = [chip.soc for chip in chips_with(sizes)]
    choices = (*([given] if given else []), default_chip(), *sorted(chips_with(sizes), key=_is_unusual))
    return next((chip for chip in choices if chip.soc in fitting), choices[0])


def _is_unusual(chip: Chip) -> bool:
    return chip.soc not in chip.traits.usual_members


def _with_arithmetic(attempt: LoggedAttempt, tiler: TilingObject, failure: Flaw, *, is_named: bool) -> Finding:
    alone = _tiler(attempt, tiler.chip, ())
    on_one_core = predict(alone)
    holds_for_any_dim = on_one_core.failure is not None and on_one_core.failure.facts == failure.facts
    is_sure = is_named or (holds_for_any_dim and on_one_core.is_exact)
    lines = [line for index in failure.blamed[:2] if index < len(attempt.echoes) for line in attempt.echoes[index]]
    made = finding(
        failure.cause,
        {**failure.facts, "certain": is_sure},
        variant=failure.variant,
        evidence=[*lines, *attempt.reason[1:]] if attempt.reason else lines,
        functions={"edit_calls": lambda made: _repairs(tiler, made.cause)},
    )
    message = text("gettiling.log.sure" if is_sure else "gettiling.log.likely", reason=made.message)
    if not holds_for_any_dim:
        message = text("gettiling.log.assuming", reason=message, dim=tiler.dim)
    return replace(made, message=message)


def _repairs(tiler: TilingObject, cause: str) -> Iterator[Fix]:
    calls = [GET_TILING if call.name == GET_TILING.name else call for call in tiler.calls]
    verdict = review(tiler.chip, tiler.api, calls, may_use_new_object=True).verdict
    for fix in (fix for made in verdict.findings[:1] if made.cause == cause for fix in made.fixes if fix.verified):
        yield fix._replace(title=text("gettiling.log.with_dim", fix=fix.title, dim=tiler.dim)) if tiler.dim > 1 else fix


def _as_logged(attempt: LoggedAttempt, cause: str, reason: tuple[str, Evidence], *, is_sure: bool) -> Finding:
    """The cause without its arithmetic, which the log does not hold."""
    facts: dict[str, object] = {"certain": is_sure}
    if buffer := _BUFFER_OF_CAUSE.get(cause):
        facts["buffer"] = buffer
        if size := attempt.sizes.get(f"{buffer}_SIZE"):
            facts["bytes_available"] = size
    key = "gettiling.log.named" if is_sure else "gettiling.log.suggested"
    message = text(key, title=Template(rule_book()[cause].title, {}), line=reason[0])
    if "bytes_available" in facts:
        message = text("gettiling.log.with_size", reason=message, buffer=buffer, size=facts["bytes_available"])
    return replace(finding(cause, facts, evidence=[reason[1]]), message=message)
