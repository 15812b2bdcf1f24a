import dataclasses
import inspect
import random
import runpy
from pathlib import Path

import numpy
import pytest

from tiling_tui import host
from tiling_tui.cann.gettiling.calls import SETTERS
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.operators.matmul.problem import MatmulProblem

GM, ND, HALF = host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16


def matmul(m=1024, n=1024, k=512, *, dim=20, soc="Ascend910B3"):
    made = host.MultiCoreMatmulTiling(host.get_ascendc_platform(soc))
    made.set_a_type(GM, ND, HALF, False)
    made.set_b_type(pos=GM, type=ND, data_type=HALF, is_trans=False)
    made.set_c_type(GM, ND, HALF)
    made.set_dim(dim)
    made.set_shape(m, n, k)
    return made


def tiling_of(made):
    tiling = host.TCubeTiling()
    assert made.get_tiling(tiling) == 0
    return tiling


def causes(made):
    return [finding["cause"] for finding in made.findings]


def test_every_setter_is_a_method_with_pyascs_keywords():
    for name, setter in SETTERS.items():
        assert hasattr(host.MatmulApiTiling, name) == (setter.only_in is None)
        owner = getattr(host, setter.only_in or "MatmulApiTiling")
        keywords = list(inspect.signature(getattr(owner, name)).parameters)[1:]
        assert name == "get_tiling" or keywords == [parameter.keyword for parameter in setter.parameters]


@pytest.mark.parametrize("seed", range(12))
def test_the_filled_tiling_is_legal_and_honours_the_calls(seed):
    rng = random.Random(seed)
    m, n, k = (rng.randrange(2048, 5000, 16) for _ in range(3))
    soc, dim = rng.choice([("910B1", 24), ("910B3", 6), ("910B4", 40), ("310P3", 8)])
    l1 = rng.choice((131072, 262144))
    made = matmul(m, n, k, dim=dim, soc=soc)
    made.set_fix_split(base_m_in=64, base_n_in=128)
    made.set_buffer_space(l1_size=l1)
    made.set_traverse(host.MatrixTraverse.FIRSTN)
    tiling = tiling_of(made)
    assert (tiling.base_m, tiling.base_n, tiling.iterate_order) == (64, 128, 1)
    assert (made.get_base_m(), made.get_base_n(), made.get_base_k()) == (64, 128, tiling.base_k)
    assert 0 < tiling.used_core_num <= dim and 0 < tiling.share_l1_size <= l1
    assert (tiling.m, tiling.n, tiling.k_a, tiling.k_b) == (m, n, k, k)
    fields = {name.replace("step_k_", "step_k"): value for name, value in dataclasses.asdict(tiling).items()}
    fields = {name: value for name, value in fields.items() if name in MatmulProblem.result_fields}
    problem = {"type": "matmul", "soc": soc, "M": m, "N": n, "K": k, "c_dtype": "float16"}
    assert check_tiling(problem | {"kernel": "mix" if dim == 40 else "cube", "tiling": fields}).status == "ok"


def test_a_single_shape_is_kept():
    made = matmul(dim=8)
    made.set_single_shape(256, 512, -1)
    tiling_of(made)
    assert (made.get_single_shape(), made.get_core_num()) == ((256, 512, 512), (8, 4, 2))


def test_one_core_takes_the_whole_matrix_and_an_unnamed_chip_is_noted():
    made = host.MatmulApiTiling(host.get_ascendc_platform())
    made.set_shape(numpy.int64(100), 200, 300)
    tiling = tiling_of(made)
    assert (tiling.used_core_num, causes(made)) == (1, ["chip-assumed"])
    assert tiling.single_core_m >= 100 and tiling.single_core_n >= 200


def test_a_failure_fills_in_nothing_and_blames_the_callers_line():
    made, tiling = matmul(), host.TCubeTiling()
    assert made.set_fix_split(100) == -1
    assert made.set_fix_split(256, 256) == 0
    assert (made.get_tiling(tiling), made.certain, made.filled, tiling) == (-1, True, False, host.TCubeTiling())
    assert made.findings[0]["evidence"][0]["text"] == "assert made.set_fix_split(256, 256) == 0"
    assert "262144 B" in made.explain()


