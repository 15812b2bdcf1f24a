import json
import math
import pickle
import random

import pytest

from tests.inputs.documents import MATMUL, VECTOR, causes, main_message, read_text
from tiling_tui.core.catalogue import LANGUAGES, UNKNOWN_FIGURE, set_language
from tiling_tui.core.findings import errors
from tiling_tui.core.patches import apply_patch
from tiling_tui.inputs.problem import read_problem
from tiling_tui.render.plain_text import findings_text


def test_defaults():
    problem = read_problem(MATMUL | {"a_dtype": None, "timeout_ms": "default"}).problem
    assert (problem.a_dtype, problem.c_dtype, problem.optimize, problem.timeout_ms) == (
        "float16",
        "float32",
        True,
        10000,
    )
    quantised = read_problem(MATMUL | {"a_dtype": "i8", "b_dtype": "torch.int8", "has_bias": True}).problem
    assert (quantised.c_dtype, quantised.bias_dtype) == ("int32", "int32")


@pytest.mark.parametrize(
    "spelling", ["BF16", "torch.bfloat16", "ge::DT_BF16", "DT_BFLOAT16", "bfloat16_t", "ACL_BF16", "at::kBFloat16"]
)
def test_dtypes_as_frameworks_spell_them(spelling):
    assert read_problem(VECTOR | {"dtype": spelling}).problem.dtype == "bfloat16"


def test_our_own_fields():
    problem = read_problem(
        MATMUL
        | {
            "Kernel": "MIX",
            "fixed": {"baseM": "128", "step_k_a": 2, "schedule": "round-robin", "base_n": None},
            "require": "M % baseM == 0; base_n >= 64",
            "ub_buffers": [{"name": "c", "bytes": "base_m * 4", "count": "2"}, {"Bytes": "8 KiB"}],
        }
    ).problem
    assert (problem.kernel, problem.fixed) == ("mix", {"base_m": 128, "step_ka": 2, "schedule": 1})
    assert [condition.names for condition in problem.require] == [{"M", "base_m"}, {"base_n"}]
    assert [(b.bytes.evaluate({"base_m": 16}), b.copies) for b in problem.ub_buffers] == [(64, 2), (8192, 1)]
    assert read_problem(VECTOR | {"ops": "exp, TAdd"}).problem.ops == ("Exp", "TADD")
    assert read_problem({"type": "pdist", "rows": 8, "cols": 8, "p": "inf"}).problem.p == math.inf


def test_a_whole_cube_tiling_is_read_in_canns_names():
    tiling = {"usedCoreNum": 16, "M": 1024, "Ka": 256, "baseM": 128, "dbL0C": 1, "isBias": 1, "shareL1Size": 4096}
    reading = read_problem(MATMUL | {"tiling": tiling | {"ALayoutInfoB": 0, "depthAL1CacheUB": 0}})
    assert (causes(reading), reading.problem.has_bias) == ([], True)
    assert reading.problem.tiling == {"used_core_num": 16, "base_m": 128, "db_l0c": 1}
    assert causes(read_problem(MATMUL | {"has_bias": False, "tiling": tiling})) == ["tiling-disagrees"]


def test_every_fault_is_reported_at_once_with_its_line_and_one_repair_mends_them():
    reading = read_text(
        """{
        "TYPE": "matmull", "m": 1024, "N": 640, "K": 256,
        "A_Dtype": "flaot16",
        "LOC_SIZE": 131072,
        "Fixed": {"bsaeM": 128},
        "require": ["base_n >= 64",
                    "M / base_m = 8"],
        "aic_core_num": 0,
        "author": "me"
        }"""
    )
    places = {found.facts["field"]: found.evidence[0].line for found in errors(reading.findings)}
    assert places == {"type": 2, "a_dtype": 3, "LOC_SIZE": 4, "fixed.bsaeM": 5, "require[1]": 7, "aic_core_num": 8}
    assert all(found.fixes[0].verified for found in reading.findings)
    assert reading.repair.applicability == "confirm"
    assert reading.repair.patch == {
        "TYPE": "matmul", "A_Dtype": "float16", "LOC_SIZE": None, "L0C_SIZE": 131072, "aic_core_num": None,
        "Fixed": {"bsaeM": None, "base_m": 128}, "require": ["base_n >= 64", "M // base_m == 8"],
    }  # fmt: skip


