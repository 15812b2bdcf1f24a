from tiling_tui.chips.table import find_chip
from tiling_tui.core.control import Control
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.source import Source
from tiling_tui.jobs import solve as batch_module
from tiling_tui.jobs.solve import solve, solve_batch

MATMUL = {"type": "matmul", "M": 512, "N": 768, "K": 128}
VECTOR = {"type": "vector", "total_length": 65536}


def find(report, cause):
    return next((found for found in report.findings if found.cause == cause), None)


def test_an_answer_has_the_tiling_its_estimate_and_the_id():
    phases = []
    report = solve(MATMUL | {"id": "q7"}, control=Control(lambda progress: phases.append(progress.phase)))
    assert (report.status, report.fields["id"], report.fields["optimal"], report.repair) == ("ok", "q7", True, None)
    assert report.fields["base_m"] == report.detail.best.tiling["base_m"]
    assert report.fields["estimate"]["bound"] in report.fields["estimate"]["pipes_us"]
    assert list(dict.fromkeys(phases)) == ["reading", "searching"]


def test_a_first_fit_is_not_optimal_and_is_no_timeout():
    report = solve(MATMUL | {"optimize": False})
    assert (report.status, report.fields["optimal"], find(report, "solver-timeout")) == ("ok", False, None)


def test_the_chosen_chip_holds_for_the_repair_too():
    pinned = VECTOR | {"soc": "Ascend910B1", "fixed": {"block_dim": 48}}
    assert solve(pinned, chip=find_chip("910B3")).repair.patch == {"fixed": {"block_dim": 40}}


def test_a_tiling_in_the_document_does_not_bind_the_solver():
    tiling = {"block_dim": 1, "tile_num": 1, "buf_num": 1, "tile_length": 16}
    assert solve(VECTOR | {"total_length": 1001, "tiling": tiling}).status == "ok"


def test_a_chip_with_unknown_rules_gets_a_note():
    assert find(solve(MATMUL | {"soc": "Ascend910A"}), "chip-rules-unverified").severity == "note"
    assert find(solve(MATMUL | {"soc": "Ascend310P3"}), "chip-rules-unverified") is None


def test_an_answer_that_needs_tails_offers_the_best_one_that_does_not():
    document = VECTOR | {"total_length": 16 * 1009 * 37}
    fix = find(solve(document), "tail-handling-needed").fixes[0]
    again = solve(apply_patch(document, fix.patch))
    assert again.fields["exact"] and again.detail.outcome == fix.outcome


def test_a_typo_is_repaired_only_once_the_mended_document_has_solved():
    report = solve(VECTOR | {"id": 3, "dtype": "flaot16"})
    assert (report.status, report.fields["id"], report.repair) == ("error", 3, ({"dtype": "float16"}, "safe"))
    assert report.findings[0].fixes[0].outcome == solve(VECTOR).detail.outcome


def test_a_conflict_behind_a_typo_is_reported_and_repaired_with_it():
    document = VECTOR | {"dtype": "flaot16", "fixed": {"tile_length": 100}}
    report = solve(document)
    assert report.repair == ({"dtype": "float16", "fixed": {"tile_length": 96}}, "confirm")
    assert find(report, "tile-misaligned").fixes[0].patch == report.repair.patch


def test_what_only_the_user_knows_is_not_repaired():
    report = solve({"type": "matmul", "M": 512, "N": 768})
    assert (report.status, report.repair) == ("error", None)
    assert "solve_time_ms" in report.fields


def test_a_batch_goes_on_past_a_bad_line_and_a_fault_of_ours(monkeypatch):
    def solve_or_fail(given, **options):
        return 1 // 0 if given == {} else solve(given, **options)

    monkeypatch.setattr(batch_module, "solve", solve_or_fail)
    reports = list(solve_batch([VECTOR, Source("line", "{"), {}, VECTOR]))
    assert [report.status for report in reports] == ["ok", "error", "error", "ok"]
    assert reports[2].findings[0].cause == "internal-fault"


def test_a_stop_ends_a_batch_after_the_current_problem():
    control = Control(lambda progress: progress.best_us and control.stop())
    assert [report.status for report in solve_batch([MATMUL] * 3, control=control)] == ["ok"]
