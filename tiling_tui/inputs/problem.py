"""From a file, a paste or a mapping to a Problem, with every fault of the input reported at once."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tiling_tui.chips.table import Chip, default_chip
from tiling_tui.core.findings import Evidence, Finding, Fix, Patch, Repair, by_severity, riskiest
from tiling_tui.core.patches import apply_patch, patch_between
from tiling_tui.core.rulebook import finding, rule_book
from tiling_tui.core.source import Source
from tiling_tui.inputs.building import build_problem
from tiling_tui.inputs.checker import Checker, disagreements
from tiling_tui.inputs.combinations import combination_faults
from tiling_tui.inputs.faults import InputFault
from tiling_tui.inputs.hardware import chip_of_figures, chip_of_name, given_figures, hardware_faults
from tiling_tui.inputs.lenient_json import FieldPath, Parsed, Repeat, parse_document
from tiling_tui.inputs.values import shown
from tiling_tui.operators.problems import Problem

Given = Source | Mapping[str, Any]

# Verifying a fix reads the whole document again, so a document full of faults gets fixes for its first ones only.
MAX_FAULTS_WITH_FIXES = 30
MAX_FAULTS_WITH_FIXES_WHEN_LONG = 2
LONG_TEXT = 20_000
MAX_FINDINGS = 100
MAX_REPAIR_ROUNDS = 8
_MAX_EVIDENCE = 6
_SWITCHES_IN_A_TILING = {"has_bias": "is_bias", "mx": "mx_type_para"}
# A team's rule may reword these, but no problem can be built from such a document.
_ALWAYS_ERRORS = ("field-missing", "field-misspelt", "value-invalid", "value-out-of-range")


class Reading(NamedTuple):
    source: Source | None
    parsed: Parsed
    canonical: Mapping[str, Any]
    """Only what was given, under canonical names and with canonical values."""
    places: Mapping[FieldPath, FieldPath]
    chip: Chip
    problem: Problem | None = None
    findings: tuple[Finding, ...] = ()
    repair: Repair | None = None
    """Seen to make the document readable. Whether it then solves is for the caller to find out."""

    @property
    def document(self) -> dict[str, Any]:
        """As the user wrote it. Patches apply to this."""
        return self.parsed.document or {}

    def evidence(self, *path: str | int) -> tuple[Evidence, ...]:
        """The line of a field, by its canonical path. Empty when the user did not give it."""
        return self.evidence_at([self.places[path]]) if path in self.places else ()

    def evidence_at(self, places: Sequence[FieldPath]) -> tuple[Evidence, ...]:
        if self.source is None:
            return tuple(quote for place in places if (quote := _quoted(self.document, place)))
        lines = {repeat.line for repeat in self.parsed.repeats if repeat.path in places}
        for place in places:
            # An item has no line of its own where one value stands for a list.
            lines.update(filter(None, [self.parsed.lines.get(place) or self.parsed.lines.get(place[:1])]))
        return tuple(self.source.evidence(line) for line in sorted(lines)[:_MAX_EVIDENCE])

    def user_patch(self, patch: Mapping[str, Any]) -> Patch:
        """A patch with canonical names, in the user's own spelling of them."""
        return self._respelt(patch, ())

    def _respelt(self, patch: Mapping[str, Any], path: FieldPath) -> Patch:
        respelt = {}
        for name, value in patch.items():
            key = str(self.places.get((*path, name), (name,))[-1])
            respelt[key] = self._respelt(value, (*path, name)) if isinstance(value, Mapping) else value
        return respelt


class _Pass(NamedTuple):
    """One pass over a document."""

    document: Mapping[str, Any]
    checker: Checker
    chip: Chip
    faults: list[InputFault]
    """Errors first."""

    @property
    def errors(self) -> list[InputFault]:
        return [fault for fault in self.faults if _is_error(fault)]


