import pytest

from tests.inputs.documents import MATMUL, VECTOR, causes, main_message
from tiling_tui.chips.table import all_chips, find_chip
from tiling_tui.inputs.problem import read_problem


def figures_of(soc):
    return find_chip(soc).hardware._asdict()


@pytest.mark.parametrize("name", ["Ascend910B3", "910b3", "ASCEND 910-B3", "昇腾９１０Ｂ３"])
def test_soc_supplies_what_the_document_leaves_out(name):
    reading = read_problem(MATMUL | {"soc": name, "L1_TO_L0_BW": 128})
    assert reading.findings == ()
    assert reading.problem.hardware == find_chip("910B3").hardware._replace(L1_TO_L0_BW=128)


def test_a_chosen_chip_overrides_the_document_and_says_so():
    reading = read_problem(MATMUL | {"soc": "910B3"}, chip=find_chip("910B1"))
    assert reading.problem.hardware.aic_core_num == 24
    assert "Ascend910B3" in main_message(reading) and "Ascend910B1" in main_message(reading)


def test_a_note_names_the_assumed_chip_only_when_a_figure_that_matters_was_defaulted():
    assert "Ascend910B4-1" in main_message(read_problem(VECTOR))
    assert read_problem(VECTOR | {"UB_SIZE": 196352, "aiv_core_num": 40}).findings == ()


@pytest.mark.parametrize(
    ("figure", "cause", "words", "real"),
    [
        ({"UB_SIZE": 192}, "hardware-unit-slip", "192 KiB", 196352),
        ({"L2_SIZE": 168}, "hardware-unit-slip", "168 MiB", 176160768),
        ({"HBM_SIZE": 65536}, "hardware-unit-slip", "another unit", 2**35),
        ({"UB_SIZE": "256 KiB"}, "hardware-mismatch", "Ascend310P", 196352),
        ({"L1_SIZE": 524288}, "hardware-mismatch", "524288 - 256 = 524032", 524032),
        ({"UB_ALIGN": 48}, "hardware-mismatch", "has 32", 32),
        ({"aiv_core_num": 8}, "hardware-below-chip", "part of it", 40),
    ],
)
def test_a_slip_is_used_as_written_with_a_warning_and_the_real_figure(figure, cause, words, real):
    reading = read_problem(VECTOR | figure)
    [field] = figure
    assert causes(reading) == [cause] and words in main_message(reading)
    assert getattr(reading.problem.hardware, field) != real
    fix = reading.findings[0].fixes[0]
    assert (fix.patch, fix.applicability, fix.verified) == ({field: real}, "safe", True)


@pytest.mark.parametrize(
    "chip", [chip for chip in all_chips() if chip.traits.rules_verified], ids=lambda chip: chip.soc
)
def test_a_chips_own_figures_name_its_rules_and_hold_no_slip(chip):
    reading = read_problem(MATMUL | chip.hardware._asdict())
    assert (
        reading.chip.traits.original_fields_suffice
        if chip.traits.original_fields_suffice
        else reading.chip.family == chip.family
    )
    assert causes(reading) == ([] if chip.traits.original_fields_suffice else ["chip-inferred"])


def test_a_slip_is_mended_to_the_chip_that_the_other_figures_name():
    reading = read_problem(MATMUL | figures_of("310P3") | {"L0C_SIZE": 256})
    assert (reading.chip.family, reading.findings[0].fixes[0].patch) == ("Ascend310P", {"L0C_SIZE": 262144})


def test_fewer_cores_alone_do_not_name_another_family():
    assert read_problem(MATMUL | {"aic_core_num": 8, "aiv_core_num": 16}).chip.traits.original_fields_suffice


def test_another_chips_figures_under_a_named_chip_each_get_a_warning():
    reading = read_problem(MATMUL | figures_of("310P3") | {"soc": "910B3"})
    assert {"L0C_SIZE", "L1_SIZE", "UB_SIZE", "aic_core_num"} <= {found.facts["field"] for found in reading.findings}
    assert reading.chip.soc == "Ascend910B3"
