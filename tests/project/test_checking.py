"""Following a case, the sweep, blame and edits, on our own operators with mistakes planted in them."""

import pickle

import pytest

from tiling_tui.cann.project.cases import Request, request_from
from tiling_tui.cann.project.detail import Tried
from tiling_tui.core.catalogue import set_language, word
from tiling_tui.core.control import Cancelled, Control
from tiling_tui.core.findings import Finding, errors
from tiling_tui.jobs.project import check_crashed_project, check_project, check_project_document
from tiling_tui.render.documents import report_document
from tiling_tui.render.project_text import project_paragraphs

ROWS = {"x": "R,C:float32", "weight": "C", "y": "R,C"}


def check(folder, **fields):
    return check_project_document({"project": str(folder), **fields})


def causes(report):
    return [found.cause for found in errors(report.findings)]


def test_a_macro_struct_reaches_the_kernel(operator):
    report = check(operator("gelu"), tensors={"x": "8,2048:float16", "y": "8,2048"})
    data = {"total": 16384, "perCore": 416, "tile": 416}
    assert report.status == "ok"
    assert report.fields["launch"] == {"block_dim": 40, "tiling_key": 0, "tiling_data": data, "ub_bytes": 6 * 832}


@pytest.mark.parametrize(("cols", "dtype", "key", "buffers"), [(64, "float32", 256, 5), (30000, "float16", 1, 3)])
def test_a_template_key_picks_the_entry(operator, cols, dtype, key, buffers):
    tensors = {"x": f"100,{cols}:{dtype}", "weight": [cols], "y": [100, cols]}
    report = check(operator("row_scale"), tensors=tensors, attrs={"max_cores": "8"})
    launch = report.fields["launch"]
    assert (report.status, launch["tiling_key"], launch["block_dim"]) == ("ok", key, 8)
    assert launch["ub_bytes"] == buffers * launch["tiling_data"]["rowBytes"]


@pytest.mark.parametrize(
    ("name", "values", "blocks"), [("double_it", {"length": 12345}, 8), ("halve", {"LENGTH": 777}, 4)]
)
def test_main_launches_a_kernel(operator, name, values, blocks):
    report = check(operator(name), values=values)
    assert (report.status, report.fields["launch"]["block_dim"]) == ("ok", blocks)
    short = check(operator(name, "+ 7) / 8", ") / 8", to="short"), values=values, fixes=False)
    assert causes(short) == ["dropped-tail"]


@pytest.mark.parametrize("name", ["copy_all", "row_scale"])
def test_a_sweep_clears_correct_code_up_to_the_chips_memory(operator, name):
    report = check(operator(name))
    assert (report.status, report.fields["cases_failed"]) == ("ok", 0)
    assert max(tried.case.size for tried in report.detail.operators[0].tried) > 2**31


def test_the_example_is_shrunk_blamed_and_mended(operator):
    folder = operator("gelu")
    report = check(folder, tensors={"x": ":float32"})
    found = report.findings[0]
    # Six buffers of 8193 floats pass UB, and a core has that many once each of 40 has over 8192.
    assert (found.cause, report.fields["case"]["tensors"]["x"]["shape"]) == ("ub-overflow", [40 * 8192 + 1])
    assert "N >= 327681" in word(found.facts["fails"])
    assert [quoted.file for quoted in found.evidence[:2]] == ["op_kernel/gelu.cpp", "op_host/gelu.cpp"]
    assert {"name": "maxTile", "value": 9816}.items() <= found.facts["values"][0].items()
    assert [edit.new.strip() for edit in found.fixes[0].edits] == ["uint64_t maxTile = ubSize / 6 / 32 * perBlock;"]
    assert causes(check(folder, **report.fields["case"], fixes=False)) == ["ub-overflow"]
    assert report_document(pickle.loads(pickle.dumps(report))) == report_document(report)
    for language in ("en", "zh"):
        set_language(language)
        assert project_paragraphs(report)[0].startswith("op_kernel/gelu.cpp:21: error [ub-overflow] ")


