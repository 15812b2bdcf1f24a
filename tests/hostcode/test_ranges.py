"""Host code that serves more than one case: a range of values, or a chip that is not named."""

import pytest

from tests.hostcode.following import calls_in
from tests.hostcode.test_check_code import causes, checked, host_code
from tiling_tui.cann.hostcode.ranges import axes_in, described, points_of
from tiling_tui.cann.hostcode.reading import follow, parse
from tiling_tui.cann.hostcode.sources import Headers
from tiling_tui.chips.table import find_chip, named_chip
from tiling_tui.core.control import Control
from tiling_tui.core.source import source_from
from tiling_tui.jobs.check import check

SHAPE = "mm.SetShape(M, 4096, 512); mm.SetOrgShape(M, 4096, 512);"


def on_many_cores(*lines):
    return host_code(*lines).replace("MatmulApiTiling", "MultiCoreMatmulTiling")


def new_lines(report):
    fixes = (fix for found in report.findings for fix in found.fixes if fix.verified)
    return [line["new"].strip() for fix in fixes for line in fix.outcome["lines"]]


@pytest.mark.parametrize(
    ("given", "expected"),
    [("1..4", [1, 2, 3, 4]), ("64,1,8", [1, 8, 64]), ([2, 1], [1, 2]), ("1,024", None), ("512", None), ("half", None)],
)
def test_what_counts_as_several_values(given, expected):
    assert {name: list(sizes) for name, sizes in axes_in({"M": given}).items()}.get("M") == expected


def test_a_large_range_is_tried_at_its_ends_and_edges():
    sizes = [point["M"] for point in points_of({"M": range(3, 2**40)}, 100)]
    assert len(sizes) == 128
    assert {3, 15, 16, 17, 2**40 - 1} <= set(sizes)
    assert len(points_of({"M": range(1, 999), "N": (1, 2), "K": range(1, 999)}, 100)) <= 128


def test_failing_values_are_given_as_runs():
    points = [{"M": size} for size in range(1, 7)]
    assert described(points, [*points[:3], points[4]]) == ["M = 1..3", "M = 5"]


def test_a_range_names_the_values_that_fail_and_its_fix_holds_for_all():
    code = on_many_cores("mm.SetDim(platform.GetCoreNumAic());", SHAPE, "mm.SetFixSplit(32, 256, -1);")
    report = checked(code, M="15..18")
    assert (report.status, report.fields["range"]["failing"]) == ("illegal", [{"M": 15}, {"M": 16}])
    assert new_lines(report) == ["mm.SetFixSplit(16, 256, -1);"]
    assert checked(code.replace("(32,", "(16,"), M="15..18").status == "ok"


def test_a_fix_that_suits_only_the_first_value_is_not_offered():
    code = host_code("mm.SetShape(M, 96 - M, 512); mm.SetOrgShape(M, 96 - M, 512);", "mm.SetFixSplit(64, 64, -1);")
    assert new_lines(checked(code, M=16))[0] == "mm.SetFixSplit(16, 64, -1);"
    for line in (offered := new_lines(checked(code, M="16,80"))):
        assert checked(code.replace("mm.SetFixSplit(64, 64, -1);", line), M="16,80").status == "ok"
    assert offered


def test_a_falling_range_is_refused():
    assert causes(checked(host_code(SHAPE), M="64..1")) == ["case-invalid"]


def test_a_fix_asks_the_platform_for_its_cores():
    report = checked(on_many_cores("mm.SetDim(48);", SHAPE), M=6144)
    assert new_lines(report) == ["mm.SetDim(platform.GetCoreNumAic());"]


def test_a_fix_leaves_a_computed_core_count_alone():
    report = checked(on_many_cores("mm.SetDim(platform.GetCoreNumAic() * 3);", SHAPE), M=7680)
    assert report.status == "illegal"
    assert not any("SetDim" in line for line in new_lines(report))


@pytest.mark.parametrize(
    ("code", "soc"),
    [
        (on_many_cores("mm.SetDim(48);", SHAPE), "Ascend910B"),
        (host_code(SHAPE).replace("DT_FLOAT16", "DT_HIFLOAT8"), "Ascend950"),
        (host_code(SHAPE, after='this->AICore().AddConfig("ascend310p");'), "Ascend310P"),
    ],
)
def test_code_for_another_chip_is_no_error_when_no_chip_is_named(code, soc):
    report = checked(code, chip=None, M=6144)
    assert (report.status, report.fields["soc"][: len(soc)]) == ("ok", soc)


def test_a_family_for_a_chip_is_noted():
    assert "chip-assumed" in causes(checked(host_code(SHAPE), chip=named_chip("910B"), M=64))
    assert "chip-assumed" in causes(check({"soc": "ascend910b", "calls": [["set_shape", 64, 64, 64]]}))


def test_atlas_a3_has_the_soc_version_of_a2():
    code = "MatmulApiTiling mm(p); mm.SetDim(p.GetSocVersion() == SocVersion::ASCEND910B ? 1 : 2); mm.GetTiling(t);"
    trace = follow(parse(source_from("op.cpp", code), {}, Headers()), find_chip("910_9382"), {}, Control())
    assert trace.attempts[0].history[0].operands[0].value == 1


def test_reserved_local_memory_comes_off_ub():
    code = """void F(Context* c) { PlatformAscendC p(c->GetPlatformInfo()); uint64_t before, after;
        p.GetCoreMemSize(CoreMemType::UB, before); p.ReserveLocalMemory(ReservedSize::RESERVED_SIZE_16K);
        p.GetCoreMemSize(CoreMemType::UB, after); MatmulApiTiling mm(p); mm.SetDim(before - after);
        mm.GetTiling(t); }"""
    assert calls_in(code) == ["SetDim(16384)"]


@pytest.mark.parametrize("reading", ["std::stringstream(argv[i]) >> sizes[i - 1]", "sizes[i - 1] = atoi(argv[i])"])
def test_defaults_that_the_command_line_may_change_are_open(reading):
    code = f"""int main(int argc, char** argv) {{ int sizes[2] = {{1, 1}};
        for (int i = 1; i < argc; ++i) {{ {reading}; }}
        int M = sizes[0], N = sizes[1]; MatmulApiTiling mm(p); mm.SetShape(M, N, 1); mm.GetTiling(t); }}"""
    assert calls_in(code) == ["SetShape(?M, ?N, 1)"]
