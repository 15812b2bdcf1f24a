import pytest

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.core.catalogue import word
from tiling_tui.cycles.pricing import VECTOR_OPS, op_refusal, vector_op_cycles


def test_up_to_255_repeats_the_price_is_the_july_models():
    assert vector_op_cycles("TADD", "float32", 255 * 64) == 534
    assert vector_op_cycles("TEXP", "float32", 256) == 39


def test_past_255_repeats_it_goes_on_counting():
    counter_mode, head_and_tail = 4 + 16, 10 + 14
    assert vector_op_cycles("TADD", "float32", 1000 * 64) == counter_mode + head_and_tail + 2 * 1000


@pytest.mark.parametrize("op", VECTOR_OPS)
def test_more_repeats_always_cost_more(op):
    for dtype in (dtype for dtype in BYTES if not op_refusal(op, dtype)):
        prices = [vector_op_cycles(op, dtype, repeats * 256) for repeats in (1, 2, 63, 64, 127, 128, 255, 256, 4000)]
        assert prices == sorted(set(prices)), dtype


def test_a_refusal_says_what_is_taken():
    assert word(op_refusal("TEXP", "int32")) == "TEXP takes float16, float32, not int32."
    assert op_refusal("TMATMUL", "float16")
    with pytest.raises(ValueError):
        vector_op_cycles("TEXP", "int32", 64)