@pytest.mark.parametrize(
    ("old", "new", "cause", "mended", "sizes"),
    [
        ("(count + 7) / 8", "count / 8", "dropped-tail", "(count + 8 - 1) / 8", "N % 8 is not 0"),
        ("to[at], tile, paddedCount", "to[at], tile, TILE", "access-past-tensor", "tile, paddedCount", ""),
        ("uint64_t at =", "uint32_t at =", "value-truncated", "uint64_t at =", "4294967297"),
        ("(uint64_t, tiles)", "(uint16_t, tiles)", "value-truncated", "(uint32_t, tiles)", "N >= 67107841"),
    ],
)
def test_the_usual_mistakes_get_a_verified_edit(operator, old, new, cause, mended, sizes):
    found = check(operator("copy_all", old, new), soc="910B3").findings[0]
    assert (found.cause, found.fixes[0].verified) == (cause, True)
    assert mended in found.fixes[0].edits[0].new
    assert sizes in word(found.facts["fails"])


def test_refusing_the_shape_is_no_fix(operator):
    report = check(
        operator("row_scale", "3 * rowBytes >", "2 * rowBytes >"), tensors=ROWS, values={"R": 1, "C": "16500,17000"}
    )
    assert causes(report) == ["ub-overflow"]
    assert not any("> chip->ubSize" in edit.new for fix in report.findings[0].fixes for edit in fix.edits)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("copy_all", "SetTilingKey(1)", "SetTilingKey(2)", "tiling-key-not-found"),
        ("copy_all", "SetBlockDim(1)", "SetBlockDim(65536)", "block-dim-out-of-range"),
        ("copy_all", "/ 1024", "/ (total / 1024)", "division-by-zero"),
        ("row_scale", "UI_LIST, 1, 2", "UI_LIST, 1", "tiling-key-not-found"),
        ("row_scale", "? 2 : 1", "? 3 : 1", "tiling-key-not-found"),
    ],
)
def test_faults_of_the_host(operator, name, old, new, cause):
    tensors = {"x": "8,64:float32", "y": "8,64"} | ({"weight": "64"} if name == "row_scale" else {})
    report = check(operator(name, old, new), tensors=tensors, fixes=False)
    assert causes(report) == [cause]
    assert report.findings[0].evidence[0].file.startswith("op_host/")


@pytest.mark.parametrize("new", ["set_total(Missing(total))", "set_total(total * 2); Adjust(context)"])
def test_what_the_host_hides_is_unknown_and_no_error(operator, new):
    report = check(operator("copy_all", "set_total(total)", new), tensors={"x": [64], "y": [64]})
    assert (report.status, causes(report)) == ("unknown", [])
    assert any("op_host/copy_all.cpp:18" in word(gap) for gap in report.fields["unknown"])


def test_a_relation_that_the_code_fits_is_found(operator):
    sums = operator("row_scale", "yGm[row * data.cols], out, oneRow", "yGm[row], out, {1, sizeof(T), 0, 0, 0}")
    report = check(sums, tensors={"x": ":float32"})
    assert report.detail.operators[0].shapes["y"] == ("R",)
    assert not causes(report)


def test_the_projects_own_test_relates_the_shapes(operator):
    folder = operator("row_scale")
    (folder / "examples").mkdir()
    (folder / "examples/test.cpp").write_text(
        "std::vector<int64_t> a = {4, 32}; std::vector<int64_t> b = {1, 32};\n"
        "CreateAclTensor(d, a, p); CreateAclTensor(d, b, p); CreateAclTensor(d, a, p);"
    )
    report = check(folder, tensors={"x": ":float32"})
    assert report.detail.operators[0].shapes == {"x": ("R", "C"), "weight": (1, "C"), "y": ("R", "C")}


def test_a_relation_that_nothing_supports_gives_no_error(operator):
    report = check(
        operator("row_scale", "yGm[row * data.cols]", "yGm[3 * row * data.cols + 9]"), tensors={"x": ":float32"}
    )
    assert (report.status, causes(report)) == ("unknown", [])


def test_a_logs_block_count_picks_the_case(operator):
    folder = operator(
        "gelu", "count * sizeof(T)), 0, 0, 0};\n        DataCopyPad(y", "count), 0, 0, 0};\n        DataCopyPad(y"
    )
    report = check_crashed_project(folder, Request(fixes=False), kernel="Gelu_0f3a9c_0", tiling_key=0, block_dim=7)
    assert (report.fields["launch"]["block_dim"], report.findings[0].facts["matches_log"]) == (7, True)


