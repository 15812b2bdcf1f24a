import pytest

from benchmarks.gettiling import parse_calls
from tiling_tui.cann.gettiling.calls import MULTI_CORE_API, CallError, call_text, make_call
from tiling_tui.cann.gettiling.moves import CallEdit, apply_edits
from tiling_tui.cann.gettiling.prediction import replay
from tiling_tui.chips.table import find_chip


def replayed(calls):
    return replay(find_chip("910B3"), MULTI_CORE_API, parse_calls(calls))


@pytest.mark.parametrize(
    ("name", "args", "keywords"),
    [
        ("SetAType", ["AscendC::TPosition::GM", "CubeFormat::ND", "matmul_tiling::DataType::DT_BF16"], {}),
        ("set_a_type", ["host.TPosition.GM"], {"type": "ND", "data_type": "DT_BFLOAT16", "is_trans": 0}),
        ("set_a_type", [0, 0, 33], {"isTrans": False}),
    ],
)
def test_every_spelling_gives_the_same_call(name, args, keywords):
    assert make_call(name, args, keywords)[:2] == ("set_a_type", ("GM", "ND", "bfloat16", False))


@pytest.mark.parametrize(
    ("name", "args", "keywords", "reason"),
    [
        ("SetShap", [], {}, "misspelt"),
        ("SetShape", [1, 2], {}, "missing"),
        ("SetShape", [1, 2, 3], {"m": 1}, "keyword"),
        ("SetDim", [2**31], {}, "integer"),
        ("SetDim", [True], {}, "integer"),
        ("SetOrgShape", [1, 2, 3, 4, 5], {}, "too-many"),
        ("SetTraverse", [True], {}, "choice"),
    ],
)
def test_a_call_that_would_not_compile_is_refused(name, args, keywords, reason):
    with pytest.raises(CallError) as caught:
        make_call(name, args, keywords)
    assert caught.value.reason == reason


def test_a_call_is_written_back_in_either_language():
    call = make_call("set_b_type", ["GM", "NZ", "float32", True])
    assert call_text(call, "cpp") == "SetBType(TPosition::GM, CubeFormat::NZ, DataType::DT_FLOAT, true)"
    assert call_text(call, "pyasc") == "set_b_type(host.TPosition.GM, host.CubeFormat.NZ, host.DataType.DT_FLOAT, True)"


@pytest.mark.parametrize(
    ("arguments", "code", "fixed"),
    [("128 256 -1", 0, (128, 256, -1)), ("128 250 64", -1, (128, -1, -1)), ("128 256 0", -1, (-1, -1, -1))],
)
def test_fix_split_keeps_the_sides_before_a_bad_one_unless_that_is_zero(arguments, code, fixed):
    tiler, returns = replayed(f"set_fix_split {arguments}")
    assert (returns, tiler.fixed) == ((code,), fixed)


def test_base_k_is_checked_against_the_type_set_so_far():
    assert replayed("set_fix_split 16 16 8;set_a_type GM ND half;set_fix_split 16 16 8")[1] == (0, 0, -1)


def test_buffer_sizes_only_shrink_and_a_refused_call_applies_nothing():
    tiler, returns = replayed("set_buffer_space 131080;set_buffer_space 262144 1024;set_buffer_space -1 -1 196608")
    assert returns == (0, -1, -1)
    assert (tiler.sizes["L1"], tiler.sizes["L0C"]) == (131072, 131072)


def test_void_setters_return_nothing_and_enable_bias_defaults_to_off():
    tiler, returns = replayed("enable_bias true;enable_bias;set_matmul_config_params;enable_multi_core_split_k true")
    assert (returns, tiler.has_bias) == ((0, 0, None, None), False)


def test_edits_count_in_the_calls_as_given():
    a, b, c, d = parse_calls("set_dim 1;set_dim 2;set_dim 3;set_dim 4")
    assert apply_edits([a, b], [CallEdit(0, None), CallEdit(1, c), CallEdit(2, d, inserts=True)]) == (c, d)
