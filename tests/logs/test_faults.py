"""Which fault a log shows, and what is said about it."""

import pytest

from tests.logs.writing import (
    BAD_GM,
    KERNEL,
    MISALIGNED,
    NO_BITS,
    RAISED,
    UB_OVERRUN,
    causes,
    dump,
    extend,
    header,
    joined,
    launch,
    main_finding,
    plog,
    report_on,
)
from tiling_tui.core.catalogue import word
from tiling_tui.jobs.diagnose import diagnose
from tiling_tui.logs.codes import all_codes, describe

ASSERT = "[ASSERT] gather.h:88: Assertion `(i < size)' Index 512 out of range[0 512)!"
OOM = "RuntimeError: NPU out of memory. Tried to allocate 2.00 GiB"
AICPU = "Aicpu kernel execute failed, device_id=0, stream_id=2, fault op_name=Index, errorCode=0x2a."


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            [header(1, BAD_GM), extend(BAD_GM, "VEC instruction error: the ub address out of bounds.")],
            "gm-out-of-range",
        ),
        (
            [header(1, ("0x1",)), extend(("0x1", "0", "0"), "The MPU address access is invalid.")],
            "scalar-buffer-out-of-bounds",
        ),
        (["errcode:(0x800000, 0, 0)", "errorStr: the ub address out of bounds."], "gm-out-of-range"),
        ([*dump(("0x800000", "0x4000", "0"))], "gm-out-of-range scalar-gm-invalid"),
        ([*dump(("340", "95"))], "ub-misaligned gm-out-of-range"),
        ([*dump(MISALIGNED), *dump(UB_OVERRUN)], "ub-misaligned ub-out-of-bounds"),
        ([header(1, MISALIGNED)], "vector-core-exception"),
        (["error code is 507011", "retCode=0x2a", *dump(BAD_GM)], "gm-out-of-range"),
        (["error code is 507057", "error code is 507035"], "vector-core-exception"),
        (["error code is 507011", launch()], "wrapper-only"),
        (["error code is 507018", AICPU], "aicpu-exception"),
        ([launch()], "aicore-exception"),
        ([*dump(NO_BITS), "retCode=0x25"], "core-timeout"),
        ([*dump(NO_BITS), "error code is 507046"], "core-timeout"),
        ([*dump(NO_BITS), "retCode=0x31"], "vector-core-exception"),
        ([RAISED, *dump(NO_BITS), ASSERT], "kernel-assert"),
        ([*dump(BAD_GM), "EZ2001: Fault RAS occurs in the system"], "device-hardware-fault gm-out-of-range"),
        ([RAISED, "Segmentation fault (core dumped)"], "vector-core-exception"),
        ([*dump(BAD_GM), "EI0002: The wait execution of the Notify register times out"], "gm-out-of-range"),
        ([OOM, RAISED], "device-oom vector-core-exception"),
        (["UserWarning: libjpeg.so.9: cannot open shared object file", RAISED], "vector-core-exception"),
        (["EZ1001: check shape failed", "error code is 561002"], "op-tiling-failed"),
        (["error code is 561002", "EI0006: Getting socket times out."], "network-error"),
        (["aclrtMallocHost failed", "error code is 207001"], "host-memory-exhausted"),
        (["gen tiling failed", "error code is 561002"], "get-tiling-failed"),
        ([RAISED, "error code = 0x800000"], "gm-out-of-range"),
        ([RAISED, "The extend info: errcode:(0, 0x800"], "ub-misaligned"),
        (
            ["errcode:(0, 0x800", "0, 0) errorStr: When the D-cache reads and writes data to the UB"],
            "scalar-gm-invalid",
        ),
        (["error code is 507011", "EZ9999: there is a fftsplus sdma error, error code = 0x10, x"], "memcpy-failed"),
        (["EZ9999: open failed, error code = 5", "setup failed, error code = 0x80070005."], ""),
        (["the worker's core id is 3", "errcode:(0)", "errorStr: success"], ""),
    ],
)
def test_the_deepest_and_then_the_earliest_fault_comes_first(lines, expected):
    assert causes(report_on(lines)) == expected.split()


@pytest.mark.parametrize(
    "line",
    [
        "507035",
        "ret=507035",
        "aclrtSynchronizeStream -> 507035",
        "sync failed(507035)",
        "errno[507035] OpName:[Add]",
        "runtime result = 507035.",
        "NPU warning, error code is 507035[Error]: ",
        '{"code": 507035, "ok": false}',
        "运行时报507035错误",
        "跑起来就507035",
        "syncRet=507035",
        "n=4096 -> 507035",
        "E   assert 507035 == 0",
        "3 PASSED, case 4 failed: 507035. Run grep on the plog",
        "rtStreamSynchronize:ErrCode=507035, InnerCode=0x715005e",
    ],
)
def test_a_raised_code_is_found(line):
    assert report_on(line).fields["codes"] == [507035]


@pytest.mark.parametrize(
    "line",
    [
        "[ERROR] RUNTIME(507035,python3):2026-03-14-10:21:07.118.402 [api.cc:12]507035 retry",
        "[ERROR] 2026-03-14-10:21:07 (PID:507035, Device:0) retry",
        "EZ9999[PID: 507035] error",
        "ERROR 10:21:07.507035 worker 3, loss 1.507035, lr=507035",
        "error at address 0x12c0507035a0 in commit 9be507035fa1",
        "error: only 507035 bytes were written",
        "process 507035 failed to start",
        "processed 507035 rows",
        "#define ACL_ERROR_RT_VECTOR_CORE_EXCEPTION 507035",
        "    if ret == 507035:",
        "FAILED tests/test_507035.py",
        "see https://example.org/errors/507035",
        "max error 123456",
        "max error 0.001 at index 507035",
        "[INFO] aclrtMalloc 561002",
        "ACL_ERROR_RT_VECTOR_CORE_EXCEPTION = 507035,",
        "test_sync.py::test_error[507035] PASSED",
        "    return ACLNN_ERR_PARAM_INVALID;",
    ],
)
def test_the_same_digits_elsewhere_are_no_code(line):
    report = report_on(line)
    assert (report.fields["codes"], report.status) == ([], "ok")