def test_a_finding_is_announced_at_once_and_survives_a_stop(operator):
    seen = []

    def watch(progress):
        seen.append(progress.item)
        if isinstance(progress.item, Finding):
            control.stop()

    control = Control(watch)
    report = check_project(operator("gelu"), control=control)
    assert sum(isinstance(item, Tried) for item in seen) < 10
    assert (report.status, report.findings[1].cause) == ("illegal", "sweep-incomplete")


def test_a_sweep_that_was_stopped_is_not_ok_and_cancel_ends_it(operator):
    folder, control = operator("copy_all"), Control()
    control.stop()
    assert check_project(folder, control=control).status == "unknown"
    control.cancel()
    with pytest.raises(Cancelled):
        check_project(folder, control=control)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"tensors": {"x": "8,-1"}}, "tensors.x.shape"),
        ({"tensors": {"x": "8:flaot"}}, "tensors.x.dtype"),
        ({"tensors": {"z": "8"}}, '"z"'),
        ({"tensors": []}, "tensors"),
        ({"attrs": {"max_cores": "many"}}, "attrs.max_cores"),
        ({"tensors": ROWS, "values": {"Q": 4}}, '"Q"'),
        ({"values": {"R": "9..1"}}, "values.R"),
        ({"tensor": {}}, '"tensor"'),
        ({"soc": "999"}, "999"),
    ],
)
def test_a_bad_request_names_its_field(operator, fields, named):
    report = check(operator("row_scale"), id=7, **fields)
    assert (report.status, report.fields["id"]) == ("error", 7)
    assert named in word(report.findings[0].message)


@pytest.mark.parametrize(
    "typed", ["8,2048:float16", "[8, 2048]:half", "８，2048：torch.float16", "8x2048:ge::DT_FLOAT16", "2^3,2048:fp16"]
)
def test_a_tensor_is_read_as_people_type_it(typed):
    assert request_from({"tensors": {"x": typed}}).tensors["x"] == ((8, 2048), "float16")


TILING_CLASSES = """
struct Common : TilingBaseClass {
    Common(gert::TilingContext* context) : TilingBaseClass(context) {}
    uint32_t GetShapeAttrsInfo() { total = context_->GetInputShape(0)->GetStorageShape().GetShapeSize(); return 0; }
    uint32_t GetPlatformInfo() { return 0; }
    uint32_t DoOpTiling() { return Tile(context_); }
    uint32_t DoLibApiTiling() { return 0; }
    uint32_t GetWorkspaceSize() { return 0; }
    uint32_t PostTiling() { return 0; }
    int64_t total;
};
struct Small : Common { Small(gert::TilingContext* c) : Common(c) {} bool IsCapable() { return total < 100; }
    uint64_t GetTilingKey() const { return 1; } };
struct Any : Common { Any(gert::TilingContext* c) : Common(c) {} bool IsCapable() { return true; }
    uint64_t GetTilingKey() const { return 2; } };
REGISTER_TILING_TEMPLATE("CopyAll", Any, 20);
REGISTER_TILING_TEMPLATE("CopyAll", Small, 10);
static uint32_t ByClass(gert::TilingContext* context) { return TilingRegistry::GetInstance().DoTilingImpl(context); }
namespace ops {"""


def test_tiling_classes_are_tried_by_priority(operator):
    classes = "using namespace optiling;" + TILING_CLASSES
    report = check(operator("copy_all", "namespace ops {", classes, "optiling::Tile)", "ByClass)"), fixes=False)
    assert causes(report) == ["tiling-key-not-found"]
    assert report.fields["case"]["tensors"]["x"]["shape"] == [100]


def test_a_launcher_may_declare_its_kernel_and_call_it_through_a_wrapper(operator):
    declared = '#include "acl/acl.h"\nextern "C" __global__ __aicore__ void halve(GM_ADDR x, GM_ADDR y, GM_ADDR t);'
    folder = operator("halve", '#include "acl/acl.h"', declared, "ACLRT_LAUNCH_KERNEL(halve)", "halve_do")
    with (folder / "halve.cpp").open("a") as kernel:
        kernel.write(
            "void halve_do(int n, void* s, uint8_t* x, uint8_t* y, uint8_t* t) { halve<<<n, 0, s>>>(x, y, t); }"
        )
    assert check(folder).status == "ok"


