"""`symptom`: the name of one in the guide."""

from typing import Any

from tiling_tui.base.findings import Finding
from tiling_tui.jobs.symptoms import all_symptoms, follow_symptom


def run(content: Any) -> tuple[Finding, ...]:
    return follow_symptom(content).findings if str(content) in all_symptoms() else ()
