"""Host code through the whole of `check`: the verdict, the line to blame and the corrected line."""

import pickle
from pathlib import Path

import pytest

from tiling_tui.cann.hostcode.rewriting import rewritten
from tiling_tui.chips.table import find_chip
from tiling_tui.core.source import source_from
from tiling_tui.inputs.files import read_file
from tiling_tui.jobs.check import check

EXAMPLES = Path(__file__).parents[2] / "examples"
CHIP = find_chip("910B3")
FIRST_LINE = 6
"""Of what `host_code` is given."""


def host_code(*lines, after=""):
    body = "".join(f"    {line}\n" for line in lines)
    return f"""int Tile(Context* context, TCubeTiling& tiling) {{
    MatmulApiTiling mm(platform);
    mm.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    mm.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    mm.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
{body}    if (mm.GetTiling(tiling) != 0) return -1;
    {after}
}}
"""


def checked(code, chip=CHIP, **values):
    return check(source_from("op.cpp", code), chip=chip, values=values)


def causes(report):
    return [finding.cause for finding in report.findings]


def corrected(code, fix):
    return rewritten(source_from("op.cpp", code), fix.outcome["lines"]).text


def test_the_line_to_blame_is_a_calls_first_and_only_the_wrong_argument_changes():
    code = host_code("mm.SetShape(40, 1024, 512);", "mm.SetFixSplit(", "    BASE_M,  // rows", "    2 * 64, -1);")
    report = checked(code, BASE_M="128")
    cause, fix = report.findings[0], report.findings[0].fixes[0]
    assert (report.status, report.fields["get_tiling"], cause.cause) == ("illegal", -1, "no-block-base-m-over-m")
    assert cause.evidence[0].line == FIRST_LINE + 1
    assert fix.verified and "  // rows\n        2 * 64, -1);" in corrected(code, fix)
    assert checked(corrected(code, fix)).status == "ok"
    assert pickle.loads(pickle.dumps(report)).fields == report.fields


def test_the_repair_passes_as_a_document_of_calls():
    report = checked(host_code("mm.SetShape(512, 512, 512);", "mm.SetFixSplit(256, 256);"))
    document = {name: report.fields[name] for name in ("soc", "api", "calls")}
    assert check(document).fields["get_tiling"] == -1
    assert check(document | report.repair.patch).fields["get_tiling"] == 0


def test_gbk_comments_and_crlf_keep_the_line_numbers():
    code = "// 乘法表\\ 的基本块\n" + host_code(
        "mm.SetShape(8, 512, 512);  /* 解码 */", "mm.SetFixSplit(128, 128); // 块"
    )
    evidence = checked(code.replace("\n", "\r\n").encode("gbk")).findings[0].evidence[0]
    assert (evidence.line, evidence.text) == (FIRST_LINE + 2, "mm.SetFixSplit(128, 128); // 块")


@pytest.mark.parametrize(
    ("macro", "use", "new"),
    [
        ("FIX(o) o.SetFixSplit(128, 64)", "FIX(mm);", "#define FIX(o) o.SetFixSplit(48, 64)"),
        ("FIX(o) o.SetFixSplit(2 * SIDE, SIDE)", "FIX(mm);", "#define FIX(o) o.SetFixSplit(48, SIDE)"),
        ("FIX(o, m) do { (o).SetFixSplit((m), 64); } while (0)", "FIX(mm, 2 * SIDE);", "FIX(mm, 48);"),
    ],
)
def test_a_setter_in_a_macro_is_corrected_where_its_value_is_written(macro, use, new):
    code = f"#define {macro}\n#define SIDE 64\n" + host_code("mm.SetShape(40, 512, 512);", use)
    cause = checked(code).findings[0]
    assert [evidence.line for evidence in cause.evidence[:2]] == [FIRST_LINE + 3, 1]
    assert [change["new"].strip() for change in cause.fixes[0].outcome["lines"]] == [new]
    assert checked(corrected(code, cause.fixes[0])).status == "ok"


def test_a_correction_that_breaks_another_use_of_its_line_is_not_verified():
    code = """void Gen(int m, int n, int side) {
        MatmulApiTiling mm(p); mm.SetShape(m, n, 512);
        mm.SetFixSplit(side, 16);
        mm.GetTiling(t);
    }
    int main() { Gen(16, 512, 16); Gen(40, 512, 128); }"""
    cause = checked(code).findings[0]
    assert cause.cause == "no-block-base-m-over-m" and not any(fix.verified for fix in cause.fixes)


@pytest.mark.parametrize(
    ("comment", "values", "status"),
    [
        ("// round_robin was slower, so each core takes one share", {}, "illegal"),
        ("// schedule: round_robin", {}, "ok"),
        ("", {"schedule": "round_robin"}, "ok"),
        ("// schedule: round_robin", {"schedule": "static"}, "illegal"),
    ],
)
def test_more_shares_than_cores_need_a_stated_schedule(comment, values, status):
    code = host_code(comment, "mm.SetDim(4);", "mm.SetShape(512, 512, 64);", "mm.SetSingleShape(128, 128, 64);")
    report = checked(code.replace("MatmulApiTiling", "MultiCoreMatmulTiling"), **values)
    assert (report.status, causes(report)) == (status, ["shares-outnumber-cores"] * (status == "illegal"))