def test_the_kernels_preprocessor_tells_dtypes_apart(operator):
    folder = operator(
        "copy_all", "constexpr uint32_t TILE = 1024;", "#if ORIG_DTYPE_X != DT_BF16\n#define TILE 1024\n#endif"
    )
    assert check(folder, tensors={"x": [5000], "y": [5000]}).status == "ok"


def test_an_edit_that_only_hides_a_line_is_not_verified(operator):
    report = check(operator("gelu"), tensors={"x": "8,1:float32", "y": [400000]})
    assert causes(report) == ["dropped-tail"]
    assert not any(fix.edits for fix in report.findings[0].fixes)
    assert "InferShape gives y [8, 1]" in word(report.findings[-1].message)


MATMUL = """matmul_tiling::MatmulApiTiling mm(platform_ascendc::PlatformAscendC(context->GetPlatformInfo()));
    mm.SetAType(TPosition::GM, CubeFormat::ND, DT_FLOAT16); mm.SetBType(TPosition::GM, CubeFormat::ND, DT_FLOAT16);
    mm.SetCType(TPosition::GM, CubeFormat::ND, DT_FLOAT); mm.SetShape(total, 1024, 64); mm.SetOrgShape(total, 1024, 64);
    mm.SetFixSplit(128, 128); TCubeTiling cube; mm.GetTiling(cube); CopyAllTiling tiling;"""


@pytest.mark.parametrize(("size", "status"), [(16, "illegal"), (1024, "ok")])
def test_get_tiling_is_judged_with_the_cases_shape(operator, size, status):
    folder = operator("copy_all", "CopyAllTiling tiling;", MATMUL)
    assert check(folder, tensors={"x": [size], "y": [size]}, fixes=False).status == status


def test_an_operator_may_be_named_like_one_of_canns_helpers(operator):
    report = check(operator("copy_all", "CopyAll", "FloorDiv", "(count + 7) / 8", "count / 8"), fixes=False)
    assert causes(report) == ["dropped-tail"]


def test_an_opdef_whose_tensors_were_not_read_is_unknown(operator):
    report = check(operator("copy_all", "this->Input(", "Elsewhere(", "this->Output(", "Elsewhere("))
    assert report.status == "unknown"


@pytest.mark.parametrize(("is_needed", "warned"), [("true", []), ("false", ["dropped-tail"])])
def test_an_output_that_the_runtime_fills_need_not_be_written_whole(operator, is_needed, warned):
    filled = (
        'Output("y")',
        'Output("y").InitValue(0)',
        "SetBlockDim(1);",
        f"SetBlockDim(1); context->SetNeedAtomic({is_needed});",
    )
    report = check(operator("copy_all", *filled), tensors={"x": [64], "y": [128]}, fixes=False)
    assert (report.status, [found.cause for found in report.findings]) == ("ok", warned)


def test_a_square_test_ties_the_axes_only_where_free_ones_go_wrong(operator):
    for name, rows, shape in (("free", "rows = x.GetDim(0)", ("R", "C")), ("tied", "rows = x.GetDim(1)", ("N", "N"))):
        changes = "rows = x.GetDim(0)", rows, "GetShapeSize() != cols", "GetShapeSize() < cols"
        folder = operator("row_scale", *changes, to=name)
        (folder / "test.cpp").write_text("std::vector<int64_t> a = {8, 8};" + "CreateAclTensor(d, a, p);" * 3)
        report = check(folder, tensors={"x": ":float32"}, fixes=False)
        assert (report.detail.operators[0].shapes["x"], causes(report)) == (shape, [])


def test_tensors_may_be_declared_in_a_config_alone(operator):
    changes = (
        "this->Input(",
        "OpAICoreConfig c; c.Input(",
        "this->Output(",
        "c.Output(",
        '"ascend910b"',
        '"ascend910b", c',
    )
    assert causes(check(operator("copy_all", *changes, "(count + 7) / 8", "count / 8"), fixes=False)) == [
        "dropped-tail"
    ]


