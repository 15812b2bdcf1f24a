import json
from pathlib import Path

import pytest

from tiling_tui.chips.table import HARDWARE_FIELDS, find_chip
from tiling_tui.core.patches import apply_patch
from tiling_tui.jobs.validate import validate

MATMUL = {"type": "matmul", "M": 64, "N": 48, "K": 32}
VECTOR = {"type": "vector", "total_length": 16384}
OUT = Path("out.json")


def written():
    return json.loads(OUT.read_text())


def test_it_writes_every_original_field_and_no_other(run):
    given = MATMUL | {
        "soc": "910b3",
        "A_dtype": "half",
        "trans_a": False,
        "handles_tails": True,
        "require": [],
        "_a": 1,
    }
    ran = run("validate", "-", "-o", OUT, "--json", stdin=given)
    original = {"a_dtype", "b_dtype", "c_dtype", "has_bias", "optimize", "timeout_ms", *HARDWARE_FIELDS, *MATMUL}
    assert (ran.status, set(written()), ran.result["input"]) == (0, original, written())
    assert (written()["a_dtype"], written()["L2_SIZE"]) == ("float16", 201326592)
    assert "own-fields-kept" not in ran.causes


@pytest.mark.parametrize(
    "given",
    [
        MATMUL | {"soc": "Ascend310P3"},
        MATMUL | {"trans_b": True, "fixed": {"base_m": 32}, "require": ["base_n >= 32"]},
        VECTOR | {"handles_tails": True, "ops": ["TEXP"], "ub_buffers": [{"name": "t", "bytes": 64, "count": 1}]},
        {"type": "reduce", "rows": 8, "cols": 64, "op": "max"},
        {"type": "pdist", "rows": 8, "cols": 64, "p": "inf"},
    ],
)
def test_own_fields_stay_with_a_note_and_the_file_solves_alike(run, given):
    assert "own-fields-kept" in run("validate", "-", "-o", OUT, "--json", stdin=given).causes
    assert written().items() >= given.items()
    before, after = run("solve", "-", stdin=given).result, run("solve", OUT).result
    assert {**before, "findings": 0, "solve_time_ms": 0} == {**after, "findings": 0, "solve_time_ms": 0}


def test_with_no_output_the_document_goes_to_standard_output(run):
    ran = run("validate", "-", stdin=VECTOR)
    assert ran.result["UB_SIZE"] == 196352 and "Ascend910B4-1" in ran.err
    assert run("validate", "-", stdin={"type": "vector"})[:2] == (2, "")


def test_a_problem_that_does_not_solve_is_not_written(run):
    ran = run("validate", "-", "-o", OUT, "--fix", stdin=VECTOR | {"fixed": {"tile_length": 100}})
    assert (ran.status, OUT.exists()) == (1, False)
    assert "Nothing was written" in ran.out


def test_fix_applies_typos_and_slips_and_keeps_a_deliberate_figure(run):
    given = MATMUL | {"a_dtype": "flaot16", "LOC_SIZE": 128, "UB_SIZE": 262144, "aic_core_num": 8}
    assert "--fix" in run("validate", "-", "-o", OUT, stdin=given).out and not OUT.exists()
    ran = run("validate", "-", "-o", OUT, "--fix", "--json", stdin=given)
    mended = {"a_dtype": "float16", "L0C_SIZE": 131072, "UB_SIZE": 196352}
    assert written().items() >= (mended | {"aic_core_num": 8}).items()
    assert ran.result["applied"] == mended | {"LOC_SIZE": None}
    assert ran.causes.count("fix-applied") == 4


def test_fix_raises_a_small_figure_when_nothing_else_solves(run):
    assert run("validate", "-", "-o", OUT, "--fix", stdin=MATMUL | {"L0A_SIZE": 100}).status == 0
    assert written()["L0A_SIZE"] == 65536


def test_fix_never_chooses_between_two_values(run):
    given = '{"type": "vector", "dtype": "flaot16", "total_length": 64, "total_length": 128}'
    assert (run("validate", "-", "-o", OUT, "--fix", stdin=given).status, OUT.exists()) == (2, False)


def test_what_fix_leaves_is_repaired_on_the_document_as_written(run):
    given = VECTOR | {"dtype": "flaot16", "Fixed": {"tileLength": 100}}
    repair = run("validate", "-", "--fix", "--json", stdin=given).result["repair"]
    assert run("solve", "-", stdin=apply_patch(given, repair)).status == 0


def test_a_file_is_replaced_only_on_request(run):
    OUT.write_text("mine")
    assert run("validate", "-", "-o", OUT, "--json", stdin=VECTOR).causes[0] == "output-not-written"
    assert OUT.read_text() == "mine"
    assert run("validate", "-", "-o", OUT, "--force", stdin=VECTOR).status == 0
    assert run("validate", OUT, "-o", OUT).status == 0


@pytest.mark.parametrize("target", ["absent/out.json", ".", "/dev/full"])
def test_a_failed_write_is_a_finding(run, target):
    ran = run("validate", "-", "-o", target, "--json", stdin=VECTOR)
    assert (ran.status, ran.causes[0]) == (2, "output-not-written")


def test_a_chip_that_the_table_lacks_is_written_under_its_familys_name():
    listed = find_chip("310P3")
    unlisted = listed._replace(soc="Ascend310P9", hardware=listed.hardware._replace(aiv_core_num=6))
    written = validate({"type": "vector", "total_length": 4096}, chip=unlisted).fields["input"]
    assert (find_chip(written["soc"]).family, written["aiv_core_num"]) == ("Ascend310P", 6)
