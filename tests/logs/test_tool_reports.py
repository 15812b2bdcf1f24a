"""The reports of the vendor's debugging tools, and the lines that decide what a general code only wraps."""

import json

import pytest

from tests.logs.writing import RAISED, UB_OVERRUN, causes, dump, joined, launch, main_finding, plog, report_on
from tiling_tui.chips.table import find_chip
from tiling_tui.core.catalogue import word
from tiling_tui.core.rulebook import rule_book
from tiling_tui.jobs.symptoms import follow_symptom
from tiling_tui.logs.blocks import BLOCK_BYTES
from tiling_tui.logs.codes import all_record_codes, describe_record
from tiling_tui.logs.frames import source_line

HEADER = "/usr/local/Ascend/cann-9.0/aarch64-linux/asc/impl/basic_api/kernel_operator_data_copy_impl.h"


def sanitizer(first="ERROR: illegal read of size 96", at="0x1200 on GM", file="/build/op_kernel/scale.cpp"):
    return [
        f"====== {first}",
        f"======    at {at} in scale_kernel",
        "======    in block aiv(0,4-6) on device 1",
        "======    code in pc current 0x10 (serialNo:3)",
        f"======    #0 {HEADER}:58:9",
        f"======    #1 {file}:2:5",
        "======    #2 /build/main.cpp:9:1",
        "",
    ]


