import json
import math
import random

import pytest

from tiling_tui.core.findings import errors
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.source import Source
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.solve import solve
from tiling_tui.solver.repair.edits import as_written

MATMUL = {"type": "matmul", "soc": "Ascend910B3", "M": 512, "N": 768, "K": 256}
LEGAL = {
    "base_m": 128, "base_n": 256, "base_k": 64, "single_core_m": 128, "single_core_n": 256, "step_ka": 4, "step_kb": 4,
    "depth_a1": 4, "depth_b1": 4, "db_l0a": 2, "db_l0b": 2, "db_l0c": 1, "iterate_order": 0,
}  # fmt: skip
LOOP_FIELDS = ("block_dim", "tile_num", "buf_num", "tile_length")


def vector(total_length, *loop, **more):
    tiling = dict(zip(LOOP_FIELDS, loop, strict=True))
    return {"type": "vector", "soc": "Ascend910B3", "total_length": total_length, "tiling": tiling, **more}


def causes(report):
    return [found.cause for found in errors(report.findings)]


def test_a_legal_tiling_has_its_estimate_beside_our_best():
    report = check_tiling(MATMUL | {"tiling": LEGAL})
    assert (report.status, report.repair) == ("ok", None)
    assert report.fields["best"] == solve(MATMUL).detail.outcome
    assert report.fields["best"]["time_us"] <= report.fields["estimate"]["time_us"]


def test_our_best_is_not_beaten_by_a_tiling_from_the_extended_search():
    problem = MATMUL | {"M": 64, "N": 64, "K": 16384}
    extended = solve(problem | {"extended": True}).detail.best
    assert extended.estimate.time_us < solve(problem).detail.best.estimate.time_us
    tiling = {field: as_written(field, value) for field, value in extended.tiling.items()}
    assert check_tiling(problem | {"tiling": tiling}).detail.best.estimate.time_us <= extended.estimate.time_us


def test_each_broken_rule_has_its_figures_and_lines_and_one_repair_mends_them_all():
    document = MATMUL | {"tiling": LEGAL | {"db_l0c": 2, "depth_a1": 7}}
    report = check_tiling(Source("input.json", json.dumps(document, indent=1)))
    assert (report.status, causes(report)) == ("illegal", ["l0c-overflow", "depth-step-mismatch"])
    assert report.findings[0].facts["bytes_needed"] == 262144
    assert '"db_l0c": 2,' in [line.text for line in report.findings[0].evidence]
    assert "estimate" in report.fields and len(report.repair.patch["tiling"]) == 2
    assert check_tiling(apply_patch(document, report.repair.patch)).status == "ok"


@pytest.mark.parametrize(
    "document", [vector(524288, 4, 2, 2, 32768), vector(9600, 4, 12, 2, 100), vector(8000, 4, 8, 2, 128)]
)
def test_the_repair_of_a_kernel_without_tail_handling_stays_tail_free(document):
    repair = check_tiling(document).repair
    assert repair.patch.keys() == {"tiling"} and repair.applicability == "confirm"
    assert math.prod(apply_patch(document, repair.patch)["tiling"].values()) == document["total_length"]


def test_where_no_tiling_is_tail_free_tails_and_padding_are_offered():
    report = check_tiling(vector(4001, 4, 4, 2, 128))
    patches = [fix.patch for fix in report.findings[0].fixes if fix.patch]
    assert patches == [{"handles_tails": True}, {"total_length": 4096}]


def test_reaching_into_the_reserved_bytes_is_a_warning_and_going_past_them_an_error():
    within = check_tiling(vector(131072, 4, 1, 2, 16384))
    assert (within.status, within.findings[0].cause) == ("ok", "reserved-bytes-used")
    assert (within.findings[0].facts["bytes_needed"], within.findings[0].facts["bytes_over"]) == (196608, 256)
    assert causes(check_tiling(vector(131200, 4, 1, 2, 16400))) == ["ub-overflow"]


def test_a_smaller_ub_of_the_users_own_has_no_reserve():
    assert causes(check_tiling(vector(131072, 4, 1, 2, 16384, UB_SIZE=196000))) == ["ub-overflow"]


def test_conditions_are_judged_and_the_tiling_gives_way_to_them():
    report = check_tiling(vector(4096, 8, 2, 2, 128, require=["tile_length >= 256"]))
    assert causes(report) == ["condition-not-met"] and report.repair.patch.keys() == {"tiling"}


def test_a_field_left_at_zero_is_not_buried_under_the_sums_that_it_spoils():
    report = check_tiling(MATMUL | {"tiling": LEGAL | {"step_ka": 0}})
    assert causes(report) == ["matmul-field-range"]
    assert report.repair.patch == {"tiling": {"step_ka": 2}}


def test_missing_fields_are_named():
    report = check_tiling(MATMUL | {"tiling": {field: LEGAL[field] for field in LEGAL if field != "base_k"}})
    assert (report.status, report.findings[0].facts["missing"]) == ("error", ("base_k",))


@pytest.mark.parametrize("seed", range(8))
def test_every_repair_of_a_spoilt_answer_passes(seed):
    rng = random.Random(seed)
    rows = {"rows": 96, "cols": 4096}
    problem = [MATMUL, {"type": "vector", "total_length": 81920}, {"type": "reduce", **rows}, {"type": "pdist", **rows}]
    problem = problem[seed % 4]
    tiling = {field: as_written(field, value) for field, value in solve(problem).detail.best.tiling.items()}
    sized = [field for field in tiling if field.startswith(("base", "tile", "depth", "block"))]
    spoilt = {field: tiling[field] * rng.choice((3, 40)) + 1 for field in rng.sample(sized, 2)}
    document = problem | {"tiling": tiling | spoilt}
    report = check_tiling(document)
    assert report.status == "illegal" and report.repair
    for fix in (fix for fix in report.findings[0].fixes if fix.patch):
        again = check_tiling(apply_patch(document, fix.patch))
        assert again.status == "ok" and again.detail.outcome == fix.outcome


def test_a_slow_legal_tiling_is_shown_the_better_one():
    slow = {"base_m": 64, "base_n": 64, "base_k": 64, "single_core_m": 1024, "single_core_n": 1024, "step_ka": 1}
    slow |= {"step_kb": 1, "depth_a1": 2, "depth_b1": 2, "db_l0a": 2, "db_l0b": 2, "db_l0c": 1, "iterate_order": 0}
    document = {"type": "matmul", "soc": "910B3", "M": 4096, "N": 4096, "K": 4096, "tiling": slow}
    report = check_tiling(document)
    assert (report.status, report.findings[0].cause) == ("ok", "faster-tiling-exists")
    mended = check_tiling(apply_patch(document, report.findings[0].fixes[0].patch))
    assert mended.fields["estimate"]["time_us"] == report.fields["best"]["time_us"]
    assert "faster-tiling-exists" not in [found.cause for found in mended.findings]
