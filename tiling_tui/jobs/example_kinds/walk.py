"""An example that is a problem with a `tiling` to walk, as a table."""

from collections.abc import Mapping
from typing import Any

from tiling_tui.base.findings import Finding
from tiling_tui.operators.interface import operator_for
from tiling_tui.reading.problem import read_problem
from tiling_tui.walk.faults import walk_findings
from tiling_tui.walk.symptoms import symptom_findings


def run(content: Mapping[str, Any]) -> list[Finding]:
    reading = read_problem(content)
    problem = reading.problem
    if problem is None:
        return list(reading.findings)
    tiling = operator_for(problem).complete(problem.tiling or {})
    return walk_findings(problem, tiling) + symptom_findings(problem, tiling)
