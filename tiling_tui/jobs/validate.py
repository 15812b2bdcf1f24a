"""Makes a complete input.json, which is read back and solved before it is called validated."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tiling_tui.chips.table import Chip, all_chips, find_chip
from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding, Fix, Patch, Report, by_severity
from tiling_tui.core.patches import apply_patch, rebased
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.inputs.problem import Given, Reading, read_problem
from tiling_tui.jobs.solve import Solved, solve
from tiling_tui.operators.problems import Problem
from tiling_tui.operators.registry import fields_of, problem_class, with_defaults

_MAX_FIX_ROUNDS = 40
# A smaller figure may be meant, so it changes only as part of a repair.
_FIXED_ONLY_IF_NEEDED = ("hardware-below-chip",)


def validate(
    given: Given, *, chip: Chip | None = None, fix: bool = False, control: Control | None = None
) -> Report[str]:
    """With `fix`, safe fixes are applied first. `fields["input"]` is the document, and `detail` is its text."""
    fixer = _SafeFixer(given, chip)
    if fix:
        fixer.mend_the_reading()
    solved = solve(fixer.given, chip=chip, control=control)
    if fix and solved.status != "ok" and fixer.mend_the_solve(solved):
        solved = solve(fixer.given, chip=chip, control=control)
    return fixer.account_for(validated(solved, control) if solved.status == "ok" else _without_export(solved))


def complete_document(reading: Reading, *, with_soc: bool) -> dict[str, Any]:
    """Every original field of the type, and those of ours that say something more."""
    problem = reading.problem
    assert problem
    values = with_defaults(reading.canonical, problem.type) | problem.hardware._asdict()
    values["soc"] = _listed_name(problem.chip)
    kept = {field.name for field in fields_of(problem.type) if field.original} | _own_fields(reading, problem)
    return {
        name: list(values[name]) if isinstance(values[name], tuple) else values[name]
        for name in (field.name for field in fields_of(problem.type))
        if name in kept or (name == "soc" and with_soc and values["soc"])
    }


def _listed_name(chip: Chip) -> str | None:
    """A chip known only from its own file borrows a name from its family, since every figure is written out anyway."""
    listed = find_chip(chip.soc) or next((other for other in all_chips() if other.family == chip.family), None)
    return listed.soc if listed else None


def _own_fields(reading: Reading, problem: Problem) -> set[str]:
    given = reading.canonical
    stating = [field.name for field in problem.own_fields if field.group in ("shape", "types")]
    always = set(() if problem.original_results else stating)
    implied = {**with_defaults({}, problem.type), **problem.implied(given), **problem.presumed()}
    unused = {"soc", *problem.idle_fields(given)}
    telling = {name for name, value in given.items() if value not in ([], {}) and value != implied.get(name)}
    return always | (telling - unused)


def validated(solved: Report[Solved], control: Control | None = None) -> Report[str]:
    """For a problem that was solved already."""
    reading: Reading = solved.sure_detail.reading
    # A2 and A3 chips differ in their clocks too, which no original field gives. Where that moves the answer, soc stays.
    for with_soc in (False, True) if reading.chip.traits.original_fields_suffice else (True,):
        document = complete_document(reading, with_soc=with_soc)
        content = json.dumps(document, ensure_ascii=False, indent=2, default=str) + "\n"
        again = solve(Source("input.json", content), control=control)
        if _is_same_answer(solved, again):
            break
    if again.status != "ok":
        return _without_export(again)
    fields = {name: solved.fields[name] for name in ("id", "soc") if name in solved.fields} | {"input": document}
    return Report("ok", by_severity([*solved.findings, *_own_field_notes(document)]), fields, detail=content)


def _without_export(failed: Report[Solved]) -> Report[str]:
    return Report(failed.status, failed.findings, failed.fields, failed.repair)


def _is_same_answer(solved: Report[Solved], again: Report[Solved]) -> bool:
    if again.status != "ok":
        return False
    first, second = solved.sure_detail, again.sure_detail
    if first.reading.chip.traits.architecture != second.reading.chip.traits.architecture:
        return False
    ran_out_of_time = any(found.cause == "solver-timeout" for found in (*solved.findings, *again.findings))
    return ran_out_of_time or bool(first.best and second.best and first.best.tiling == second.best.tiling)


def _own_field_notes(document: Mapping[str, Any]) -> list[Finding]:
    own = [field.name for field in fields_of(document["type"]) if field.name in document and not field.original]
    variant = None if problem_class(document["type"]).original_results else "type"
    return [finding("own-fields-kept", {"fields": own, "type": document["type"]}, variant=variant)] if own else []


class _SafeFixer:
    """Applies safe fixes, and remembers them."""

    def __init__(self, given: Given, chip: Chip | None) -> None:
        self.given = given
        self._chip = chip
        self._written: Mapping[str, Any] = {}
        self._document: Mapping[str, Any] = {}
        self._notes: list[Finding] = []

    def mend_the_reading(self) -> None:
        """One at a time, since each patch was made for the document as it then stood."""
        reading = first = read_problem(self.given, chip=self._chip)
        self._written = self._document = reading.document
        for _ in range(_MAX_FIX_ROUNDS):
            # Reading on drops the first of two equal names, so a doubt between their values must stop us here.
            if any(found.cause == "field-repeated" and not _first_is_safe(found) for found in reading.findings):
                return
            wanted = (found for found in reading.findings if found.cause not in _FIXED_ONLY_IF_NEEDED)
            if not (found := next(filter(_first_is_safe, wanted), None)):
                return
            self._apply(_as_first_seen(found, first.findings), found.fixes[0])
            reading = read_problem(self.given, chip=self._chip)

    def mend_the_solve(self, failed: Report[Solved]) -> bool:
        if failed.status == "error":
            return False
        for found in failed.findings:
            for fix in found.fixes:
                if _is_safe(fix):
                    self._apply(found, fix)
                    return True
        return False

    def account_for(self, report: Report[str]) -> Report[str]:
        """Adds a note for each fix, and makes the remaining patches apply to the document as it was written."""
        if not self._notes:
            return report
        findings = [replace(found, fixes=tuple(map(self._rebased_fix, found.fixes))) for found in report.findings]
        return replace(
            report,
            findings=by_severity([*self._notes, *findings]),
            fields={**report.fields, "applied": self._rebased({})},
            repair=report.repair and report.repair._replace(patch=self._rebased(report.repair.patch)),
        )

    def _apply(self, found: Finding, fix: Fix) -> None:
        self.given = self._document = apply_patch(self._document, fix.patch or {})
        facts = {"title": fix.title, "mended": found.cause, "patch": fix.patch}
        self._notes.append(finding("fix-applied", facts, evidence=found.evidence))

    def _rebased_fix(self, fix: Fix) -> Fix:
        return fix if fix.patch is None else fix._replace(patch=self._rebased(fix.patch))

    def _rebased(self, patch: Patch) -> Patch:
        return rebased(patch, self._document, self._written)


def _is_safe(fix: Fix) -> bool:
    return fix.applicability == "safe" and fix.verified and fix.patch is not None


def _first_is_safe(found: Finding) -> bool:
    return bool(found.fixes) and _is_safe(found.fixes[0])


def _as_first_seen(found: Finding, first: Sequence[Finding]) -> Finding:
    """Only the first reading has the file's line numbers."""
    same = (old for old in first if (old.cause, old.facts.get("field")) == (found.cause, found.facts.get("field")))
    return next(same, found)
