"""A range of shapes, for every registered type."""

from itertools import pairwise

import pytest

from tiling_tui.core.catalogue import word
from tiling_tui.core.control import Cancelled, Control
from tiling_tui.core.patches import apply_patch
from tiling_tui.inputs.problem import read_problem
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.registry import TYPES, fields_of
from tiling_tui.solver.judging import judge
from tiling_tui.solver.ranges import buckets, schemes
from tiling_tui.solver.ranges.schemes import Legality, Scheme
from tiling_tui.terms.arithmetic import ceil_div, round_up
from tiling_tui.terms.expressions import ExpressionError, parse_amount

MATMUL = {"type": "matmul", "soc": "910B3", "M": 64, "N": 256, "K": 128, "timeout_ms": 0}
FUNCTIONS = {"ceil_div": ceil_div, "round_up": round_up}


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    monkeypatch.setattr(buckets, "FIRST_SAMPLES", 8)
    monkeypatch.setattr(buckets, "MOST_SOLVED_IN_TURN", 8)


def tiling_at(bucket, document):
    """As a script would read it, without our own parser."""
    tiling = {}
    for field, value in bucket["tiling"].items():
        is_formula = isinstance(value, str) and field != "schedule"
        tiling[field] = eval(value, dict(FUNCTIONS), document | tiling) if is_formula else value
    return tiling