def test_a_reused_object_fails_as_it_does_in_cann():
    made = matmul(4096, 4096, 512)
    tiling_of(made)
    made.set_shape(32, 32, 32)
    assert (made.get_tiling(host.TCubeTiling()), causes(made)[0]) == (-1, "no-block-object-reused")


@pytest.mark.parametrize(
    "change",
    [
        lambda made: made.set_batch_info_for_normal(2, 2, 1024, 1024, 64),
        lambda made: made.set_a_type(GM, host.CubeFormat.NZ, HALF, False),
        lambda made: made.set_a_type(host.TPosition.TSCM, ND, HALF, False),
        lambda made: made.set_matmul_config_params(host.MatmulConfigParams(0, False, host.ScheduleType.OUTER_PRODUCT)),
    ],
)
def test_what_the_solver_cannot_give_is_filled_in_as_cann_would(change):
    made = matmul(k=64, dim=16)
    change(made)
    assert tiling_of(made) == made.predicted_tiling and made.filled


@pytest.mark.filterwarnings("ignore::tiling_tui.host.RaisesUnderPyasc")
def test_mx_with_nz_weights_on_ascend_950():
    made, fp8 = matmul(694, 7168, 1536, dim=28, soc="Ascend950PR_9579"), host.DataType.DT_FLOAT8_E4M3FN
    made.set_a_type(GM, ND, fp8, False)
    made.set_b_type(GM, host.CubeFormat.NZ, fp8, True)
    made.set_mad_type(host.MatrixMadType.MXMODE)
    tiling = tiling_of(made)
    assert tiling.base_k % 64 == tiling.single_core_n % 16 == 0 and tiling.mx_type_para >= 0x01010101


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda made: made.set_a_type(GM, ND, HALF), "no default for is_trans"),
        (lambda made: made.set_a_type("GM", ND, HALF, False), "member of host.TPosition"),
        (lambda made: made.set_fix_split(base_m=64), "base_m_in"),
        (lambda made: made.set_split_k(False), "enable_multi_core_split_k"),
        (lambda made: host.MatmulApiTiling(), "no default for platform"),
        (lambda made: host.get_ascendc_platform().get_core_num_aic(), "no PlatformAscendC.get_core_num_aic"),
    ],
)
def test_what_pyasc_refuses_still_runs_and_is_warned_of_at_its_line(call, words):
    with pytest.warns(host.RaisesUnderPyasc, match=words) as seen:
        call(matmul())
    assert [warning.filename for warning in seen] == [__file__]


def test_pyascs_other_names_are_there():
    batched = host.BatchMatmulTiling(host.PlatformAscendCManager.get_instance("Ascend910B1"))
    batched.set_shape(64, 64, 64)
    tiling = tiling_of(batched)
    assert (batched.get_core_num(), matmul().get_single_shape()) == ((1, 1, 1, 1, 1), (0, 0, 0))
    assert (tiling.share_mode, tiling.c_layout_info_s1, tiling.depth_a_l1_cache_ub, tiling.batch_m) == (
        0,
        0,
        0,
        1,
    )
    assert (host.CubeFormat.ROW_MAJOR, host.DataType.DT_QINT8.value, int(host.TPosition.TSCM)) == (ND, 18, 13)


def test_calls_that_no_legal_tiling_honours_leave_it_empty():
    made = matmul(k=64)
    made.set_c_type(GM, ND, host.DataType.DT_INT32)
    with pytest.warns(host.TilingNotFilled, match="Nothing was filled in"):
        assert tiling_of(made) == host.TCubeTiling()
    assert "tiling-not-filled" in causes(made)


def test_a_crash_is_raised_and_bad_arguments_are_type_errors():
    made = matmul(dim=-1)
    with pytest.raises(host.GetTilingCrash, match="vector::reserve"):
        made.get_tiling(host.TCubeTiling())
    with pytest.raises(TypeError, match="32-bit whole number"):
        made.set_shape(64 / 2, 64, 64)
    with pytest.raises(ValueError, match="911"):
        host.get_ascendc_platform("911")


def test_the_example_runs(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "pyasc_tiling.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert "base_m=128" in printed and "no-block-base-over-core-share" in printed