@pytest.mark.parametrize(("size", "code"), [("1024", None), ("512 * 1024", 0), ("compileInfo->l1", 0)])
def test_a_platform_info_with_sizes_of_its_own_gives_no_verdict(size, code):
    made = f"PlatformInfo platform; platform.l1Size = {size}; MatmulApiTiling"
    assert checked(host_code("mm.SetShape(64, 64, 64);").replace("MatmulApiTiling", made)).fields["get_tiling"] == code


def test_the_command_that_supplies_values_keeps_the_chip_and_those_given():
    fix = checked(host_code("mm.SetShape(M, N, s.GetDim(1));"), M="64").findings[0].fixes[0]
    assert fix.commands == ("tiling-tui check - --soc Ascend910B3 --set M=64 --set N=VALUE --set 's.GetDim(1)=VALUE'",)


def test_a_write_that_may_not_happen_names_what_decides_it():
    report = checked(host_code("mm.SetShape(64, 64, 64);", after="if (tuned) tiling.stepM = tiling.stepN = 1;"))
    assert [(found.facts["unknown"], len(found.evidence)) for found in report.findings] == [(["tuned"], 1)]


def test_the_first_get_tiling_that_fails_decides_and_its_caller_is_shown():
    code = """void Gen(int m) {
        MatmulApiTiling mm(p); mm.SetShape(m, 512, 512);
        mm.SetFixSplit(64, 64);
        mm.GetTiling(t);
    }
    int main() { Gen(512);
        Gen(16); }"""
    report = checked(code)
    assert report.fields["get_tiling"] == -1
    assert [evidence.line for evidence in report.findings[0].evidence] == [3, 2, 7]


def test_a_reused_object_is_mended_by_a_new_line():
    code = host_code("mm.SetShape(1024, 1024, 512);", "mm.GetTiling(first);", "mm.SetShape(24, 1024, 512);")
    cause = checked(code).findings[0]
    assert cause.cause == "no-block-object-reused"
    assert checked(corrected(code, cause.fixes[0])).fields["get_tiling"] == 0


def test_run_time_values_are_asked_for_and_then_used():
    source = read_file(EXAMPLES / "op_host_tiling.cpp")
    asking = check(source, chip=CHIP)
    assert (asking.status, asking.fields["get_tiling"], asking.fields["unknown"]) == ("unknown", None, ["M"])
    assert causes(asking) == ["values-needed", "fails-for-some-sizes"]
    assert ["set_shape", "M", 4096, 1024] in asking.fields["calls"]
    assert check(source, chip=CHIP, values={"M": "48"}).fields["get_tiling"] == -1
    assert check(source, chip=CHIP, values={"M": "８,192"}).fields["get_tiling"] == 0
    assert "value-not-used" in causes(check(source, chip=CHIP, values={"m": 48}))


def test_a_block_that_fits_no_shape_needs_no_values():
    report = checked(host_code("mm.SetShape(M, N, K);", "mm.SetFixSplit(256, 256);"))
    assert (report.fields["get_tiling"], report.fields["unknown"]) == (-1, [])
    assert causes(report) == ["fix-split-exceeds-l0c"] and report.repair is None


def test_a_size_of_zero_fails_whatever_the_others_are():
    report = checked(host_code("mm.SetShape(M, N, K);"), M="0")
    assert (report.fields["get_tiling"], causes(report)[0]) == (-1, "shape-zero")


def test_a_branch_is_asked_about_only_if_it_changes_the_answer():
    harmless = checked(host_code("mm.SetShape(512, 512, 512);", "if (hasBias) mm.EnableBias(true);"))
    assert harmless.fields["get_tiling"] == 0
    code = host_code("mm.SetShape(512, 512, 512);", "mm.SetFixSplit(64, 512);", "if (hasBias) mm.EnableBias(true);")
    assert checked(code).fields["unknown"] == ["hasBias"]
    assert [checked(code, hasBias=flag).fields["get_tiling"] for flag in ("true", "false")] == [-1, 0]


def test_a_failure_on_one_side_of_a_branch_is_only_a_warning():
    code = """void F(bool wide) {
        MatmulApiTiling mm(p); mm.SetShape(512, 512, 512);
        if (wide) { mm.SetFixSplit(256, 256); mm.GetTiling(t); return; }
        mm.GetTiling(t);
    }"""
    report = checked(code)
    assert (report.status, report.fields["unknown"]) == ("unknown", ["wide"])
    assert "fix-split-exceeds-l0c" in causes(report)


def test_a_setter_that_depends_on_the_npu_architecture_is_pointed_out():
    code = host_code("mm.SetShape(64, 64, 64);", "#if __NPU_ARCH__ == 2201", "mm.SetFixSplit(128, 64);", "#endif")
    assert [found.facts["names"] for found in checked(code).findings] == [["__NPU_ARCH__"]]
    assert checked(code, __NPU_ARCH__="2201").fields["get_tiling"] == -1


