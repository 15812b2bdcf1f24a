"""Reads a list of setter calls: `{"soc": ..., "api": ..., "calls": [["set_dim", 20], ...]}`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from tiling_tui.cann.gettiling.calls import APIS, MULTI_CORE_API, Call, CallError, make_call
from tiling_tui.cann.gettiling.moves import CallEdit, edited
from tiling_tui.chips.table import Chip, default_chip, named_chip
from tiling_tui.core.findings import Evidence, Finding, Patch
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.core.spelling import closest, plain_name
from tiling_tui.inputs.chips import unknown_chip
from tiling_tui.inputs.lenient_json import parse_document
from tiling_tui.inputs.values import ValueFault, whole_number

MOST_CALLS = 200
MOST_FAULTS = 20
_FIELDS = ("id", "soc", "api", "calls")
_RECORDED_RESULTS = ("setter_returns", "get_tiling", "cause", "tiling", "flags", "violations")
"""A record of what CANN did can be checked as it is."""


class CallsReading(NamedTuple):
    document: Mapping[str, Any]
    findings: tuple[Finding, ...]
    keys: Mapping[str, str]
    """The user's own spelling of each field."""
    chip: Chip
    api: str = MULTI_CORE_API
    calls: tuple[Call, ...] = ()

    def patch(self, edits: Sequence[CallEdit]) -> Patch:
        """The calls that are not edited stay as the user wrote them."""
        written = self.document[self.keys["calls"]]
        return {self.keys["calls"]: edited(written, edits, lambda call: [call.name, *call.args])}


Locate = Callable[..., list[Evidence]]


def read_calls(given: Source | Mapping[str, Any], chosen: Chip | None = None) -> CallsReading:
    """`chosen` overrides the document's chip."""
    if not isinstance(given, Source):
        return _read(given, lambda *path: [], chosen)
    parsed = parse_document(given)
    if parsed.document is None:
        return CallsReading({}, parsed.findings, {}, chosen or default_chip())
    return _read(
        parsed.document, lambda *path: [given.evidence(parsed.lines[path])] if path in parsed.lines else [], chosen
    )


def _read(document: Mapping[str, Any], locate: Locate, chosen: Chip | None) -> CallsReading:
    keys = {plain_name(str(key)): key for key in document if document[key] is not None}
    findings = [fault for key in document if (fault := _stray_field(str(key), locate))][:MOST_FAULTS]
    chip = _chip(document, keys.get("soc"), locate, chosen, findings)
    api = _api(document, keys.get("api"), locate, findings)
    calls = _calls(document, keys.get("calls"), locate, findings)
    return CallsReading(document, tuple(findings), keys, chip, api, calls)


def _stray_field(key: str, locate: Locate) -> Finding | None:
    if key.startswith("_") or plain_name(key) in _FIELDS or key in _RECORDED_RESULTS:
        return None
    if suggestion := closest(key, _FIELDS[1:]):
        return finding("field-misspelt", {"field": key[:60], "suggestion": suggestion}, evidence=locate(key))
    return finding("field-unknown", {"field": key[:60]}, evidence=locate(key))


def _chip(
    document: Mapping[str, Any], key: str | None, locate: Locate, chosen: Chip | None, findings: list[Finding]
) -> Chip:
    named = named_chip(str(document[key])) if key else None
    if chosen and named and named.soc != chosen.soc:
        facts = {"field": "soc", "chip": chosen.soc, "value": named.soc}
        findings.append(finding("chip-assumed", facts, variant="overridden", evidence=locate(key)))
    elif not chosen and key and not named:
        findings.append(unknown_chip(str(document[key]), locate(key)))
    elif not chosen and not key:
        findings.append(finding("chip-assumed", {"field": "soc", "chip": default_chip().soc, "defaulted": "GetTiling"}))
    chip = chosen or named or default_chip()
    findings += family_notes(chip)
    return chip


def family_notes(chip: Chip) -> list[Finding]:
    facts = {"field": "soc", "chip": chip.soc, "value": chip.stands_for, "line": chip.product_line}
    return [finding("chip-assumed", facts, variant="family")] if chip.stands_for else []


def _api(document: Mapping[str, Any], key: str | None, locate: Locate, findings: list[Finding]) -> str:
    name = str(document[key]) if key else MULTI_CORE_API
    api = next((api for api in APIS if plain_name(name).endswith(plain_name(api))), None)
    if api is None:
        facts = {"field": "api", "value": name[:60], "choices": list(APIS)}
        findings.append(finding("value-invalid", facts, variant="choice", evidence=locate(key)))
    return api or MULTI_CORE_API


def _calls(document: Mapping[str, Any], key: str | None, locate: Locate, findings: list[Finding]) -> tuple[Call, ...]:
    if key is None:
        findings.append(finding("field-missing", {"field": "calls"}))
        return ()
    if not isinstance(entries := document[key], list | tuple) or len(entries) > MOST_CALLS:
        findings.append(CallError("not-a-list", "", expected=MOST_CALLS).finding(next(iter(locate(key)), None)))
        return ()
    calls, faults = [], []
    for index, entry in enumerate(entries):
        evidence = next(iter(locate(key, index) or locate(key)), None)
        try:
            calls.append(_call(entry, evidence))
        except CallError as error:
            faults.append(error.finding(evidence))
    findings += faults[:MOST_FAULTS]
    return tuple(calls)


def _call(entry: object, evidence: Evidence | None) -> Call:
    """A name and its arguments. An object at the end holds keywords."""
    if not (isinstance(entry, list | tuple) and entry and isinstance(entry[0], str)):
        raise CallError("entry", "", value=entry)
    name, *args = entry
    keywords = args.pop() if args and isinstance(args[-1], Mapping) else {}
    return make_call(name, [_typed(arg) for arg in args], {str(k): _typed(v) for k, v in keywords.items()}, evidence)


def _typed(value: object) -> object:
    """Numbers and truths as people type them, such as "1,024" or "True"."""
    if isinstance(value, str) and value.strip().lower() in ("true", "false"):
        return value.strip().lower() == "true"
    if isinstance(value, str | float):
        with suppress(ValueFault):
            return whole_number(value)
    return value