def test_template_keys_decide_what_is_built_whatever_the_kernel_tests_for(operator):
    folder = operator("row_scale", "GET_TILING_DATA", "if (TILING_KEY_IS(77)) { return; } GET_TILING_DATA")
    assert check(folder, tensors=ROWS, values={"R": 8, "C": 64}).status == "ok"


def test_a_findings_sizes_are_told_from_cases_that_fail_for_another_cause(operator):
    changes = "(count + 7) / 8 * 8", "(count - 1) / 8 * 8", "2, TILE *", "2, (data.total > 99999 ? 99999 : TILE) *"
    found = {
        f.cause: word(f.facts["fails"]) for f in errors(check(operator("copy_all", *changes), fixes=False).findings)
    }
    assert "At every size" in found["dropped-tail"]
    assert "whenever N >= 100000" in found["ub-overflow"]


def test_the_unit_that_is_named_was_seen_to_pass(operator):
    report = check(
        operator("copy_all", "set_total(total)", "set_total(total / 1024 * 1024)", "+ 1023", ""), fixes=False
    )
    assert "N % 1024 is not 0" in word(report.findings[0].facts["fails"])


def test_a_host_that_ignores_the_shapes_is_not_swept_as_if_it_read_them(operator):
    size = "context->GetInputShape(0)->GetStorageShape().GetShapeSize()"
    fixed = operator("copy_all", size, "2048")
    (fixed / "test.cpp").write_text("std::vector<int64_t> a = {2048};" + "CreateAclTensor(d, a, p);" * 2)
    report = check(fixed)
    assert (report.status, report.fields["cases_tried"]) == ("ok", 1)
    assert "No size was swept" in word(report.findings[0].message)
    declared = "this->AICore()", 'this->Attr("n").Int(16384); this->AICore()'
    report = check(operator("copy_all", size, "*context->GetAttrs()->GetInt(0)", *declared, to="sized"))
    assert report.status == "unknown"
    assert "--attr n=VALUE" in word(report.findings[-1].message)


def test_reading_past_an_input_that_was_guessed_to_be_one_number_is_no_error(operator):
    changes = "GetShapeSize() != cols", "GetShapeSize() > 1"
    report = check(operator("row_scale", *changes), tensors={"x": ":float32"}, fixes=False)
    assert (report.detail.operators[0].shapes["weight"], report.status) == ((1,), "unknown")
    assert "reach past weight" in word(report.findings[-1].message)


def test_an_input_that_was_only_large_enough_by_chance_gives_no_error(operator):
    """The kernel reads 200 numbers of a second input whose shape the host never looks at."""
    second = (
        'this->Output("y")',
        'this->Input("table").DataType({ge::DT_FLOAT}); this->Output("y")',
        "GM_ADDR y",
        "GM_ADDR t, GM_ADDR y",
    )
    reading = (
        "to.SetGlobalBuffer(",
        "GlobalTensor<float> g; g.SetGlobalBuffer((__gm__ float*)t); g.GetValue(200); to.SetGlobalBuffer(",
    )
    report = check(operator("copy_all", *second, *reading), fixes=False)
    assert (report.status, causes(report)) == ("unknown", [])


def test_a_scalar_that_is_given_leaves_the_other_shapes_open(operator):
    report = check(operator("row_scale"), tensors={"weight": "1:float32"}, fixes=False)
    assert report.detail.operators[0].shapes["x"] != (1,)


def test_an_attribute_may_be_tied_to_a_tensors_axis(operator):
    report = check(operator("row_scale"), tensors=ROWS, attrs={"max_cores": "R"}, values={"C": 8})
    assert all(
        tried.case.attrs["max_cores"] == tried.case.tensors["x"].shape[0] for tried in report.detail.operators[0].tried
    )


def test_a_refusal_quotes_the_check_that_failed(operator):
    report = check(operator("row_scale"), tensors={"x": "8,64:float32", "weight": "9", "y": "8,64"})
    assert "GetShapeSize() != cols" in report.findings[0].evidence[0].text
    report = check(operator("copy_all"), tensors={"x": [0], "y": [0]})
    assert "GRAPH_FAILED" in report.findings[0].evidence[0].text


