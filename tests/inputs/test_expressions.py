import pytest

from tiling_tui.terms.expressions import ExpressionError, parse_amount, parse_condition

VALUES = {"base_m": 128, "M": 1000}


@pytest.mark.parametrize(
    ("written", "holds"),
    [
        ("M % base_m == 104 and not M // base_m > 7", True),
        ("16 <= baseM < 128 || m == 1000", True),
        ("（ｂａｓｅ_ｍ × 2） ≥ 257", False),
        ("-M // 3 == -334", True),
        ("M // (base_m - 128) == 0", True),
    ],
)
def test_conditions(written, holds):
    assert parse_condition(written, VALUES).evaluate(VALUES) == holds


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        ("M +", "syntax"),
        ("M / 2", "true-division"),
        ("N", "unknown-name"),
        ("M > 2", "not-a-number"),
        ("2 ** M", "unsupported"),
        ("open('x')", "unsupported"),
        ("M.real", "unsupported"),
        ("1.5", "unsupported"),
        ("-" * 40 + "M", "too-complex"),
        ("M + " * 300 + "M", "too-complex"),
    ],
)
def test_anything_but_integer_arithmetic_is_refused(written, reason):
    with pytest.raises(ExpressionError) as caught:
        parse_amount(written, VALUES)
    assert caught.value.reason == reason
