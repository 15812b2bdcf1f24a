import pytest

from tiling_tui.core.spelling import closest
from tiling_tui.inputs.values import BYTE_UNITS, MILLISECOND_UNITS, ValueFault, flag, norm, whole_number


@pytest.mark.parametrize(
    "written",
    [
        1048576, 1048576.0, "1048576", " 1,048,576 ", "1 048 576", "1\u202f048\u202f576", "1_048_576", "1'048'576",
        "1.048.576", "10,48,576", "1,048,576.00", "1048576,0", "１０４８５７６", "0x100000", "1.048576e6",
        "1.048576E+06", "1024*1024", "1024 x 1024", "1024×1024", "2**20", "2^20", "1 << 20", "1M", "1024k",
        "+1048576", "'1048576", "1048576 elements",
    ],
)  # fmt: skip
def test_counts(written):
    assert whole_number(written) == 1048576


@pytest.mark.parametrize(
    ("written", "number"),
    [("64KB", 65536), ("64 KiB", 65536), ("0.5 MB", 524288), ("511.75KB", 524032), ("32 GB", 2**35), ("512 B", 512),
     ("192*1024-256", 196352), ("192 KiB - 256", 196352), ("1,024 KB", 2**20), ("64ＫＢ", 65536), ("512字节", 512)],
)  # fmt: skip
def test_sizes(written, number):
    assert whole_number(written, BYTE_UNITS) == number


@pytest.mark.parametrize("written", ["30s", "30 秒", "0.5 min", "30,000 ms"])
def test_times(written):
    assert whole_number(written, MILLISECOND_UNITS) == 30000


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        (True, "number"), ([4], "number"), (float("nan"), "number"), (float("inf"), "number"), ("many", "number"),
        ("128-256", "number"), ("12 34", "number"), (25.6, "fraction"), ("1,5", "fraction"), ("1.024", "ambiguous"),
        ("1.000", "ambiguous"), ("1.68E+07", "rounded"), ("64 KB", "unit"), ("9" * 5000, "long"), ("9**99", "long"),
    ],
)  # fmt: skip
def test_a_count_in_doubt_is_refused(written, reason):
    with pytest.raises(ValueFault) as caught:
        whole_number(written)
    assert caught.value.reason == reason


def test_flags():
    assert all(flag(written) for written in (True, 1, "TRUE", " yes", "是"))
    assert not any(flag(written) for written in (False, 0, "False", "off", "否"))
    for written in (2, "maybe", [], {}):
        with pytest.raises(ValueFault):
            flag(written)


def test_norms():
    written = [2, "2.0", 0, "1,5", "INF", "Infinity", "∞", float("inf")]
    assert list(map(norm, written)) == [2, 2, 0, 1.5, "inf", "inf", "inf", "inf"]
    for refused in (-1, "-inf", "nan", True, "two", []):
        with pytest.raises(ValueFault):
            norm(refused)


@pytest.mark.parametrize(
    ("written", "meant"),
    [("LOC_SIZE", "L0C_SIZE"), ("LlSIZE", "L1_SIZE"), ("tpye", "type"), ("optimise", "optimize"), ("row", "rows"),
     ("doc", None), ("B", None), ("name", None), ("comment", None)],
)  # fmt: skip
def test_close_names(written, meant):
    assert closest(written, ["L0A_SIZE", "L0C_SIZE", "L1_SIZE", "type", "optimize", "rows", "soc", "M"]) == meant