def test_a_tensor_that_lacks_nd_has_the_format_that_it_declares(operator):
    declared = 'Input("x")', 'Input("x").Format({ge::FORMAT_NCHW})'
    tested = "total == 0", "context->GetInputDesc(0)->GetStorageFormat() != ge::FORMAT_NCHW"
    assert check(operator("copy_all", *declared, *tested), tensors={"x": [64], "y": [64]}).fields["launch"]


def test_a_test_may_name_its_tensors_and_leave_out_an_optional_one(operator):
    optional = (
        'this->Output("y")',
        'this->Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT}); this->Output("y")',
    )
    folder = operator("copy_all", *optional, "GM_ADDR y", "GM_ADDR bias, GM_ADDR y")
    (folder / "test.cpp").write_text(
        "std::vector<int64_t> yShape = {1, 64}; std::vector<int64_t> xShape = {64};\n"
        "CreateAclTensor(d, yShape, p); CreateAclTensor(d, xShape, p);"
    )
    assert check(folder).detail.operators[0].shapes == {"x": ("N",), "y": (1, "N")}


def test_blame_stays_in_the_files_that_ran(operator):
    folder = operator(
        "copy_all", "(count + 7) / 8", "count / 8", "using namespace", '#include "other.h"\nusing namespace'
    )
    (folder / "op_kernel/other.h").write_text("inline long Unused(long n) {\n    return GetBlockIdx() * n;\n}\n")
    found = check(folder, tensors={"x": [9], "y": [9]}, fixes=False).findings[0]
    assert (found.cause, "op_kernel/other.h" in [line.file for line in found.evidence]) == ("dropped-tail", False)


def test_a_host_that_drops_its_own_refusal_and_launches_nothing_has_refused(operator):
    checked = "int Check(long n) { if (n < 99) { return ge::GRAPH_FAILED; } return 0; }\nstatic"
    folder = operator("copy_all", "static", checked, "SetBlockDim(1)", "SetBlockDim(!Check(total))")
    found = check(folder, tensors={"x": [64], "y": [64]}).findings[0]
    assert (found.cause, "n < 99" in found.evidence[0].text) == ("case-refused", True)


@pytest.mark.parametrize(("call", "found"), [("", ["org-shape-mismatch"]), ("void Cut(Mm mm) { mm.SetTail(1); }", [])])
def test_a_kernel_may_compute_less_than_the_host_tiled_for(operator, call, found):
    short = MATMUL.replace("SetOrgShape(total, 1024, 64)", "SetOrgShape(total, 1024, 32)")
    folder = operator("copy_all", "CopyAllTiling tiling;", short, "constexpr uint32_t", f"{call} constexpr uint32_t")
    assert causes(check(folder, tensors={"x": [1024], "y": [1024]}, fixes=False)) == found


def test_an_overflow_says_from_which_case_an_access_reaches_it(operator):
    folder = operator(
        "copy_all", "2, TILE * sizeof", "2, TILE * sizeof(float)); TBuf<> far; pipe.InitBuffer(far, 50000 * sizeof"
    )
    assert "In none of them" in word(check(folder, fixes=False).findings[0].facts["fails"])
    kernel = folder / "op_kernel/copy_all.cpp"
    used = "if (data.total > 5000) { Duplicate(far.Get<float>(), 0.0f, 50000); } GlobalTensor"
    kernel.write_text(kernel.read_text().replace("GlobalTensor", used))
    assert "an access may reach them" in word(check(folder, fixes=False).findings[0].facts["fails"])


REFUSAL = "if (total == 0)"


def test_a_refusal_that_may_not_happen_names_what_decides_it(operator):
    guard = "if (total == 0 || *context->GetAttrs()->GetInt(0) < 1)"
    folder = operator("copy_all", REFUSAL, guard, "this->AICore()", 'this->Attr("heads").Int(); this->AICore()')
    report = check(folder)
    assert report.status == "unknown"
    assert "--attr heads=VALUE" in word(report.fields["unknown"][0])
    assert check(folder, attrs={"heads": "2"}).status == "ok"


def test_a_host_that_is_given_up_says_why(operator):
    report = check(operator("copy_all", REFUSAL, "for (uint8_t i = 0; i < total; i++) {} " + REFUSAL))
    assert report.status == "unknown"
    assert "a loop that never ends" in word(report.fields["unknown"][0])
