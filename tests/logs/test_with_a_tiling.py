"""A tiling is blamed for what it can cause, and for nothing else."""

import pytest

from tests.logs.writing import BAD_GM, MISALIGNED, RAISED, UB_OVERRUN, causes, dump, report_on
from tiling_tui.core.catalogue import word
from tiling_tui.core.patches import apply_patch
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.symptoms import all_symptoms, follow_symptom


def vector(total, *numbers, **more):
    tiling = dict(zip(("block_dim", "tile_num", "buf_num", "tile_length"), numbers, strict=True))
    return {"type": "vector", "soc": "910B3", "total_length": total, "tiling": tiling, **more}


TOO_LARGE, OVERRUNS, LEGAL = vector(2**20, 8, 2, 2, 32768), vector(16000, 8, 8, 2, 128), vector(16384, 8, 8, 2, 128)
BLOCKS = {"base_m": 256, "base_n": 256, "base_k": 64, "single_core_m": 256, "single_core_n": 256, "iterate_order": 0}
DEPTHS = {"step_ka": 1, "step_kb": 1, "depth_a1": 2, "depth_b1": 2, "db_l0a": 2, "db_l0b": 2, "db_l0c": 1}
MATMUL = {"type": "matmul", "soc": "910B3", "M": 1024, "N": 1024, "K": 512, "tiling": BLOCKS | DEPTHS}


def all_causes(report):
    return [finding.cause for finding in report.findings]


@pytest.mark.parametrize(
    ("log", "given", "access", "verdict"),
    [
        (dump(UB_OVERRUN), TOO_LARGE, "access-past-buffer", "tiling"),
        (dump(BAD_GM), OVERRUNS | {"handles_tails": False}, "access-past-tensor", "tiling"),
        (dump(BAD_GM), OVERRUNS, "access-past-tensor", "likely_tiling"),
        (dump(MISALIGNED), vector(16000, 8, 10, 2, 100), "access-misaligned", "tiling"),
        (dump(("0x80000", "0", "0")), MATMUL, "access-past-buffer", "tiling"),
        (RAISED, TOO_LARGE, "access-past-buffer", "likely_tiling"),
        ("error code is 507015", MATMUL, "access-past-buffer", "likely_tiling"),
    ],
)
def test_a_fault_that_the_tiling_explains_gets_the_access_and_a_repair_that_passes(log, given, access, verdict):
    report = report_on(log, given=given)
    assert report.findings[0].tiling_related is True
    assert (report.findings[1].cause, report.detail.verdict) == (access, verdict)
    assert set(report.repair.patch) == {"tiling"}
    assert check_tiling(apply_patch(given, report.repair.patch)).status == "ok"


def test_an_overflow_is_drawn():
    (use,) = report_on(RAISED, given=TOO_LARGE).detail.memories
    assert (use.memory, use.used) == ("UB", 393216)


def test_a_mistake_of_another_kind_is_not_said_to_explain_the_log():
    report = report_on(dump(MISALIGNED), given=TOO_LARGE)
    assert report.findings[0].tiling_related is None
    assert "log-points-elsewhere" in all_causes(report) and report.repair


@pytest.mark.parametrize("log", ["NPU out of memory.", "EI0006: Getting socket times out.", "sync failed: 507054"])
def test_even_a_broken_tiling_is_not_blamed_for_memory_the_network_or_hardware(log):
    report = report_on(log, given=TOO_LARGE)
    assert len(causes(report)) == 1 and report.findings[0].tiling_related is False
    assert report.repair is None
    assert all_causes(report)[1] == "log-points-elsewhere" and "ub-overflow" in all_causes(report)


def test_a_legal_tiling_gets_checks_ranked_for_the_fault_and_the_two_questions():
    report = report_on(dump(BAD_GM), given=LEGAL)
    verdict, questions = report.findings[1], [found for found in report.findings if found.severity == "warning"]
    assert report.repair is None and verdict.cause == "tiling-not-at-fault"
    assert "GM offsets" in word(verdict.fixes[0].title)
    assert "Buffers that" in word(report_on(dump(UB_OVERRUN), given=LEGAL).findings[1].fixes[0].title)
    assert [question.facts["missing"] for question in questions] == ["ub_buffers", "handles_tails"]


def test_the_answers_change_the_verdict():
    own_buffers = LEGAL | {"ub_buffers": [{"name": "table", "bytes": 196000}], "handles_tails": False}
    assert report_on(dump(UB_OVERRUN), given=own_buffers).detail.verdict == "tiling"
    report = report_on(dump(BAD_GM), given=OVERRUNS | {"handles_tails": True, "ub_buffers": []})
    assert report.detail.verdict == "legal" and "kernel-facts-needed" not in all_causes(report)


def test_a_legal_tiling_is_not_blamed_for_a_tiling_function_that_refused():
    assert report_on("error code is 561002", given=LEGAL).detail.verdict == "legal"


def test_an_input_with_no_tiling_clears_nothing():
    report = report_on(RAISED, given={"type": "vector", "total_length": 16384})
    assert report.detail.verdict is None and "no-tiling-to-walk" in all_causes(report)


def test_an_unreadable_input_is_an_error_that_keeps_the_logs_finding():
    report = report_on(RAISED, given={"type": "vectr", "total_length": 64})
    assert report.exit_status == 2 and "vector-core-exception" in causes(report)


def test_the_guide_has_twelve_symptoms_with_steps_commonest_first():
    names = list(all_symptoms())
    assert len(names) == 12 and names[:2] == ["wrong-results", "too-slow"]
    assert all(follow_symptom(name).findings[0].fixes for name in names)


@pytest.mark.parametrize(
    ("symptom", "given", "shown"),
    [
        ("wrong-results", vector(17000, 8, 8, 2, 128), "dropped-tail"),
        ("too-slow", vector(2**24, 8, 8192, 2, 128), "faster-tiling"),
        ("overrun", TOO_LARGE, "access-past-buffer"),
        ("unaligned-address", vector(16000, 8, 10, 2, 100), "access-misaligned"),
    ],
)
def test_a_symptom_runs_its_checks_on_the_tiling(symptom, given, shown):
    assert all_causes(follow_symptom(symptom, given=given))[0] == shown


def test_a_mistake_is_blamed_only_for_a_symptom_that_it_can_cause():
    drops_the_tail = vector(17000, 8, 8, 2, 128)
    assert follow_symptom("wrong-results", given=drops_the_tail).detail.verdict == "likely_tiling"
    assert follow_symptom("too-slow", given=drops_the_tail).detail.verdict == "two_faults"


def test_a_symptom_says_which_checks_passed_and_skips_those_that_cannot_apply():
    assert "shows none of these" in word(follow_symptom("wrong-results", given=LEGAL).findings[-1].message)
    assert all_causes(follow_symptom("operator-not-found", given=TOO_LARGE)) == ["symptom-operator-not-found"]
