"""The guide for failures that leave no log."""

from functools import partial
from typing import Any

from textual.app import ComposeResult

from tiling_tui.app.child.worker import Job
from tiling_tui.app.diagnose.diagnosis_page import DiagnosisPage
from tiling_tui.app.parts.rows import Body, Row
from tiling_tui.app.parts.words import Heading, Words
from tiling_tui.core.findings import Report
from tiling_tui.core.text import Template, text
from tiling_tui.jobs.symptoms import all_symptoms, checks_for, follow_symptom


class SymptomScreen(DiagnosisPage):
    def __init__(self) -> None:
        super().__init__(text("diagnose.symptoms.title"), text("diagnose.symptoms.about"))
        self._symptom = ""

    def compose_start(self) -> ComposeResult:
        rows = (Row(Template(rule.title, {}), partial(self._follow, name)) for name, rule in all_symptoms().items())
        yield Body(Words(text("diagnose.symptoms.intro")), Heading(text("diagnose.symptoms.ask")), *rows, id="start")

    def diagnosis_job(self, **options: Any) -> Job:
        return partial(follow_symptom, self._symptom, **options)

    def wants_a_tiling(self, report: Report) -> bool:
        return bool(checks_for(self._symptom))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "tiling" and not (self.report and self.wants_a_tiling(self.report)):
            return False
        return super().check_action(action, parameters)

    def action_back(self) -> None:
        if self.report and not self.job:
            self.show_start()
        else:
            super().action_back()

    def _follow(self, name: str) -> None:
        self._symptom = name
        self.run_diagnosis()