FORMS = {
    "plain": joined,
    "crlf": lambda lines: "\r\n".join(lines),
    "with a prefix": lambda lines: joined(f"2026-01-02T03:04:05Z [rank0]: {line}" for line in lines),
    "in json": lambda lines: json.dumps({"out": joined(lines)}),
    "on one line": " ".join,
    "across two blocks": lambda lines: "x" * (BLOCK_BYTES - 50) + "\n" + joined(lines),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_record_gives_its_facts_and_the_users_own_frame(form):
    (found,) = report_on(FORMS[form](sanitizer())).findings
    wanted = {"kernel_name": "scale_kernel", "block_ids": [0, 4, 5, 6], "device_id": 1, "bad_bytes": 96}
    assert (found.cause, {name: found.facts[name] for name in wanted}) == ("gm-out-of-range", wanted)
    assert "/build/op_kernel/scale.cpp:2" in word(found.message)


def test_a_record_takes_nothing_from_the_next():
    report = report_on([sanitizer()[0], *sanitizer("ERROR: misaligned access of size 4", "0x4 on UB")])
    assert causes(report) == ["ub-misaligned", "illegal-access"]
    assert "kernel_name" not in report.findings[1].facts


@pytest.mark.parametrize(("address", "said"), [("0x30000", "add up to more"), ("0x2ffe0", "one tensor")])
def test_the_address_tells_a_full_ub_from_one_tensor(address, said):
    assert said in word(main_finding(sanitizer(at=f"{address} on UB")).message)


def test_a_report_and_a_dump_of_one_fault_are_one_finding():
    (found,) = report_on([RAISED, *dump(UB_OVERRUN), *sanitizer(at="0x30000 on UB")]).findings
    assert (found.facts["core_ids"], found.facts["source_line"]) == ([3], 2)


def test_the_source_line_is_quoted_from_the_file_whose_path_ends_most_alike(tmp_path):
    for side in ("op_host", "op_kernel"):
        (tmp_path / side).mkdir()
        (tmp_path / side / "scale.cpp").write_text(f"// first\n  Copy({side});\n")
    assert source_line("/build/op_kernel/scale.cpp", 2, [tmp_path]).text == "Copy(op_kernel);"
    assert main_finding(sanitizer(file=tmp_path / "op_host/scale.cpp")).evidence[-1].text == "Copy(op_host);"
    assert source_line("scale.cpp", 2, [tmp_path]) is None


DIED = ["[ERROR][AIV_0][pid 7] error happened! =========", "SIGSEGV Signal (Invalid memory reference) catched, x"]
REFUSED = ["Pool do tiling failed, ret is -1.", "call aclnnPool failed, error code is 561002"]


def reason(words):
    return f"EZ9999: [PID: 7] 2026-01-02-03:04:05.006.007 {words}[FUNC:CheckShape][FILE:pool_tiling.cpp][LINE:9]"


@pytest.mark.parametrize(
    ("lines", "expected", "related"),
    [
        (DIED, "vector-core-exception", None),
        (["[ERROR] curPoolAddr is 600000, limits is 524288", *DIED], "l1-overflow", True),
        (
            ["[ERROR] baseM * baseN is 262144 , which should be no larger than L0CSize_ 131072.", *DIED],
            "l0c-overflow",
            True,
        ),
        (["[ASSERT] scale.cpp:7: Assertion `tileLength > 0'", RAISED], "kernel-assert", None),
        ([reason("attr mode must be 0 or 1"), reason("CheckShape failed"), *REFUSED], "op-tiling-failed", False),
        ([reason("a row does not fit UB"), *REFUSED], "op-tiling-failed", True),
        (
            [*REFUSED, "(EZ0019): Parameter x of Pool has incorrect dtype DT_INT8. It should be DT_FLOAT."],
            "dtype-unsupported",
            False,
        ),
        (
            ["(EZ1009): Failed to execute operator Pool. Reason: Cannot find kernel file for operator Pool."],
            "kernel-not-found",
            False,
        ),
        (["errno[361001] aclrtLaunchKernel failed: 507057"], "wrapper-only", None),
        (["aclopCompileAndExecute failed, ret = 500002"], "call-failed", None),
        (
            ["(EE2002): Value  for environment variable ASCEND_RT_VISIBLE_DEVICES is invalid.", "open device 0 failed"],
            "no-visible-device",
            False,
        ),
        (
            ["[INFO] GE(7,python):2026 add EZ1001: Getting socket times out, Fault RAS occurs", RAISED],
            "vector-core-exception",
            None,
        ),
        ([launch(), "fftsplus aicore task timeout dfx, block_dim=8,"], "core-timeout", None),
        (dump(("0", "0x20000000", "0")), "l1-out-of-bounds", None),
        (dump(("0", "0x1000000000", "0")), "ub-misaligned", None),
        (dump(("0", "0", "0x20000000000")), "ub-out-of-bounds", None),
        (
            ["1. Basic information", "core id : 4", "2. AI Core DFX Register", "AIC_ERROR : (0, 0x800, 0)"],
            "ub-misaligned",
            None,
        ),
    ],
)
def test_the_deciding_line_outranks_what_wraps_or_follows_it(lines, expected, related):
    report = report_on(lines)
    assert (causes(report), report.findings[0].tiling_related) == ([expected], related)


def test_the_first_reason_is_quoted_without_its_prefix():
    found = main_finding([reason("mode must be 0 or 1"), reason("CheckShape failed"), *REFUSED])
    assert (found.facts["reason"], found.facts["op"]) == ("mode must be 0 or 1", "Pool")


def test_acls_round_codes_are_not_taken_from_counts():
    assert report_on(["max error: 100000 samples", "aclrtMalloc failed after 500000 bytes"]).fields["codes"] == []


def test_unknown_errors_are_quoted_even_after_a_flood_of_harmless_ones():
    report = report_on(
        ["case 1 max error: 0.01"] * 3 + [f"{n} ok, 0 failed, error {n}" for n in range(20000)] + plog(["jam"])
    )
    assert (report.findings[0].cause, report.findings[0].severity) == ("unknown-errors", "warning")
    assert [evidence.line for evidence in report.findings[0].evidence] == [20004]


def advice(found):
    return " ".join(part for fix in found.fixes for part in (word(fix.title), *fix.commands))


@pytest.mark.parametrize(("soc", "has_it"), [("910B3", True), ("310P3", False), ("310B1", True)])
def test_advice_names_only_calls_that_the_chip_has(soc, has_it):
    chip = find_chip(soc)
    assert ("DataCopyPad" in advice(follow_symptom("wrong-results", chip=chip).findings[0])) == has_it
    assert ("DataCopyPad" in advice(main_finding(dump(("0x80000000", "0", "0")), chip=chip))) == has_it


def test_commands_suit_the_chip():
    chip = find_chip("950PR_9599")
    assert "--npu-arch=dav-3510 -g" in advice(main_finding(dump(("341",)), chip=chip))
    assert "--npu-arch=dav-2002 --sanitizer -g" in advice(main_finding(dump(UB_OVERRUN), chip=find_chip("310P3")))
    assert "synccheck" not in advice(main_finding("sync failed: 507034", chip=chip))
    assert "synccheck" in advice(main_finding("sync failed: 507034"))


def test_record_codes_are_described_and_lead_to_causes():
    assert all(word(code.meaning) and set(code.causes) <= set(rule_book().causes()) for code in all_record_codes())
    assert "65535" in word(describe_record("ee1003").meaning)
    assert word(describe_record("E39999").meaning).startswith("An internal error in AI CPU")
    assert describe_record("EZ99") is None


def test_a_flood_of_one_report_stays_one_finding_and_hides_no_other_kind():
    flood = sanitizer(at="0x30000 on UB") * 3500
    report = report_on([*flood, *sanitizer("ERROR: uninitialized read of size 4")])
    assert causes(report) == ["ub-out-of-bounds", "uninitialized-read"]
