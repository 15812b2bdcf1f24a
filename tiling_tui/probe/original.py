"""Runs the original tiling_solver on a problem, and reads its answer."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from tiling_tui.core.control import Control, Progress
from tiling_tui.operators.fields import MAX_TIMEOUT_MS
from tiling_tui.operators.problems import Problem
from tiling_tui.operators.registry import TYPES, fields_of, problem_class
from tiling_tui.probe.loose_output import named_values, whole_number
from tiling_tui.probe.processes import ProgramRun, run_program

RESULT_FIELDS = {name: fields for name in TYPES if (fields := problem_class(name).original_results)}
"""The types that the original solves, with the fields that it prints."""

GRACE_MS = 1000
"""The program gets the same limit as we do, and needs a moment past it to say `timeout` itself."""

_STATUSES = {"ok": "ok", "sat": "ok", "success": "ok", "unsat": "unsat", "timeout": "timeout", "error": "error"}
_BARE_STATUS = re.compile(r"(?im)^(unsat|timeout|error)\b")


class OriginalAnswer(NamedTuple):
    outcome: ProgramRun
    status: str | None
    """What the program said, or None when it said nothing that can be read."""
    tiling: dict[str, int]


def original_input(problem: Problem) -> dict[str, Any]:
    """Every field that the original reads, in the spellings of its guide, and no other."""
    hardware = problem.hardware._asdict()
    names = [field.name for field in fields_of(problem.type) if field.original]
    document = {name: hardware[name] if name in hardware else getattr(problem, name) for name in names}
    return document | {"timeout_ms": problem.timeout_ms or MAX_TIMEOUT_MS}  # Its guide gives no way to say "no limit".


def run_original(program: str, problem: Problem, control: Control) -> OriginalAnswer:
    def out_of_time() -> bool:
        control.raise_if_cancelled()
        control.report(Progress("original"))
        return control.stopped or 0 < control.limit_ms <= control.elapsed_ms - GRACE_MS

    with tempfile.TemporaryDirectory(prefix="tiling-tui-") as folder:
        input_file = Path(folder, "input.json")
        input_file.write_text(json.dumps(original_input(problem), indent=2), encoding="utf-8")
        control.start(problem.timeout_ms)
        control.report(Progress("original"))
        outcome = run_program([os.path.abspath(program), str(input_file)], out_of_time, scratch=folder)
    return read_answer(outcome, problem.type)


def read_answer(outcome: ProgramRun, problem_type: str) -> OriginalAnswer:
    """What a program printed before it crashed or was stopped is not taken as its answer."""
    if outcome.ending != "exited" or outcome.signal_name:
        return OriginalAnswer(outcome, None, {})
    fields = RESULT_FIELDS[problem_type]
    written = named_values(outcome.stderr, ("status", *fields)) | named_values(outcome.stdout, ("status", *fields))
    tiling = {field: number for field in fields if (number := whole_number(written.get(field, ""))) is not None}
    if "status" in written:
        status = _STATUSES.get(re.split(r"\W", written["status"])[0].lower())
    elif len(tiling) == len(fields) and outcome.exit_status == 0:
        status = "ok"
    else:
        status = bare[1].lower() if (bare := _BARE_STATUS.search(outcome.output)) else None
    return OriginalAnswer(outcome, status, tiling)