def test_hidden_setters_give_no_verdict():
    report = checked(host_code("mm.SetShape(512, 512, 512);", "ApplyPolicy(mm);"))
    assert (report.fields["get_tiling"], report.fields["unknown"]) == (None, [f"op.cpp:{FIRST_LINE + 1}"])
    assert causes(report) == ["code-not-understood"]


def test_a_refused_setter_is_an_error_when_the_code_tests_it():
    refused = "mm.SetBufferSpace(512 * 1024)"
    assert checked(host_code("mm.SetShape(64, 64, 64);", f"{refused};")).status == "ok"
    assert checked(host_code("mm.SetShape(64, 64, 64);", f"if ({refused} != 0) return -1;")).status == "illegal"


def test_setters_without_a_get_tiling_or_a_declaration_are_judged():
    pasted = "t.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_INT8);\nt.SetDim(4);\nt.SetShape(0, 8, 8);"
    report = check(source_from("<paste>", pasted), chip=CHIP)
    assert (report.fields["api"], causes(report)[0]) == ("MultiCoreMatmulTiling", "shape-zero")


def test_constants_come_from_a_header_beside_the_file(tmp_path):
    (tmp_path / "sizes.h").write_text('#pragma once\n#include "sizes.h"\nconstexpr int ROWS = 8;\n')
    (tmp_path / "op.cpp").write_text('#include "sizes.h"\n' + host_code("mm.SetShape(ROWS, 64, 64);"))
    assert ["set_shape", 8, 64, 64] in check(read_file(tmp_path / "op.cpp")).fields["calls"]


@pytest.mark.parametrize(
    ("mention", "soc"),
    [('auto p = GetInstance("Ascend310P3");', "Ascend310P3"), ('// AddConfig("ascend910b")', "Ascend910B4-1")],
)
def test_the_chip_is_the_one_that_the_code_names(mention, soc):
    assert checked(host_code(mention, "mm.SetShape(64, 64, 64);"), chip=None).fields["soc"] == soc


def test_every_offered_correction_of_a_whole_overwritten_tiling_passes():
    source = read_file(EXAMPLES / "fused_kernel.asc")
    report = check(source)
    cause = report.findings[0]
    assert (report.status, report.fields["get_tiling"], cause.cause) == ("illegal", 0, "l0b-overflow")
    assert (cause.evidence[0].text, cause.facts["bytes_needed"]) == ("tiling.baseK = 128;", 131072)
    verified = [fix for fix in cause.fixes if fix.verified]
    assert verified and all(check(rewritten(source, fix.outcome["lines"])).status == "ok" for fix in verified)


@pytest.mark.parametrize(
    ("write", "cause", "severity"),
    [
        ("tiling.set_baseK(512);", "l0a-overflow", "error"),
        ("tiling.set_dbL0C(2);", "l0c-overflow", "error"),
        ("tiling.set_baseK(20);", "block-unaligned", "error"),
        ("tiling.set_depthA1(64);", "l1-overflow", "warning"),
        ("tiling.set_stepM(1);", "overwrites-partly-judged", "note"),
        ("tiling.set_baseK(context->K());", "overwrites-partly-judged", "note"),
    ],
)
def test_single_writes_are_judged_as_far_as_the_code_decides_them(write, cause, severity):
    report = checked(host_code("mm.SetShape(1024, 1024, 4096);", "mm.SetFixSplit(128, 256);", after=write))
    found = report.findings[0]
    assert (found.cause, found.severity, found.evidence[0].text) == (cause, severity, write)
    assert any(fix.verified for fix in found.fixes) == (severity != "note")


def test_pyasc_is_corrected_in_its_own_spelling():
    source = read_file(EXAMPLES / "host_tiling.py")
    fix = check(source).findings[0].fixes[0]
    assert "set_buffer_space(l1_size=262144)" in fix.outcome["lines"][0]["new"]
    assert check(rewritten(source, fix.outcome["lines"])).status == "ok"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("op.cpp", "".join(f"#define A{i} A{i + 1} A{i + 1}\n" for i in range(99)) + "int x = A0;"),
        ("op.cpp", "void F() { MatmulApiTiling mm(p); for (;;) { mm.SetShape(1, 1, 1); } mm.GetTiling(t); }"),
        ("op.py", "x = " + "1 + " * 20_000 + "1"),
        ("op.py", "x = " + "-" * 9_000 + "1"),
    ],
    ids=["macro bomb", "endless setters", "long chain", "deep nesting"],
)
def test_code_beyond_the_limits_is_refused_by_name(name, code):
    report = check(source_from(name, code))
    assert (report.status, causes(report)) == ("error", ["code-too-complex"])


@pytest.mark.parametrize(
    "noise",
    [
        "int x = " + "(" * 900 + "1" + ")" * 900 + ";",
        "int f(int n) { return f(n + 1); } int x = f(0);",
        "int t[] = {" + "1, " * 9000 + "};",
    ],
    ids=["nesting", "recursion", "table"],
)
def test_what_cannot_be_followed_elsewhere_does_not_hide_the_verdict(noise):
    assert checked(noise + host_code("mm.SetShape(0, 64, 64);")).fields["get_tiling"] == -1