def assert_sound(document, field, low, high):
    result = solve(document | {field: f"{low}..{high}"}).fields
    found = result["buckets"]
    assert (found[0]["from"], found[-1]["to"]) == (low, high)
    assert all(one["to"] + 1 == other["from"] for one, other in pairwise(found))
    for bucket in found:
        assert 1 <= bucket["worst_ratio"] <= 1 + document.get("tolerance", 0.1)
        for size in {bucket["from"], (bucket["from"] + bucket["to"]) // 2, bucket["to"]}:
            shaped = document | {field: size}
            judged = judge(read_problem(shaped | {"tiling": tiling_at(bucket, shaped)}).problem)
            assert judged.is_legal
            ratio = judged.operator.estimate(judged.tiling).time_us / solve(shaped).detail.best.estimate.time_us
            assert ratio <= bucket["worst_ratio"] + 1e-9
    assert tiling_at(found[-1], document | {field: high}).items() <= result.items()
    return result


@pytest.mark.parametrize("kind", TYPES)
def test_every_type_gets_legal_buckets_near_the_best(kind):
    shape = [field.name for field in fields_of(kind) if field.group == "shape" and field.required]
    result = assert_sound({"type": kind, "timeout_ms": 0, **dict.fromkeys(shape, 128)}, shape[0], 2, 90)
    assert result["range"]["legality"] == "exhaustive" and len(result["buckets"]) <= 12


@pytest.mark.parametrize(("field", "more"), [("N", {"trans_b": True}), ("K", {}), ("batch", {"kernel": "mix"})])
def test_any_size_of_a_matmul_may_vary(field, more):
    assert_sound(MATMUL | more, field, 1, 150)


def test_pins_and_conditions_hold_at_every_size():
    assert_sound(MATMUL | {"fixed": {"base_m": 32}, "require": ["single_core_m % base_m == 0"]}, "M", 1, 200)


def test_a_tighter_tolerance_takes_more_buckets_and_a_list_is_solved_whole():
    document = MATMUL | {"M": [1, 16, 100, 1000, 4000], "N": 1024, "K": 1024}
    tight, loose = (solve(document | {"tolerance": tolerance}).fields for tolerance in (0.001, 1))
    assert len(tight["buckets"]) > len(loose["buckets"])
    assert tight["range"]["worst_ratio"] == "exhaustive" and tight["range"]["sizes_solved"] == 5


@pytest.mark.parametrize(
    ("document", "field"),
    [
        (MATMUL | {"M": 16, "N": "100..330", "K": 64}, "N"),
        ({"type": "reduce", "rows": 2, "cols": "230..290", "timeout_ms": 0}, "cols"),
    ],
)
def test_a_bounded_ratio_holds_at_sizes_that_were_not_solved(document, field):
    report = solve(document)
    method, problem = report.fields["range"], report.detail.reading.problem
    assert method["worst_ratio"] == "bounded" and method["sizes_solved"] < method["sizes"] / 3
    for bucket in report.fields["buckets"]:
        for size in (size for size in range(bucket["from"], bucket["to"] + 1) if size % 16 in (0, 1, 15)):
            operator = operator_for(problem.at(size))
            ours = operator.estimate(tiling_at(bucket, document | {field: size}) | {"schedule": 0})
            assert ours.time_us <= (bucket["worst_ratio"] + 1e-9) * operator.search(Control()).best.estimate.time_us


def test_a_condition_leaves_the_ratio_sampled():
    assert solve(MATMUL | {"M": "1..100", "require": ["base_m <= 64"]}).fields["range"]["worst_ratio"] == "sampled"


def test_one_bucket_serves_aligned_and_repacked_rows():
    document = MATMUL | {"M": "1400..1540", "N": 2048, "K": 2048, "trans_a": True, "c_dtype": "float16"}
    assert len(solve(document).fields["buckets"]) == 1


def test_a_long_range_is_proved_legal():
    result = assert_sound({"type": "vector", "timeout_ms": 0}, "total_length", 1_000_000, 3_000_000)
    assert (result["range"]["legality"], result["range"]["worst_ratio"]) == ("proved", "sampled")


@pytest.mark.parametrize("most_in_turn", [10, 10_000])
def test_the_proof_and_the_plain_check_find_the_same_first_breach(most_in_turn, monkeypatch):
    monkeypatch.setattr(schemes, "MOST_CHECKED_IN_TURN", most_in_turn)
    problem = read_problem(MATMUL | {"M": "600..5000", "require": ["M % single_core_m != 777"]}).problem
    tiling = solve(MATMUL | {"M": 5000, "fixed": {"single_core_n": 256}}).detail.best.tiling
    shares = {"single_core_m": "round_up(ceil_div(M, 3), 16)", "used_core_num": "ceil_div(M, single_core_m)"}
    scheme = Scheme(problem, {**tiling, **shares, "launch_blocks": "used_core_num"})
    legality = Legality(problem, "M", Control())
    expected = next(m for m in range(600, 5001) if m % round_up(ceil_div(m, 3), 16) == 777)
    assert legality.first_breach(scheme, range(600, 5001)) == expected
    assert legality.first_breach(scheme, range(600, expected)) is None
    assert legality.used_a_proof == (most_in_turn == 10)


def test_unsat_names_the_sizes_and_its_fixes_mend_the_whole_range():
    document = MATMUL | {"M": "300..400", "N": 16, "K": 16, "fixed": {"single_core_m": 16}}
    report = solve(document)
    main, reason = report.findings[:2]
    assert (report.status, main.cause, main.facts["without_tiling"]) == ("unsat", "sizes-without-tiling", [[321, 400]])
    assert word(reason.message).startswith("With M = 321:") and {"M": "300..320"} in [fix.patch for fix in main.fixes]
    assert solve(apply_patch(document, report.repair.patch)).status == "ok"


def test_unsat_says_when_only_multiples_have_a_tiling():
    main = solve(MATMUL | {"N": "1..300", "b_format": "NZ"}).findings[0]
    assert main.facts["multiple"] == 16 and main.fixes[0].patch == {"N": list(range(16, 300, 16))}


def test_a_stop_leaves_legal_buckets_and_a_cancel_nothing():
    def steering(act):
        control = Control(lambda progress: progress.phase == "bucketing" and act(control))
        return control

    stopped = solve(MATMUL | {"M": "1..3000"}, control=steering(Control.stop))
    assert (stopped.status, stopped.findings[0].cause) == ("ok", "solver-timeout")
    assert stopped.fields["buckets"][-1]["to"] == 3000
    with pytest.raises(Cancelled):
        solve(MATMUL | {"M": "1..3000"}, control=steering(Control.cancel))


def test_one_tiling_is_judged_at_every_size():
    tiling = dict(solve(MATMUL | {"fixed": {"single_core_m": 64}}).detail.best.tiling) | {"schedule": "static"}
    assert check_tiling(MATMUL | {"M": "1..64", "tiling": tiling}).status == "ok"
    report = check_tiling(MATMUL | {"M": "1..80", "tiling": tiling})
    assert (report.status, report.findings[0].facts["M"]) == ("illegal", 65)


def test_the_functions_of_a_formula():
    def value(text):
        return parse_amount(text, ["M"]).evaluate({"M": 10})

    texts = ("min(M, 3, 7)", "max(M, 3)", "ceil_div(M, 4)", "RoundUp(M, 4)", "ceil_div(M, -4)", "round_up(M, 0)")
    assert list(map(value, texts)) == [3, 10, 3, 12, -2, 0]
    for text in ("min(M)", "ceil_div(M, 2, 3)", "abs(M)", "min(M, b=2)"):
        with pytest.raises(ExpressionError):
            value(text)
