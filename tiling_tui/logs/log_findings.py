"""Turns the ranked faults into findings, with the fixes that depend on what was seen."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from tiling_tui.chips.table import Chip, default_chip
from tiling_tui.core.findings import Evidence, Finding, Fix
from tiling_tui.core.rulebook import FixFunctions, finding
from tiling_tui.core.text import Text, Wordable, text
from tiling_tui.logs.frames import source_line
from tiling_tui.logs.get_tiling_lines import GET_TILING_FAILED
from tiling_tui.logs.plogs import Plog
from tiling_tui.logs.ranking import CORE_CODES, CORE_DUMP, Suspect
from tiling_tui.logs.scan import Sightings

_SINGULARS = {"chip_ids": "chip_id", "device_ids": "device_id", "kernel_names": "kernel_name", "pids": "pid"}
_SORTED_LISTS = ("core_ids", "block_ids", "ranks")
_MOST_NAMED = 4
_BITS_IN = {"bits": 1, "kib": 8 * 2**10, "mib": 8 * 2**20}


class Setting(NamedTuple):
    """What is known beside the log."""

    functions: FixFunctions
    chip: Chip | None
    source_folders: Sequence[Path]


def log_findings(suspects: list[Suspect], seen: Sightings, setting: Setting) -> list[Finding]:
    findings: list[Finding] = []
    for suspect in suspects:
        if suspect.rule.cause == GET_TILING_FAILED and seen.get_tiling:
            findings += seen.get_tiling
        else:
            findings.append(_finding(suspect, seen, setting, is_main=not findings))
    return findings


def _finding(suspect: Suspect, seen: Sightings, setting: Setting, *, is_main: bool) -> Finding:
    facts = _facts(suspect, seen, is_main=is_main)
    evidence = [*suspect.fault.evidence, *(_code_evidence(seen) if is_main else ())]
    if "source_file" in facts and isinstance(line := facts.get("source_line"), int):
        evidence += filter(None, [source_line(str(facts["source_file"]), line, setting.source_folders)])
    made = finding(
        suspect.rule.name,
        {name: value for name, value in facts.items() if value != ""},
        variant=_variant(suspect, facts),
        evidence=_in_reading_order(evidence),
        functions=setting.functions,
        traits=setting.chip.traits if setting.chip else None,
    )
    remarks = [*_past_ub(facts, setting.chip), *_where(made.facts), *(_remarks(suspect, seen) if is_main else ())]
    return replace(made, message=_joined("logs.join.sentences", [made.message, *remarks]))


def _facts(suspect: Suspect, seen: Sightings, *, is_main: bool) -> dict[str, Any]:
    fault = suspect.fault
    facts = {name: value for name, value in fault.facts.items() if name != "core_kind"}
    for name, values in fault.lists.items():
        if name in _SINGULARS and values:
            facts.setdefault(_SINGULARS[name], next(iter(values)))
        if name not in _SINGULARS or len(values) > 1:
            facts[name] = sorted(values) if name in _SORTED_LISTS else list(values)
    for name, figure in list(facts.items()):
        unit, _, quantity = name.partition("_")
        if unit in _BITS_IN and quantity and isinstance(figure, int):
            facts.setdefault(f"bytes_{quantity}", -(-figure * _BITS_IN[unit] // 8))
    if fault.count > 1:
        facts["repeats"] = fault.count
    if is_main:
        implied = next((code for code in seen.implied_codes if code not in seen.codes), None)
        # Launches are asynchronous, so the call that reports a core's fault is seldom the one that caused it.
        context = {"implied_code": implied, "api": None if suspect.is_on_a_core else seen.api}
        context["pid"] = next(iter(seen.pids), None)
        facts = {name: value for name, value in context.items() if value is not None} | facts
    return facts


def _variant(suspect: Suspect, facts: Mapping[str, Any]) -> str:
    """A variant named after a hint or a fact, provided that all of its figures are known."""
    variants = suspect.rule.variants
    for name in (*suspect.hints, *(name for name in variants if name in facts)):
        if name in variants and all(figure in facts for figure in re.findall(r"\{(\w+)", variants[name]["en"])):
            return name
    return "log"


def _code_evidence(seen: Sightings) -> Iterator[Evidence]:
    for fault in list(seen.codes.values())[:1] or list(seen.implied_codes.values())[:1]:
        yield fault.evidence[0]


def _in_reading_order(evidence: list[Evidence]) -> list[Evidence]:
    files = list(dict.fromkeys(one.file for one in evidence))
    return sorted(dict.fromkeys(evidence), key=lambda one: (files.index(one.file), one.line or 0))


def _past_ub(facts: Mapping[str, Any], chip: Chip | None) -> Iterator[Text]:
    """A sanitizer words an access past one tensor and one past the whole UB alike."""
    if isinstance(address := facts.get("ub_address"), str) and re.fullmatch(r"0x[0-9a-f]{1,16}", address):
        chip = chip or default_chip()
        side = "past_ub" if int(address, 16) >= chip.ub_end else "within_ub"
        yield text(f"logs.remark.{side}", byte=int(address, 16), end=chip.ub_end, chip=chip.product_line or chip.soc)


def _where(facts: Mapping[str, Any]) -> Iterator[Text]:
    if facts.keys().isdisjoint(("core_ids", "block_ids", "kernel_name", "ranks", "source_line")):
        return
    parts = [text("logs.where.source", **facts)] if "source_file" in facts and "source_line" in facts else []
    cores = "core_ids" if "core_ids" in facts else "block_ids"
    for name in (cores, "chip_ids", "device_ids", "ranks", "kernel_names", "tiling_key", "block_dim"):
        if (value := facts.get(name, facts.get(_SINGULARS.get(name, name)))) is not None:
            values = value if isinstance(value, list) else [value]
            key = f"logs.where.{name}.{'one' if len(values) == 1 else 'many'}"
            parts.append(text(key, values=_shortened(values)))
    yield text("logs.where.sentence", parts=_joined("logs.join.parts", parts))


def _remarks(suspect: Suspect, seen: Sightings) -> Iterator[Text]:
    if suspect.fault.facts.get("cut_off"):
        yield text("logs.remark.cut_off")
    if suspect.fault.is_flood and suspect.rank:
        yield text("logs.remark.flood", count=suspect.fault.count)
    if suspect.rank >= CORE_DUMP and (
        outer := [code for code in seen.codes if code not in (*CORE_CODES, *suspect.rule.trigger.code)]
    ):
        yield text("logs.remark.wrapped", codes=outer[:_MOST_NAMED])
    if suspect.is_on_a_core and seen.api:
        yield text("logs.remark.later_call", api=seen.api)


def _shortened(values: list[Any]) -> list[str]:
    """Numbers as runs, such as 0-39, and only the first few of anything else."""
    if not all(isinstance(value, int) for value in values):
        return [*values[:_MOST_NAMED], *(["..."] if len(values) > _MOST_NAMED else [])]
    runs: list[list[int]] = []
    for value in sorted(values):
        if runs and value == runs[-1][-1] + 1:
            runs[-1].append(value)
        else:
            runs.append([value])
    return [part for run in runs for part in ([f"{run[0]}-{run[-1]}"] if len(run) > 2 else map(str, run))]


def _joined(key: str, parts: Iterable[Wordable]) -> Wordable:
    return reduce(lambda first, second: text(key, first=first, second=second), parts)


_JOIN = text("logs.fix.join")


def find_plog(found: Finding) -> Iterator[Fix]:
    pid = found.facts.get("pid")
    if isinstance(pid, int):
        yield Fix(text("logs.fix.plog_of_pid", pid=pid), commands=(f"tiling-tui diagnose --pid {pid}",))
    else:
        search = "grep -rn -e errorStr -e kernel_name -e tilingKey ~/ascend/log/debug/plog/"
        yield Fix(text("logs.fix.plog"), commands=("tiling-tui diagnose", search))


def read_plog(plog: Plog) -> Fix:
    written = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(plog.modified))
    title = text("logs.fix.read_plog", pid=plog.pid, time=written, size=plog.size)
    return Fix(title, commands=(f"tiling-tui diagnose --pid {plog.pid}",))


def join_input(logs: str, _: Finding) -> Iterator[Fix]:
    """`logs` is as it would be typed in a shell."""
    yield Fix(
        _JOIN, commands=(f"tiling-tui diagnose {logs} --input my_op/", f"tiling-tui diagnose {logs} --input input.json")
    )


def without_join_command(found: Finding) -> Finding:
    """For the app, which has a key for it."""
    return replace(found, fixes=tuple(fix for fix in found.fixes if fix.title != _JOIN))


def shrink_block(found: Finding) -> Iterator[Fix]:
    needed, available = found.facts.get("bytes_needed"), found.facts.get("bytes_available")
    if isinstance(needed, int) and isinstance(available, int) and needed > available:
        yield Fix(text("logs.fix.shrink_to", needed=needed, available=available, percent=available * 100 // needed))
    else:
        yield Fix(text("logs.fix.shrink"))
