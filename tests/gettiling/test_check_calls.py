import json
from pathlib import Path

import pytest

from tiling_tui.chips.table import find_chip
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.source import source_from
from tiling_tui.jobs.check import check
from tiling_tui.jobs.check_calls import check_calls
from tiling_tui.render.gettiling_text import comparison_lines

EXAMPLE = source_from("calls.json", (Path(__file__).parents[2] / "examples" / "calls.json").read_bytes())


def test_the_example_fails_on_its_line_and_its_repair_passes():
    report = check_calls(EXAMPLE)
    assert (report.status, report.fields["get_tiling"], report.fields["setter_returns"]) == ("illegal", -1, [0] * 7)
    assert report.findings[0].evidence[0].line == 11
    repaired = check_calls(apply_patch(json.loads(EXAMPLE.text), report.repair.patch))
    assert (repaired.status, repaired.findings, repaired.fields["certain"]) == ("ok", (), True)


def test_a_repair_keeps_the_users_spelling_of_the_rest():
    calls = [["SetDim", "1"], ["SetShape", "1,024", 40, {"k": 64}], ["SetFixSplit", 128, 128]]
    report = check_calls({"id": "a", "Calls": calls})
    assert report.fields["id"] == "a"
    assert report.repair.patch == {"Calls": [*calls[:2], ["set_fix_split", 128, 48, -1]]}


def test_the_first_get_tiling_that_fails_decides_and_the_repair_mends_the_later_ones_too():
    first = [["set_dim", 1], ["set_shape", 512, 512, 64], ["set_fix_split", 256, 256], ["get_tiling"]]
    document = {"calls": [*first, ["set_shape", 32, 32, 64], ["set_fix_split", 64, 32], ["get_tiling"]]}
    report = check_calls(document)
    assert report.findings[0].cause == "fix-split-exceeds-l0c"
    assert report.fields["setter_returns"] == [0, 0, 0, -1, 0, 0, -1]
    assert check_calls(apply_patch(document, report.repair.patch)).status == "ok"


def test_canns_tiling_and_its_time_stand_beside_ours():
    half = [["set_a_type", "GM", "ND", "half"], ["set_b_type", "GM", "ND", "half"]]
    report = check_calls({"soc": "910B4", "calls": [["set_dim", 20], *half, ["set_shape", 1024, 640, 256]]})
    theirs, ours = report.fields["predicted_tiling"], report.fields["best"]
    assert (theirs["used_core_num"], theirs["single_core_n"], theirs["depth_b1"]) == (16, 320, 8)
    assert ours["used_core_num"] <= 20 and ours["estimate"]["time_us"] <= report.fields["estimate"]["time_us"]
    lines = list(comparison_lines(report))
    assert lines[0].split() == ["Tiling", "CANN's", "Ours"] and "128 x 320 x 256" in lines[2]


def test_a_record_with_calls_is_a_list_of_calls_whatever_else_it_holds():
    record = {"type": "matmul", "calls": [["set_shape", 0, 64, 64]], "tiling": {"baseM": 16}, "get_tiling": 0}
    assert check(source_from("record.json", json.dumps(record))).fields["get_tiling"] == -1


def test_a_crash_has_no_return_value():
    report = check_calls({"calls": [["set_dim", -1], ["set_shape", 64, 64, 64]]})
    assert (report.status, report.fields["get_tiling"], report.findings[0].cause) == (
        "illegal",
        None,
        "get-tiling-crash",
    )


def test_the_chosen_chip_overrides_the_documents():
    report = check_calls(EXAMPLE, chip=find_chip("310P3"))
    assert report.fields["soc"] == "Ascend310P3"
    assert "chip-assumed" in [finding.cause for finding in report.findings]


@pytest.mark.parametrize(
    ("document", "causes"),
    [
        ({}, ["field-missing"]),
        ({"calls": [], "soc": "911", "api": "Matmul"}, ["soc-unknown", "value-invalid"]),
        ({"calls": [["set_dim"], "set_dim", ["set_dim", 1.5]]}, ["setter-call-invalid"] * 3),
        ({"calls": [["set_dim", 1]] * 201}, ["setter-call-invalid"]),
    ],
)
def test_every_fault_of_a_document_is_reported_at_once(document, causes):
    report = check_calls(document)
    assert (report.exit_status, [finding.cause for finding in report.findings]) == (2, causes)
