"""`check` takes every kind of input, and tells them apart."""

import json
from pathlib import Path

import pytest

from tiling_tui.cli.main import main
from tiling_tui.core.source import source_from
from tiling_tui.inputs.kinds import identify
from tiling_tui.jobs.check import check

EXAMPLES = Path(__file__).parents[2] / "examples"
CALLS = {"soc": "910B3", "api": "MatmulApiTiling", "calls": [["set_shape", 0, 64, 64]]}
FIELDS = {
    "usedCoreNum": 20, "M": 2048, "N": 1280, "Ka": 512, "Kb": 512, "singleCoreM": 512, "singleCoreN": 256,
    "singleCoreK": 512, "baseM": 128, "baseN": 256, "baseK": 64, "depthA1": 8, "depthB1": 8, "stepM": 1, "stepN": 1,
    "stepKa": 4, "stepKb": 4, "iterateOrder": 0, "dbL0A": 2, "dbL0B": 2, "dbL0C": 1,
}  # fmt: skip


def dump(form="tiling.{name:<14}= {value}\n", **changes):
    return "".join(form.format(name=name, value=value) for name, value in (FIELDS | changes).items())


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ('Layer 3\n```json\n{"type": "matmul", "M": 1}\n```', "problem"),
        ("{'type': 'vector', 'total_length': 8}", "problem"),
        ('{"type": "matmul", "fixed": {"base_m": 16, "single_core_m": 16}}', "problem"),
        ('{"type": "matmul", "tiling": {"baseM": 16, "singleCoreM": 16}}', "tiling"),
        (dump(), "dump"),
        ((EXAMPLES / "tiling_dump.txt").read_text(), "dump"),
        (json.dumps(CALLS), "calls"),
        ('mm.SetAType(a, b, c); mm.SetShape(1, 1, 1);\nif (mm.GetTiling(t)) puts("[ERROR] tiling");', "code"),
        ("t.set_shape(1, 1, 1)", "code"),
        ("Traceback (most recent call last):\n    t.get_tiling(out)\nRuntimeError: 507035", "log"),
        ("[ERROR] gen tiling failed\n" + dump(), "log"),
        ("Segmentation fault", "log"),
        ('{"M": 1, "N": 2}\n{"M": 3, "N": 4}\n', "batch"),
        ("M,N,K\n1,2,3\n", "batch"),
        ("| npu-smi 24.1 |\n| NPU   Name |", "platform"),
        ('{"arch": "aarch64", "glibc": "2.31"}', "platform"),
    ],
    ids=lambda value: value[:20],
)
def test_a_paste_is_told_by_what_it_holds(content, kind):
    assert identify(source_from("<paste>", content)).kind == kind


@pytest.mark.parametrize(
    "content",
    [
        dump(),
        dump("{name}={value}, "),
        dump("{name}: {value}\n"),
        dump("{name} is {value}\n"),
        dump("tiling.set_{name}({value});\n"),
        json.dumps(FIELDS),
    ],
    ids=["PrintTilingData", "one line", "colons", "words", "setters", "json"],
)
def test_a_dump_is_read_in_any_usual_form(content):
    report = check(source_from("<paste>", content))
    assert report.status == "ok" and report.fields["input"]["tiling"]["depth_b1"] == 8
    assert report.fields["estimate"]["time_us"] >= report.fields["best"]["time_us"]


def test_a_broken_rule_points_at_the_dumps_own_lines():
    report = check(source_from("<paste>", dump(dbL0C=2)))
    cause = report.findings[0]
    assert (report.status, cause.cause) == ("illegal", "l0c-overflow")
    assert {evidence.line for evidence in cause.evidence} == {9, 10, 21}
    assert report.repair


def test_a_dumps_element_size_comes_from_its_l1_use_or_from_the_user():
    int8 = dump(baseK=128, shareL1Size=(8 * 128 + 8 * 256) * 128)
    assert check(source_from("<paste>", int8)).fields["input"]["a_dtype"] == "int8"
    wide = check(source_from("<paste>", dump()), values={"a_dtype": "float32"})
    assert "l0b-overflow" in [finding.cause for finding in wide.findings]


def run(capsys, *arguments):
    status = main(["check", *map(str, arguments)])
    return status, *capsys.readouterr()


def test_text_shows_the_corrected_line(capsys):
    status, out, _ = run(capsys, EXAMPLES / "op_host_tiling.cpp", "--soc", "910B3", "--set", "M=48")
    assert status == 1 and out.startswith("GetTiling returns -1 on Ascend910B3")
    assert "op_host_tiling.cpp:31: cube.SetFixSplit(BASE_M, BASE_N, -1);" in out
    assert "+ cube.SetFixSplit(" in out


def test_text_shows_the_estimate_beside_our_best(capsys):
    status, out, _ = run(capsys, EXAMPLES / "tiling_dump.txt")
    assert status == 0 and "Estimated time:" in out and "Our best:" in out


def test_a_batch_goes_on_after_a_bad_line(capsys, tmp_path):
    lines = [json.dumps(CALLS | {"id": 7}), "{oops", json.dumps(FIELDS)]
    (path := tmp_path / "all.jsonl").write_text("\n".join(lines))
    status, out, _ = run(capsys, "--batch", path)
    results = [json.loads(line) for line in out.splitlines()]
    assert (status, [result["status"] for result in results]) == (2, ["illegal", "error", "ok"])
    assert results[0]["id"] == 7


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("op.cpp", "int x;" * 700_000, "input-too-large"),
        ("op.cpp", "", "no-get-tiling"),
        ("run.log", "507035", "nothing-to-check"),
        ("shapes.csv", "M,N,K\n1,2,3", "nothing-to-check"),
        ("op.cpp", "MatmulApiTiling mm(p); mm.SetShape(1); mm.GetTiling(t);", "setter-call-invalid"),
    ],
    ids=lambda value: value[:20],
)
def test_unusable_input_exits_2_with_its_cause(capsys, tmp_path, name, content, cause):
    (path := tmp_path / name).write_text(content)
    status, out, _ = run(capsys, "--json", path)
    assert (status, json.loads(out)["findings"][0]["cause"]) == (2, cause)


def test_a_setting_needs_a_value(capsys):
    status, out, err = run(capsys, EXAMPLES / "op_host_tiling.cpp", "--set", "M")
    assert (status, out) == (2, "") and "NAME=VALUE" in err