def read_problem(given: Given, *, chip: Chip | None = None, with_fixes: bool = True) -> Reading:
    """`chip` overrides the document's `soc`. Trial runs, whose findings nobody sees, can do without fixes."""
    source = given if isinstance(given, Source) else None
    parsed = parse_document(given) if isinstance(given, Source) else Parsed(dict(given))
    if parsed.document is None:
        return Reading(source, parsed, {}, {}, chip or default_chip(), findings=parsed.findings)
    seen = _read(parsed.document, chip, parsed.repeats)
    reading = Reading(source, parsed, seen.checker.canonical, seen.checker.places, seen.chip)
    is_long = source is not None and len(source.text) > LONG_TEXT
    fixable = MAX_FAULTS_WITH_FIXES_WHEN_LONG if is_long else MAX_FAULTS_WITH_FIXES
    findings = tuple(
        _finding(fault, reading, _verified_fixes(fault, seen, chip) if with_fixes and position < fixable else ())
        for position, fault in enumerate(seen.faults[:MAX_FINDINGS])
    )
    findings = by_severity((*findings, *parsed.findings))
    if seen.errors:
        return reading._replace(findings=findings, repair=_repair(seen, chip) if with_fixes else None)
    return reading._replace(
        findings=findings, problem=build_problem(reading.canonical, seen.chip, seen.checker.tiling_problem)
    )


def _read(document: Mapping[str, Any], chosen: Chip | None, repeats: Sequence[Repeat] = ()) -> _Pass:
    checker = Checker(document, repeats)
    canonical, faults = checker.canonical, checker.faults
    for field in checker.fields:
        if checker.tiling_problem.get(_SWITCHES_IN_A_TILING.get(field.name, "")):
            canonical.setdefault(field.name, True)
    faults.extend(disagreements(checker.tiling_problem, canonical, checker.places))
    named = chosen or chip_of_name(checker)
    chip = named or chip_of_figures(given_figures(canonical))
    if checker.type and (chosen or checker.is_settled("soc")):
        faults.extend(combination_faults(checker, checker.type, chip))
        faults.extend(hardware_faults(checker, chip, is_named=named is not None))
    if chosen and canonical.get("soc", chosen.soc) != chosen.soc:
        facts = {"field": "soc", "chip": chosen.soc, "value": canonical["soc"]}
        faults.append(InputFault("chip-assumed", facts, "overridden", [checker.member("soc").place]))
    if any(map(_is_error, faults)):
        faults = [fault for fault in faults if fault.cause != "chip-assumed"]
    return _Pass(document, checker, chip, sorted(faults, key=lambda fault: not _is_error(fault)))


def _is_error(fault: InputFault) -> bool:
    return rule_book()[fault.cause].severity == "error" or fault.cause in _ALWAYS_ERRORS


def _finding(fault: InputFault, reading: Reading, fixes: Sequence[Fix]) -> Finding:
    return finding(
        fault.cause,
        fault.facts,
        variant=fault.variant,
        evidence=reading.evidence_at(fault.places),
        severity="error" if _is_error(fault) else None,
        functions={"correct_input": lambda _: fixes},
    )


def _verified_fixes(fault: InputFault, seen: _Pass, chip: Chip | None) -> list[Fix]:
    """A mere guess is dropped when it brings an error of its own."""
    known_errors = {error.identity for error in seen.errors}
    verified = []
    for fix in fault.fixes:
        after = _read(apply_patch(seen.document, fix.patch or {}), chip)
        is_gone = all(left.identity != fault.identity for left in after.faults)
        if is_gone and (fault.is_clear or {error.identity for error in after.errors} <= known_errors):
            verified.append(fix._replace(verified=True))
    return verified


def _repair(seen: _Pass, chip: Chip | None) -> Repair | None:
    """Mending one fault can bring another to light, so this goes in rounds."""
    document = seen.document
    repaired, applied = dict(document), []
    for _ in range(MAX_REPAIR_ROUNDS):
        if not (fixes := [fault.fixes[0] for fault in seen.errors if fault.fixes and fault.is_clear]):
            break
        for fix in fixes[:MAX_FAULTS_WITH_FIXES]:
            repaired = apply_patch(repaired, fix.patch or {})
            applied.append(fix)
        seen = _read(repaired, chip)
    if seen.errors:
        return None
    # A field given twice with one value is mended by a patch that changes nothing.
    patch = patch_between(document, repaired) or applied[0].patch or {}
    return Repair(patch, riskiest(fix.applicability for fix in applied))


def _quoted(document: Mapping[str, Any], place: FieldPath) -> Evidence | None:
    """Evidence from a document that has no text."""
    node: Any = document
    for step in place:
        if isinstance(node, Mapping) and isinstance(step, str):
            if step not in node:
                return None
            node = node[step]
        elif isinstance(node, list | tuple) and isinstance(step, int):
            node = node[step]
    name = next((step for step in reversed(place) if isinstance(step, str)), place[0])
    return Evidence("input", None, f"{shown(name)}: {shown(node)}")
