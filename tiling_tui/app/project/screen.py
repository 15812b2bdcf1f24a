"""An operator's folder: the sweep as it runs, then its findings, their source, and the edits that mend them."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content

from tiling_tui.app.parts.dialogs import Pick
from tiling_tui.app.parts.findings import FindingsView, finding_line
from tiling_tui.app.parts.rows import Body
from tiling_tui.app.parts.saving import Export, offer_to_save, report_exports
from tiling_tui.app.parts.tabs import Tabs
from tiling_tui.app.parts.words import BAD, GOOD, MUTED, WARN, Drawing, Line, Wording, joined, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.app.project import pictures
from tiling_tui.app.project.dialogs import ConfirmEdits, ShapesDialog
from tiling_tui.app.solve.live import SolvingPage
from tiling_tui.cann.project.cases import Request
from tiling_tui.cann.project.detail import OperatorDetail, ProjectDetail, Tried
from tiling_tui.core.control import Progress
from tiling_tui.core.files import write_atomically
from tiling_tui.core.findings import Finding, Report
from tiling_tui.core.source import Source, decode, source_from
from tiling_tui.core.text import text
from tiling_tui.jobs.project import EVERYTHING, check_project
from tiling_tui.jobs.project_problem import vector_problem
from tiling_tui.render.documents import json_text, report_document
from tiling_tui.render.project_text import operator_verdict

LISTED_CASES = 60
LIVE_MAP_S = 0.25
_COLUMNS = (("findings", "fix"), ("sizes", "ub", "source", "cores"))
_STANDING = {"ok": ("✓", GOOD), "unknown": ("?", WARN), "cancelled": ("·", WARN)}


class ProjectScreen(SolvingPage):
    DEFAULT_CSS = """
    ProjectScreen #headline { padding: 1 2; }
    ProjectScreen #so-far { padding: 0 2; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "stop", "project_screen.key.stop"),
        Binding("right", "turn(1)", "solving.key.tabs", key_display="←→"),
        Binding("left", "turn(-1)", show=False),
        Binding("a", "save_edits", "project_screen.key.save"),
        Binding("c", "choose_case", "project_screen.key.case"),
        Binding("t", "shapes", "project_screen.key.shapes"),
        Binding("o", "choose_operator", "project_screen.key.operator"),
        Binding("b", "better_tiling", "project_screen.key.better"),
        Binding("e", "export", "app.key.export"),
        Binding("r", "again", "solving.key.again"),
    ]

    def __init__(self, given: Path | Source, request: Request = EVERYTHING) -> None:
        name = os.path.basename(os.path.abspath(given)) if isinstance(given, Path) else given.name
        super().__init__(name, text("project_screen.about"))
        self._given, self._request = given, request
        self._report: Report[ProjectDetail] | None = None
        self._tried: list[Tried] = []
        self._first_finding: Finding | None = None
        self._so_far, self._outcome = Drawing(self._draw_so_far, id="so-far"), Vertical()

    @property
    def _detail(self) -> ProjectDetail | None:
        return self._report.detail if self._report else None

    @property
    def _operator(self) -> OperatorDetail | None:
        """The one that the first finding is about."""
        operators = self._detail.operators if self._detail else ()
        return next((one for one in operators if self._report and one.name == self._report.fields["op"]), None)

    def compose_body(self) -> ComposeResult:
        yield from (self.live, self._so_far, self._outcome)

    async def on_mount(self) -> None:
        self.set_interval(LIVE_MAP_S, lambda: self._so_far.reword() if self.job else None)
        await self.action_again()

    def corner(self) -> Wording:
        return self._operator.case.soc if self._operator and self._operator.case else ""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        detail, operator = self._detail, self._operator
        available = {
            "turn": any(view.has_tabs for view in self.query(Tabs)),
            "save_edits": bool(detail and detail.edited and isinstance(self._given, Path)),
            "choose_case": bool(operator and len(operator.tried) > 1),
            "shapes": operator is not None,
            "choose_operator": bool(detail and len(detail.operators) > 1),
            "better_tiling": bool(operator and vector_problem(operator)),
            "export": detail is not None,
            "again": True,
        }
        return not self.job and available[action] if action in available else super().check_action(action, parameters)

    def on_findings_view_fix_chosen(self, event: FindingsView.FixChosen) -> None:
        self.action_save_edits()

    def action_turn(self, step: int) -> None:
        self.query_one(Tabs).turn(step)

    async def action_again(self, request: Request | None = None) -> None:
        self._request = request or self._request
        self._report, self._tried, self._first_finding = None, [], None
        await self._outcome.remove_children()
        self.live.limit_ms = self._request.timeout_ms
        self.live.restart()
        self.live.display = self._so_far.display = True
        job = partial(check_project, self._given, self._request, chip=self.shell.workspace.forced_chip)
        self.start_job(job, self._show, self._advance)

    def action_shapes(self) -> None:
        if self._operator:
            self.shell.ask(ShapesDialog(self._operator, self._request), self.action_again)

    def action_choose_case(self) -> None:
        """Of each run of sizes that end alike, the first and the last."""
        if not (operator := self._operator):
            return
        in_order = sorted(operator.tried, key=lambda one: (one.case.soc, one.dtypes, one.case.size))
        runs = [
            list(run) for _, run in groupby(in_order, lambda one: (one.case.soc, one.dtypes, one.causes, one.verdict))
        ]
        edges = [one for run in runs for one in run[:: max(len(run) - 1, 1)]]
        edges = sorted(edges, key=lambda one: one.verdict != "error")[:LISTED_CASES]
        labels: dict[int, Wording] = {
            at: joined(styled(*pictures.MARKS[one.verdict]), " ", HANG, pictures.case_words(one.case))
            for at, one in enumerate(edges)
        }
        question = Pick(text("project_screen.key.case"), labels)
        self.shell.ask(question, lambda at: self._open(Request.of(edges[at].case, operator.name)))

    def action_choose_operator(self) -> None:
        if self._detail:
            verdicts: dict[str, Wording] = {one.name: partial(operator_verdict, one) for one in self._detail.operators}
            question = Pick(text("project_screen.key.operator"), verdicts)
            self.shell.ask(question, lambda name: self._open(self._request._replace(op=name)))

    def action_better_tiling(self) -> None:
        if self._operator and (problem := vector_problem(self._operator)):
            self.shell.open_problem(problem)
            self.app.call_after_refresh(self.shell.say, text("project_screen.as_problem"), WARN)

    def action_export(self) -> None:
        if (report := self._report) and (detail := report.detail):
            diff = [Export(text("project_screen.export_diff"), "fix.diff", lambda: detail.diff)] if detail.diff else []
            result = Export(
                text("solving.export.result"), "result.json", lambda: json_text(report_document(report)) + "\n"
            )
            offer_to_save(self, *diff, result, *report_exports(report, self.shell.workspace))

    def action_save_edits(self) -> None:
        if (detail := self._detail) and detail.edited and isinstance(self._given, Path):
            self.shell.ask(ConfirmEdits(list(detail.edited), decode(detail.diff)), lambda _: self._save(detail))

    async def _save(self, detail: ProjectDetail) -> None:
        """Nothing is written if any of the files was changed, as in another window, since it was checked."""
        paths = {name: Path(detail.root, name) for name in detail.edited}
        try:
            for name, path in paths.items():
                if source_from(name, path.read_bytes()).text != detail.sources.get(name):
                    self.say(text("project_screen.save.changed", file=name), BAD)
                    return
            for name, path in paths.items():
                write_atomically(path, detail.edited[name], overwrite=True)
        except OSError as error:
            self.say(text("app.save.failed", path=error.filename, reason=error.strerror), BAD)
            return
        await self.action_again()
        self.say(text("app.save.done", path=list(paths)), GOOD)

    def _open(self, request: Request) -> None:
        self.app.push_screen(ProjectScreen(self._given, request))

    def _advance(self, progress: Progress) -> None:
        if isinstance(progress.item, Tried):
            self._tried.append(progress.item)
        elif isinstance(progress.item, Finding):
            self._first_finding = self._first_finding or progress.item
        if progress.item is None or progress.settled is not None:
            self.live.update(progress)

    def _draw_so_far(self, width: int) -> Content:
        first: list[Line] = [finding_line(self._first_finding), ""] if self._first_finding else []
        latest = [one for one in self._tried if one.op == self._tried[-1].op]
        return stacked([*first, *pictures.size_map(latest, width)])

    async def _show(self, report: Report[ProjectDetail]) -> None:
        self._report = report
        self.live.display = self._so_far.display = False
        found = [self._first_finding] if report.status == "cancelled" and self._first_finding else report.findings
        findings, detail, operator = FindingsView(found), self._detail, self._operator
        if detail and operator:
            drawings = dict(self._drawings(report, detail, operator))
            listed = {"findings": findings} if found else {}
            first = "findings" if found and report.status != "ok" else next(iter(drawings))
            view: Tabs | Body = Tabs({**listed, **drawings}, _COLUMNS, first)
        else:
            view = Body(findings)
        await self._outcome.mount_all([Drawing(lambda _: stacked(self._headline(report)), id="headline"), view])
        self.refresh_title()
        self.refresh_bindings()
        if (
            operator
            and operator.shapes_assumed
            and operator.status == "unknown"
            and self.is_active
            and not self._request.tensors
        ):
            self.action_shapes()

    def _headline(self, report: Report[ProjectDetail]) -> Iterator[Line]:
        mark, colour = _STANDING.get(report.status, ("✗", BAD))
        detail, operator = self._detail, self._operator
        if not (detail and operator):
            verdict = text("common.cancelled" if report.status == "cancelled" else "check.unusable")
            yield styled(joined(f"{mark} ", verdict), f"bold {colour}")
            return
        hint = text("project_screen.save.hint") if self.check_action("save_edits", ()) else ""
        yield joined(
            styled(joined(f"{mark} ", HANG, operator_verdict(operator)), f"bold {colour}"), "  ", styled(hint, MUTED)
        )
        if operator.shapes_assumed and len(operator.shapes) > 1:
            yield styled(joined("  ", text("project_screen.shapes.assumed")), MUTED)

    def _drawings(
        self, report: Report[ProjectDetail], detail: ProjectDetail, operator: OperatorDetail
    ) -> Iterator[tuple[str, Callable[[int], Content]]]:
        case = [styled(pictures.case_words(operator.case), MUTED)] if operator.case else []
        if len(operator.tried) > 1:
            yield "sizes", lambda width: stacked(pictures.size_map(operator.tried, width))
        if blamed := next((found for found in report.findings if found.evidence and found.severity != "note"), None):
            yield "source", lambda width: stacked(pictures.source_lines(blamed, detail.sources, width))
        yield "ub", lambda width: stacked([*case, *pictures.ub_lines(operator, width)])
        yield "cores", lambda width: stacked([*case, *pictures.share_lines(operator, width)])
        if detail.diff:
            yield "fix", lambda width: stacked(pictures.diff_lines(decode(detail.diff), width))
