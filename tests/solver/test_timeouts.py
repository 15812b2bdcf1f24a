"""Time runs out here at a chosen point of the search, so that no test depends on the clock."""

import pytest

from tiling_tui.core.catalogue import UNKNOWN_FIGURE, word
from tiling_tui.core.control import Control
from tiling_tui.core.patches import apply_patch
from tiling_tui.jobs.solve import solve
from tiling_tui.render.plain_text import findings_text
from tiling_tui.solver import searching, timeouts
from tiling_tui.solver.smt import session, z3_solver

MATMUL = {"type": "matmul", "M": 3000, "N": 2000, "K": 1000}
UNSAT = MATMUL | {"require": ["base_m * base_n % 256 == 7"]}


class RunsOut(Control):
    def __init__(self, when):
        super().__init__()
        self._when, self._is_over = when, False

    def report(self, progress):
        self._is_over |= bool(self._when(progress))

    def should_stop(self):
        return self._is_over


def at_once():
    return RunsOut(lambda progress: progress.phase == "searching")


@pytest.fixture(autouse=True)
def patient_trials(monkeypatch):
    monkeypatch.setattr(timeouts, "TRIAL_LIMIT_MS", 9000)


def test_the_best_so_far_is_kept_with_its_gap_and_three_ways_on():
    report = solve(MATMUL, control=RunsOut(lambda progress: progress.best_us))
    found = report.findings[0]
    assert (report.status, report.fields["optimal"]) == ("ok", False)
    assert (found.cause, found.severity) == ("solver-timeout", "warning")
    assert found.facts["bound_us"] <= solve(MATMUL).fields["estimate"]["time_us"] <= found.facts["best_us"]
    assert UNKNOWN_FIGURE not in findings_text([found])

    keep, longer, first_fit = found.fixes
    assert keep.verified and solve(apply_patch(MATMUL, keep.patch)).detail.best == report.detail.best
    assert (longer.patch, longer.verified) == ({"timeout_ms": 30000}, False)
    assert (first_fit.patch, first_fit.verified) == ({"optimize": False}, True)


def test_with_no_tiling_in_hand_z3_says_whether_one_exists():
    report = solve(MATMUL, control=at_once())
    assert (report.status, report.repair) == ("timeout", ({"optimize": False}, "safe"))
    assert "one exists" in word(report.findings[0].message)
    assert solve(apply_patch(MATMUL, report.findings[0].fixes[-1].patch)).status == "ok"


def test_a_longer_limit_is_not_offered_for_a_problem_with_no_tiling():
    assert solve(UNSAT, control=at_once()).status == "unsat"


def test_z3s_unknown_is_never_unsat(monkeypatch):
    monkeypatch.setattr(session, "FULL_EFFORT", 1)
    monkeypatch.setattr(session, "EFFORT_ON_A_GUESS", 1)
    monkeypatch.setattr(session.Bounder, "core_against", lambda *_: None)
    report = solve(UNSAT | {"optimize": False}, control=at_once())
    assert report.status == "timeout" and "not known" in word(report.findings[0].message)


def test_z3_ends_a_search_that_is_slow_to_find_nothing(monkeypatch):
    monkeypatch.setattr(searching, "PATIENCE_S", 0)
    phases = []
    assert solve(UNSAT, control=Control(lambda progress: phases.append(progress.phase))).status == "unsat"
    assert "proving" in phases


def test_asking_z3_during_the_search_does_not_change_the_answer(monkeypatch):
    expected = solve(MATMUL).detail.best
    monkeypatch.setattr(searching, "PATIENCE_S", 0)
    assert solve(MATMUL).detail.best == expected


def test_a_tiling_that_z3_found_within_the_limit_counts_as_the_best_so_far(monkeypatch):
    monkeypatch.setattr(searching, "PATIENCE_S", 0)
    report = solve(MATMUL, control=RunsOut(lambda progress: progress.phase == "proving"))
    assert (report.status, report.fields["optimal"], report.findings[0].cause) == ("ok", False, "solver-timeout")


def test_a_stop_before_any_tiling_returns_without_z3(monkeypatch):
    monkeypatch.delattr(z3_solver, "load_z3")
    control = Control(lambda progress: progress.phase == "searching" and control.stop())
    report = solve(MATMUL, control=control)
    assert report.status == "timeout" and "You stopped" in word(report.findings[0].message)
