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
        assert hasattr(host.MatmulApiTiling, name) != setter.multi_core_only
        keywords = list(inspect.signature(getattr(host.MultiCoreMatmulTiling, name)).parameters)[1:]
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
        lambda made: made.set_sparse(is_sparce_in=True),
        lambda made: made.set_batch_info_for_normal(2, 2, 1024, 1024, 64),
        lambda made: made.set_a_type(GM, host.CubeFormat.NZ, HALF, False),
        lambda made: made.set_a_type(host.TPosition.TSCM, ND, HALF, False),
        lambda made: made.set_c_type(GM, ND, host.DataType.DT_INT32),
        lambda made: made.set_matmul_config_params(host.MatmulConfigParams(0, False, host.ScheduleType.OUTER_PRODUCT)),
    ],
)
def test_what_the_solver_cannot_give_is_said_and_left_empty(change):
    made = matmul(k=64)
    change(made)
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