def test_repeats_over_cores_and_ranks_fold_into_one_finding():
    first = [f"[rank0]: {line}" for line in (*dump(BAD_GM, (4, 5, 6), chip=0), launch())]
    second = [f"[rank1]: {line}" for line in (*dump(BAD_GM, (5, 30), chip=1), launch())]
    (found,) = report_on(first + second).findings
    assert found.facts == {
        "errcode": list(BAD_GM),
        "error_text": "Some new wording.",
        "kernel_offset": "0xf0",
        "kernel_name": KERNEL,
        "tiling_key": 7,
        "core_ids": [4, 5, 6, 30],
        "block_ids": [0, 1, 2],
        "chip_id": 0,
        "chip_ids": [0, 1],
        "ranks": [0, 1],
        "repeats": 5,
    }
    assert f"cores 4-6, 30; chips 0, 1; ranks 0, 1; kernel {KERNEL}; tiling key 7." in word(found.message)


def test_interleaved_processes_keep_their_own_cores_and_kernels():
    illegal = ("0", "0x1000", "0")
    one = plog([header(1, MISALIGNED), extend(MISALIGNED), launch("One")], pid=11)
    other = plog([header(2, illegal), extend(illegal), launch("Other")], pid=22)
    report = report_on([one[0], other[0], other[1], one[1], other[2], one[2]])
    assert [(f.cause, f.facts["core_ids"], f.facts["kernel_name"], f.facts["pid"]) for f in report.findings] == [
        ("ub-misaligned", [1], "One", 11),
        ("vec-illegal-config", [2], "Other", 22),
    ]


def test_only_the_failed_launch_gives_the_tiling_key():
    arguments = "GetArgsInfo:tilingKey = {}, argsSize=104, blockDim={}"
    facts = main_finding(
        plog([arguments.format(1, 1), *dump(BAD_GM), launch("K"), *map(arguments.format, (2, 3), (8, 9))])
    ).facts
    assert (facts["tiling_key"], facts["block_dim"]) == (2, 8)


def test_across_files_the_first_fault_is_the_earliest_in_time(tmp_path):
    (tmp_path / "a.log").write_text(joined(plog(dump(BAD_GM), time="2026-03-14-10:21:09.000.000")))
    (tmp_path / "b.log").write_text(joined(plog(dump(MISALIGNED), time="2026-03-14-10:21:08.999.000")))
    assert causes(diagnose([tmp_path])) == ["ub-misaligned", "gm-out-of-range"]


def test_a_header_whose_second_line_is_lost_still_counts():
    assert main_finding([*dump(MISALIGNED), header(9, MISALIGNED)]).facts["core_ids"] == [3, 9]


def test_an_error_word_at_the_very_end_of_a_line_is_only_likely():
    found = main_finding("there is an aivec error exception, core id is 2, error code = 0x40000000")
    assert found.cause == "mte-illegal-config" and "only likely" in word(found.message)


def test_a_kernel_name_ends_where_the_markup_around_it_begins():
    assert main_finding([*dump(BAD_GM), "`fault kernel_name=Add_1`"]).facts["kernel_name"] == "Add_1"


def test_an_assert_gets_the_cores_of_its_trap():
    facts = main_finding([ASSERT, *dump(NO_BITS, cores=(21,)), "retCode=0x31", launch()]).facts
    assert (facts["index"], facts["limit"], facts["core_ids"], facts["implied_code"]) == (512, 512, [21], 507035)


def test_a_hardware_fault_gets_the_cores_of_the_dump_that_it_overrides():
    assert main_finding([*dump(BAD_GM, cores=(7,)), "Fault RAS occurs"]).facts["core_ids"] == [7]


def test_a_flood_hides_no_deeper_fault():
    report = report_on(joined([RAISED, *dump(BAD_GM)]) * 3000 + "aclrtMemcpy failed: 507054\n")
    assert causes(report) == ["device-hardware-fault", "gm-out-of-range"]
    assert report.fields["codes"] == [507035, 507054]
    assert report.findings[1].facts["repeats"] < 3000


def test_a_flood_says_that_its_count_is_short_and_hides_no_later_dump():
    flood = joined([OOM, RAISED]) * 9000
    assert "at least" in word(main_finding(flood).message)
    found = main_finding(flood + joined(dump(MISALIGNED, cores=range(48))))
    assert (found.cause, found.facts["core_ids"]) == ("ub-misaligned", list(range(48)))
    assert "at least" not in word(found.message)


def test_a_compile_time_overflow_is_given_in_bytes():
    found = main_finding("error: ub overflow, requires 3145728 bits while 1572864 bits available!")
    assert (found.facts["bytes_needed"], found.facts["bytes_available"]) == (393216, 196608)
    assert "50%" in word(found.fixes[0].title)


def test_an_unknown_code_gets_what_is_known_of_its_range():
    found = main_finding("aclnnFoo failed. ERROR: 561999")
    assert found.cause == "unknown-error-code" and "561xxx" in word(found.message)
    assert "none of the" in word(main_finding("error code is 987654").message)


@pytest.mark.parametrize("code", [entry.code for entry in all_codes()])
def test_every_code_in_the_table_has_a_meaning_and_a_rule(code):
    assert word(describe(code).meaning)
    assert causes(report_on(f"call failed, error code is {code}")) == describe(code).causes != []