def test_a_patch_is_respelt_as_the_user_wrote_the_document():
    reading = read_problem({"type": "matmul", "m": 64, "N": 64, "K": 64, "Fixed": {"baseM": 256}, "l1_size": None})
    patch = reading.user_patch({"M": 128, "fixed": {"base_m": None, "base_n": 32}, "L1_SIZE": 524032})
    assert patch == {"m": 128, "Fixed": {"baseM": None, "base_n": 32}, "l1_size": 524032}
    assert read_problem(apply_patch(reading.document, patch)).problem.fixed == {"base_n": 32}


@pytest.mark.parametrize(
    ("changes", "cause", "field", "repair"),
    [
        ({"K": None}, "field-missing", "K", None),
        ({"type": None}, "field-missing", "type", "safe"),
        ({"n": 64}, "field-repeated", "N", None),
        ({"optimize": True, "OPTIMIZE": True}, "field-repeated", "optimize", "safe"),
        ({"dtype": "bf16"}, "field-misspelt", "dtype", "safe"),
        ({"transpose_b": True}, "field-misspelt", "transpose_b", "safe"),
        ({"fixed": {"tile_length": 8}}, "field-not-allowed", "fixed.tile_length", None),
        ({"fixed": "base_m=128"}, "value-invalid", "fixed", "confirm"),
        ({"K": 25.6}, "value-invalid", "K", None),
        ({"has_bias": "ture"}, "value-invalid", "has_bias", "safe"),
        ({"a_dtype": "float8"}, "value-invalid", "a_dtype", "confirm"),
        ({"soc": "Ascned910B3"}, "soc-unknown", "soc", "safe"),
        ({"soc": "310Q3"}, "soc-unknown", "soc", None),
        ({"M": 2**31}, "value-out-of-range", "M", None),
        ({"aic_core_num": 4097}, "value-out-of-range", "aic_core_num", "safe"),
        ({"UB_SIZE": 2**30 + 1}, "value-out-of-range", "UB_SIZE", "safe"),
        ({"ub_buffers": [{"bytes": "2 GiB"}]}, "value-out-of-range", "ub_buffers[0].bytes", None),
        ({"timeout_ms": -1}, "value-out-of-range", "timeout_ms", "safe"),
        ({"require": ["__import__('os')"]}, "expression-invalid", "require[0]", None),
        ({"a_dtype": "int8"}, "dtype-combination", "b_dtype", "confirm"),
    ],
)
def test_an_error_names_its_field_and_is_repaired_only_when_the_meaning_is_clear(changes, cause, field, repair):
    reading = read_problem(MATMUL | changes)
    assert (causes(reading), reading.findings[0].facts["field"], reading.problem) == ([cause], field, None)
    assert field in main_message(reading)
    assert (reading.repair and reading.repair.applicability) == repair


def test_a_guess_that_cannot_work_is_not_offered():
    fixes = read_problem(MATMUL | {"type": "conv"}).findings[0].fixes
    assert [fix.patch for fix in fixes if fix.patch] == [{"type": "matmul"}]


def test_the_largest_shapes_are_accepted():
    assert read_problem(MATMUL | {"M": 2**31 - 1}).problem
    assert read_problem(VECTOR | {"total_length": 2**48}).problem
    assert causes(read_problem(VECTOR | {"total_length": 2**48 + 1})) == ["value-out-of-range"]


def test_a_field_given_twice_shows_both_lines():
    reading = read_text('{"type": "vector",\n"total_length": 64,\n"total_length": 128}')
    assert [evidence.line for evidence in reading.findings[0].evidence] == [2, 3]
    assert [fix.patch for fix in reading.findings[0].fixes] == [{"total_length": 64}, {"total_length": 128}]


