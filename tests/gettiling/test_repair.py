import random

import pytest

from benchmarks.gettiling import kept_cases, parse_calls
from tiling_tui.cann.gettiling.calls import APIS, ENUMS, MULTI_CORE_API, SETTERS, call_text, make_call
from tiling_tui.cann.gettiling.moves import apply_edits
from tiling_tui.cann.gettiling.repair import review
from tiling_tui.cann.gettiling.verdict import judge
from tiling_tui.chips.table import all_chips, find_chip
from tiling_tui.core.catalogue import UNKNOWN_FIGURE, word
from tiling_tui.core.findings import errors
from tiling_tui.render.plain_text import findings_text

HALF = "set_a_type GM ND half;set_b_type GM ND half"
NUMBERS = (
    -1,
    -1,
    -1,
    0,
    1,
    8,
    16,
    20,
    64,
    100,
    128,
    256,
    512,
    1000,
    2048,
    65536,
    131072,
    -16,
    -64,
    2**31 - 1,
    -(2**31),
)


def reviewed(calls, **options):
    return review(find_chip("910B3"), MULTI_CORE_API, parse_calls(calls), **options)


def new_calls(repair):
    return [call_text(edit.call) for edit in repair.edits]


def random_calls(rng):
    def argument(kind):
        if kind in ENUMS:
            return rng.choice(list(ENUMS[kind])[: rng.choice((1, 5, 20))])
        return rng.choice(NUMBERS if kind == "int" else (False, True))

    usual = ["set_dim", "set_fix_split", "set_buffer_space", "set_matmul_config_params", "get_tiling"]
    names = rng.choices([*SETTERS, *usual * 3], k=rng.randrange(7))
    calls = [make_call(name, [argument(parameter.kind) for parameter in SETTERS[name].parameters]) for name in names]
    return [make_call("set_shape", rng.choices((1, 77, 256, 1000, 4096, 2**31 - 1), k=3)), *calls]


def check_every_fix(chip, api, calls):
    result = review(chip, api, calls, may_use_new_object=True)
    assert UNKNOWN_FIGURE not in findings_text(result.verdict.findings)
    for finding in result.verdict.findings:
        for repair in result.repairs_of(finding):
            assert apply_edits(calls, repair.edits) == repair.calls
            after = judge(chip, api, repair.calls)
            assert (after.code, errors(after.findings), after.certain) == (0, [], repair.certain)
    return result


def test_every_recorded_failure_is_repaired_unless_its_shape_is_missing():
    for case in (case for case in kept_cases() if case.code != 0):
        result = check_every_fix(case.chip, case.api, case.calls)
        assert result.repair or result.verdict.code == 0 or min(result.verdict.settings.whole) < 1


@pytest.mark.parametrize("seed", range(4))
def test_any_calls_on_any_chip_get_a_verdict_and_only_fixes_that_pass(seed):
    rng = random.Random(seed)
    chips = [*all_chips(), *[find_chip(soc) for soc in ("910B1", "310P3", "310B1")] * 30]
    for _ in range(50):
        check_every_fix(rng.choice(chips), rng.choice((*APIS, *[MULTI_CORE_API] * 4)), random_calls(rng))


def test_the_fixed_block_is_kept_where_it_can_be():
    result = reviewed(f"set_dim 20;{HALF};set_shape 512 512 512;set_fix_split 128 256")
    assert new_calls(result.repair) == ["SetDim(8)"]
    assert result.repair.certain
    result = reviewed(f"set_dim 16;{HALF};set_shape 2048 128 512;set_fix_split 128 128")
    assert new_calls(result.repair) == ["SetSingleShape(128, 128, 512)"]


def test_a_changed_block_is_warned_about_and_called_predicted():
    fix = reviewed("set_dim 1;set_shape 40 512 64;set_fix_split 128 256").verdict.findings[0].fixes[0]
    assert (
        word(fix.title)
        == "Change SetFixSplit(128, 256, -1) to SetFixSplit(48, 256, -1). Predicted to return 0 (certain)"
    )
    assert (fix.applicability, fix.verified) == ("confirm", True)
    assert "baseM from 128 to 48" in word(fix.kernel_change)


def test_freeing_base_k_is_safe():
    repair = reviewed("set_dim 1;set_shape 512 512 512;set_fix_split 128 128 512").repair
    assert (new_calls(repair), repair.applicability) == (["SetFixSplit(128, 128, -1)"], "safe")


def test_kib_typed_for_bytes_becomes_bytes():
    repair = reviewed("set_dim 1;set_shape 512 512 512;set_buffer_space 256").repair
    assert new_calls(repair) == ["SetBufferSpace(262144, -1, -1, -1)"]


def test_several_errors_are_mended_together():
    repair = reviewed("set_dim 1;set_shape 40 512 64;set_fix_split 128 256;set_c_type GM ND int32").repair
    assert [edit.call.name for edit in repair.edits] == ["set_fix_split", "set_c_type"]


def test_an_earlier_get_tiling_is_removed_only_where_a_new_object_may_stand_in():
    calls = "set_dim 1;set_shape 1024 1024 64;get_tiling;set_org_shape 32 32 32;set_shape 32 32 32"
    assert [edit.action for edit in reviewed(calls).repair.edits] == ["insert"]
    assert [edit.action for edit in reviewed(calls, may_use_new_object=True).repair.edits] == ["remove"]


def test_a_shape_is_never_invented():
    assert reviewed("set_dim 1;set_shape 0 64 64").repair is None


def test_a_warning_gets_a_fix_but_no_repair():
    result = reviewed("set_dim 1;set_shape 512 512 64;set_fix_split 100 128")
    assert result.repair is None
    assert new_calls(result.repairs_of(result.verdict.findings[0])[0]) == ["SetFixSplit(96, 128, -1)"]
