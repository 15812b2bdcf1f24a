"""The host code that `solve --emit` writes passes `check`, over many shapes."""

import random

import pytest

from tiling_tui.core.catalogue import set_language
from tiling_tui.core.source import Source
from tiling_tui.jobs.check import check
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.listing import host_code

SIZES = (1, 7, 16, 24, 100, 128, 250, 512, 1000, 1024, 3000, 4096, 11008)
TYPES = (("float16", "float32"), ("float16", "float16"), ("bfloat16", "bfloat16"), ("float32", "float32"))
CHIPS = ("910B1", "910B3", "910B4", "910_9382", "310P3", "310B1")


def random_problem(seed):
    chosen = random.Random(seed)
    soc = chosen.choice(CHIPS)
    inputs, output = chosen.choice((*(TYPES[:2] if soc == "310P3" else TYPES), ("int8", "int32")))
    problem = {"type": "matmul", "soc": soc, "a_dtype": inputs, "b_dtype": inputs, "c_dtype": output}
    problem |= {axis: chosen.choice(SIZES) for axis in "MNK"}
    problem |= {option: chosen.random() < 0.3 for option in ("has_bias", "trans_b", "extended")}
    if soc.startswith("910"):
        problem |= {"trans_a": chosen.random() < 0.2, "kernel": chosen.choice(("cube", "cube", "mix"))}
    return problem


@pytest.mark.parametrize("seed", range(40))
def test_emitted_code_returns_0_and_leaves_the_solvers_tiling(seed):
    solved = solve(random_problem(seed))
    assert solved.status == "ok"
    problem, tiling = solved.detail.reading.problem, solved.detail.best.tiling
    for language, name in (("cpp", "tiling.cpp"), ("pyasc", "tiling.py")):
        report = check(Source(name, host_code(problem, tiling, language)))
        assert (report.status, report.fields["get_tiling"]) == ("ok", 0), report.findings[0].cause
        assert report.fields["tiling"] == {field: solved.fields[field] for field in report.fields["tiling"]}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_emitted_code_states_a_round_robin_schedule_in_either_language(language):
    shape = {"M": 8192, "N": 8192, "K": 512}
    solved = solve({"type": "matmul", **shape, "extended": True, "fixed": {"schedule": "round_robin"}}).detail
    set_language(language)
    report = check(Source("tiling.cpp", host_code(solved.reading.problem, solved.best.tiling, "cpp")))
    assert (report.status, report.fields["tiling"]["schedule"]) == ("ok", "round_robin")