def test_keeping_one_of_two_objects_does_not_join_them():
    reading = read_text(json.dumps(MATMUL)[:-1] + ', "fixed": {"base_m": 32}, "fixed": {"base_n": 64}}')
    kept = [apply_patch(reading.document, fix.patch)["fixed"] for fix in reading.findings[0].fixes]
    assert kept == [{"base_m": 32}, {"base_n": 64}]


def test_two_long_values_that_differ_only_at_the_end_are_still_in_doubt():
    start = "M + " * 30
    reading = read_problem(MATMUL | {"require": f"{start}1 > 0", "Require": f"{start}2 > 0"})
    assert (causes(reading), reading.repair) == (["field-repeated"], None)


def test_other_unknown_fields_only_warn_and_the_id_survives_an_error():
    assert causes(read_problem(MATMUL | {"layer": 3, "_why": "x", "total_length": 5})) == ["field-unknown"] * 2
    assert read_problem({"id": [7, "x"], "type": "matmul"}).canonical["id"] == [7, "x"]


NAMES = [
    "type", "Tpye", "M", "m", "K", "total_length", "rows", "cols", "soc", "a_dtype", "B_dtype", "dtype", "has_bias",
    "fixed", "Fixed", "fixd", "require", "ub_buffers", "tiling", "ops", "op", "p", "temp_buf_dtypes", "UB_SIZE",
    "LOC_SIZE", "aiv_core_num", "timeout_ms", "base_m", "dequant", "bias_dtype", "whatever",
]  # fmt: skip
VALUES = [
    None, True, 0, -4, 64, 192, 2.5, 2**70, "", "x", "1.024", "int8", "flaot32", "vector", "reduce", "310P3", "91OB3",
    "fp16 int9", "TEXP TFOO", "base_m / 2 > 4; M = 1", [], [None, "half", 3], ["TEXP", "nope", "exp"], {}, [[]],
    {"baseM": "x", "base_m": 4}, {"bsae_n": 4, "M": 3}, {"size": 64}, [{"bytes": "M/2", "cuont": 2, "z": 1}, 7],
]  # fmt: skip


def test_on_random_documents_every_verified_fix_and_repair_does_what_it_says():
    rng, repaired = random.Random(11), 0
    for _ in range(500):
        document = rng.choice([MATMUL, VECTOR]) | {rng.choice(NAMES): rng.choice(VALUES) for _ in range(3)}
        reading = pickle.loads(pickle.dumps(read_text(json.dumps(document, indent=1))))
        assert causes(reading) == causes(read_problem(document, with_fixes=False))
        assert (reading.problem is None) == bool(errors(reading.findings))
        for language in LANGUAGES:
            set_language(language)
            assert UNKNOWN_FIGURE not in findings_text(reading.findings), document
        for found in reading.findings:
            for fix in (fix for fix in found.fixes if fix.patch is not None):
                left = read_problem(apply_patch(document, fix.patch), with_fixes=False).findings
                assert fix.verified and (found.cause, found.facts) not in [(f.cause, f.facts) for f in left]
                assert (fix.applicability == "confirm") == (fix.kernel_change is not None)
        if reading.repair:
            repaired += 1
            assert read_problem(apply_patch(document, reading.repair.patch)).problem, document
    assert repaired > 20


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("base_m * base_n >= 16,384", "base_m * base_n >= 16384"),
        ("base_m * base_n * 4 <= 64KB", "base_m * base_n * 4 <= 65536"),
        ("schedule == 'static'", "schedule == 0"),
        ("base_m >= 64且base_n >= 64", "base_m >= 64 and base_n >= 64"),
    ],
)
def test_a_condition_in_everyday_spelling_is_corrected(written, meant):
    assert read_problem(MATMUL | {"require": [written]}).repair.patch == {"require": [meant]}


def test_a_type_that_we_lack_is_not_taken_for_a_typo():
    reading = read_problem(VECTOR | {"dtype": "int4"})
    assert "no rules here" in main_message(reading)
    assert reading.repair == ({"dtype": "int8"}, "confirm")
