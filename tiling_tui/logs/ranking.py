"""Decides which of the things seen in a log is the fault, and which only follow from it.

A rule's `priority` is its rank, and among equals the earliest comes first:

- 90 and up overrides even the error bits (failing memory, an assert);
- 75 is a debugging tool's report, which has the source line;
- 70 is a fault decoded from a core dump;
- 50 is a specific message;
- 40 is a bare status, such as 507035;
- less than that is a wrapper or an after-effect, reported only when there is nothing better.
"""

from functools import cmp_to_key
from typing import NamedTuple

from tiling_tui.core.rulebook import rule_book
from tiling_tui.core.rulebook_files import Observation, Rule
from tiling_tui.logs.codes import describe
from tiling_tui.logs.core_dump import UNDECODED, has_no_bits
from tiling_tui.logs.scan import UNKNOWN_ERRORS, Sightings
from tiling_tui.logs.sightings import LoggedFault
from tiling_tui.logs.signatures import Signatures, is_core_fault

CORE_DUMP = 70
STATUS = 40
_WRAPPER = 20

_UNKNOWN_CODE = "unknown-error-code"
_VECTOR_EXCEPTION, _AICORE_EXCEPTION, _AICORE_TIMEOUT = 507035, 507015, 507014
CORE_CODES = (_VECTOR_EXCEPTION, _AICORE_EXCEPTION, _AICORE_TIMEOUT, 507034, 507048, 507049, 507016, 507036, 507050)


class Suspect(NamedTuple):
    rule: Rule
    rank: int
    fault: LoggedFault
    hints: tuple[str, ...] = ()
    """Variants of the rule's message that suit what was seen."""

    @property
    def is_on_a_core(self) -> bool:
        return is_core_fault(self.rule) or "core_ids" in self.fault.lists or _is_core_status(self.rule)


def suspects(seen: Sightings, signatures: Signatures) -> list[Suspect]:
    """What is worth reporting, the main fault first."""
    book = signatures.book
    found = _by_cause(seen, signatures)
    codes = [*seen.codes.items(), *seen.implied_codes.items()]
    for code, fault in [pair for pair in codes if not describe(pair[0]).only_wraps] or codes:
        for rule in signatures.rules_for(Observation(code=code)) or [book[_UNKNOWN_CODE]]:
            _add_code(found, rule, code, fault)
    if record := seen.core_faults.get(UNDECODED) or (None if found else seen.launch):
        _add_undecoded(found, record, signatures)
    if not found and (unknown := seen.messages.get(UNKNOWN_ERRORS)):
        return [Suspect(book[UNKNOWN_ERRORS], 0, unknown)]
    causes = (suspect for suspect in found.values() if found.keys().isdisjoint(suspect.rule.after_effect_of))
    ranked = sorted(causes, key=cmp_to_key(_compare))
    for suspect in ranked:
        _add_whereabouts(suspect, ranked, seen.launch)
    return [suspect for suspect in ranked if not _follows_from(suspect, ranked[0])]


def _by_cause(seen: Sightings, signatures: Signatures) -> dict[str, Suspect]:
    """Where several signatures show one cause, the best speaks and the others lend it their cores."""
    book = signatures.book
    sighted = [
        Suspect(book[name], book[name].priority, fault)
        for name, fault in (*seen.messages.items(), *seen.core_faults.items())
        if name not in (UNDECODED, UNKNOWN_ERRORS)
    ]
    found: dict[str, Suspect] = {}
    for suspect in sighted:
        if (rival := found.setdefault(suspect.rule.cause, suspect)) is not suspect:
            best, other = sorted((rival, suspect), key=cmp_to_key(_compare))
            found[best.rule.cause] = best
            if best.rule.name == other.rule.name:
                best.fault.take_details(other.fault)
            best.fault.take_lists(other.fault)
    return found


def _add_code(found: dict[str, Suspect], rule: Rule, code: int, fault: LoggedFault) -> None:
    facts = {"code": code, "meaning": describe(code).meaning}
    if rule.cause not in found:
        fault.note(facts)
        # A code says less than a message does, whatever its rule's priority.
        rank = rule.priority if rule.priority >= CORE_DUMP else min(rule.priority, STATUS)
        found[rule.cause] = Suspect(rule, rank, fault)
    elif (known := found[rule.cause]).rank <= STATUS:
        if fault.comes_before(known.fault) and "code" not in known.fault.facts:
            known.fault.line = fault.line
        known.fault.note(facts)
        known.fault.take_details(fault)


def _add_undecoded(found: dict[str, Suspect], record: LoggedFault, signatures: Signatures) -> None:
    """A dump that names no cause still says where: it lends its cores and kernel to whatever explains it."""
    if decoded := [suspect for suspect in found.values() if is_core_fault(suspect.rule)]:
        if "errcode" not in record.facts and "core_ids" not in decoded[0].fault.lists:
            decoded[0].fault.take_details(record)  # The sentence stood apart from its header.
        return
    no_bits = has_no_bits(record)
    hints = ("no_bits",) if no_bits else ("unknown_bits",) if "errcode" in record.facts else ()
    if not any(_is_core_status(suspect.rule) for suspect in found.values()):
        is_vector = record.facts.get("core_kind") == "vector"
        code = _AICORE_TIMEOUT if no_bits else _VECTOR_EXCEPTION if is_vector else _AICORE_EXCEPTION
        for rule in signatures.rules_for(Observation(code=code)):
            found[rule.cause] = Suspect(rule, min(rule.priority, STATUS), record)
        hints = ("no_code",) if no_bits else hints if "core_kind" in record.facts or hints else ("launch_only",)
    for cause, suspect in found.items():
        if suspect.rank >= CORE_DUMP or _is_core_status(suspect.rule):
            suspect.fault.take_details(record)
            found[cause] = suspect._replace(hints=hints)


def _add_whereabouts(suspect: Suspect, ranked: list[Suspect], launch: LoggedFault | None) -> None:
    """An assert, a hardware fault or a bare code names no core or kernel, but the lines beside it may."""
    fault = suspect.fault
    if suspect.rank > CORE_DUMP and (overridden := next((s for s in ranked if is_core_fault(s.rule)), None)):
        for core in list(overridden.fault.lists.get("core_ids", ())):
            fault.add("core_ids", core)
    could_be_the_launch = suspect.is_on_a_core or suspect.rank >= CORE_DUMP or suspect.rule.priority <= _WRAPPER
    if launch and could_be_the_launch and "kernel_name" not in fault.facts:
        fault.take_details(launch)


def _is_core_status(rule: Rule) -> bool:
    return any(code in CORE_CODES for code in rule_book()[rule.cause].trigger.code)


def _compare(one: Suspect, other: Suspect) -> int:
    return other.rank - one.rank or other.fault.comes_before(one.fault) - one.fault.comes_before(other.fault)


def _follows_from(suspect: Suspect, main: Suspect) -> bool:
    if suspect.rank > STATUS or suspect.rank == main.rank:
        return False
    if _is_core_status(suspect.rule) and suspect.rank == STATUS:
        return main.rank >= CORE_DUMP  # A message about something else does not explain a crashed core.
    return bool(suspect.rule.trigger.code) or not suspect.fault.comes_before(main.fault)
