"""However a log was saved, shipped or pasted, it gives the same fault."""

import gzip
import json
import random
import sys
import textwrap
import tracemalloc
from pathlib import Path

import pytest

from tests.logs.writing import BAD_GM, KERNEL, MISALIGNED, RAISED, causes, dump, joined, launch, main_finding, report_on
from tiling_tui.core.catalogue import word
from tiling_tui.core.control import Cancelled, Control
from tiling_tui.jobs.diagnose import diagnose
from tiling_tui.logs.blocks import BLOCK_BYTES

LINES = ["运行到第二步时出错：", RAISED, *dump(MISALIGNED, cores=(3, 17)), launch()]
LOG = joined(LINES)
FILLER = "[INFO] RUNTIME(507015,python3):2026-03-14-10:21:07.507.035 [api.cc:1107]507015 DevMalloc: size=561002.\n"

KEEP_THEIR_LINES = {
    "plain": LOG.encode(),
    "no last newline": LOG.rstrip().encode(),
    "crlf": LOG.replace("\n", "\r\n").encode(),
    "cr": LOG.replace("\n", "\r").encode(),
    "gbk": LOG.encode("gbk"),
    "utf-16": LOG.encode("utf-16"),
    "utf-16 with no mark": LOG.encode("utf-16-be"),
    "gzip": gzip.compress(LOG.encode()),
    "gzip of utf-16": gzip.compress(LOG.encode("utf-16")),
    "two gzip members": gzip.compress(LOG[:300].encode()) + gzip.compress(LOG[300:].encode()),
    "rank prefix": joined(f"\x1b[1;36m(Worker pid=507015)\x1b[0m [rank1]: {line}" for line in LINES).encode(),
    "coloured by grep": LOG.replace("0x800", "\x1b[01;31m\x1b[K0x800\x1b[m\x1b[K").encode(),
    "colour as text": LOG.replace("507035", "^[[31m507035^[[0m").replace("id is ", "id is \\033[1m").encode(),
    "from a web page": LOG.replace(" ", "\u00a0").encode(),
    "bad bytes": LOG.encode().replace(b"Some", b"\xff\xfe\x81"),
}
LOSE_THEIR_LINES = {
    "json": json.dumps({"level": "error", "msg": LOG}).encode(),
    "json with escaped signs": json.dumps({"msg": LOG}).replace("=", "\\u003d").encode(),
    "one line": LOG.replace("\n", " ").encode(),
    "wrapped at 80": joined(line[i : i + 80] for line in LINES for i in range(0, len(line), 80)).encode(),
}


@pytest.mark.parametrize("form", [*KEEP_THEIR_LINES, *LOSE_THEIR_LINES])
def test_every_form_gives_the_same_fault(form):
    report = report_on({**KEEP_THEIR_LINES, **LOSE_THEIR_LINES}[form])
    (found,) = report.findings
    assert (found.cause, found.facts["core_ids"], found.facts["kernel_name"]) == ("ub-misaligned", [3, 17], KERNEL)
    assert report.fields["codes"] == [507035]
    if form in KEEP_THEIR_LINES:
        assert [evidence.line for evidence in found.evidence] == [2, 3, 4, 7]


WRAPPERS = {
    "by a terminal": lambda line, width: [line[i : i + width].rstrip() for i in range(0, len(line), width)],
    "between words": textwrap.wrap,
    "in a mail": lambda line, width: textwrap.wrap(line, width, initial_indent="> ", subsequent_indent="> "),
}


@pytest.mark.parametrize("width", [80, 100, 120])
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapped_dump_keeps_its_cores_and_kernel_even_beside_a_longer_line(wrapper, width):
    lines = (Path(__file__).parents[2] / "examples" / "crash.log").read_text(encoding="utf-8").splitlines()
    whole = main_finding(lines)
    found = main_finding(["请帮忙看看。" * 40, *(row for line in lines for row in WRAPPERS[wrapper](line, width))])
    assert found.cause == whole.cause
    assert all(found.facts[name] == whole.facts[name] for name in ("core_ids", "kernel_name"))


def test_lines_that_were_cut_at_one_width_are_not_taken_for_wrapped():
    lines = [f"[rank0]: {line}" for line in ("x" * 200, "y" * 200, *dump(BAD_GM))]
    width = lines[2].index("0x800000") + len("0x8000")
    assert causes(report_on([line[:width] for line in lines])) == ["gm-out-of-range"]


def test_evidence_is_the_text_of_its_line():
    assert all(evidence.text in LINES[evidence.line - 1] for evidence in main_finding(LOG).evidence)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_chinese_is_quoted_as_written(encoding):
    assert main_finding("同步失败，错误码507035".encode(encoding)).evidence[0].text == "同步失败，错误码507035"


def test_a_code_beside_escaped_chinese_is_found():
    assert causes(report_on(json.dumps({"msg": "同步失败，错误码507035"}))) == ["vector-core-exception"]


@pytest.mark.parametrize("newline", ["\n", " "])
def test_a_fault_is_found_wherever_a_block_ends(newline):
    numbers = random.Random(6)
    for _ in range(12):
        before = (FILLER * 6000)[: 2 * BLOCK_BYTES - numbers.randrange(len(LOG) + 200)] + "\n"
        report = report_on((before + LOG + FILLER * 50).replace("\n", newline))
        assert (causes(report), report.fields["codes"]) == (["ub-misaligned"], [507035])
        assert report.findings[0].facts["core_ids"] == [3, 17]
        assert report.findings[0].evidence[0].line == (before.count("\n") + 2 if newline == "\n" else 1)


def test_the_scan_gives_the_same_without_the_fast_search(monkeypatch):
    expected = report_on(FILLER + LOG)
    monkeypatch.setitem(sys.modules, "ahocorasick_rs", None)
    assert report_on(FILLER + LOG) == expected


def test_a_cut_gzip_file_gives_what_it_holds():
    report = report_on(gzip.compress((LOG + FILLER * 40).encode())[:-20])
    assert [finding.cause for finding in report.findings] == ["ub-misaligned", "log-unreadable"]


def test_a_folder_is_read_without_its_binaries_and_source_code(tmp_path):
    (tmp_path / "rank0").mkdir()
    (tmp_path / "rank0" / "out.log.gz").write_bytes(gzip.compress(LOG.encode()))
    (tmp_path / "main.cpp").write_text('puts("NPU out of memory");')
    (tmp_path / "op.o").write_bytes(b"\x7fELF\x02\x01\0\0" + bytes(range(256)) + b"NPU out of memory")
    report = diagnose([tmp_path])
    assert causes(report) == ["ub-misaligned"]
    assert report.findings[0].evidence[0].file.endswith("out.log.gz")


@pytest.mark.parametrize(
    ("content", "said"), [(None, "does not exist"), (b"7z\xbc\xafabc", "Unpack it"), (b"\x7fELF\x02", "is a program")]
)
def test_what_is_no_log_is_refused_by_name(tmp_path, content, said):
    path = tmp_path / "thing"
    if content:
        path.write_bytes(content)
    report = diagnose([path])
    assert report.exit_status == 2
    assert said in word(report.findings[0].message) and str(path) in word(report.findings[0].message)


def test_an_empty_folder_is_refused_and_one_missing_file_among_others_is_a_warning(tmp_path):
    assert diagnose([tmp_path]).status == "error"
    (tmp_path / "a.log").write_text(LOG, encoding="utf-8")
    report = diagnose([tmp_path / "gone.log", tmp_path / "a.log"])
    assert [(f.cause, f.severity) for f in report.findings] == [
        ("ub-misaligned", "error"),
        ("log-unreadable", "warning"),
    ]


def test_progress_rises_to_the_end_and_cancel_stops_the_scan():
    shares = []
    report_on(FILLER * 20000, control=Control(lambda progress: shares.append(progress.settled)))
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    control = Control(lambda _: control.cancel())
    with pytest.raises(Cancelled):
        report_on(FILLER * 20000, control=control)


@pytest.mark.parametrize("unit", [LOG, FILLER.replace("\n", " "), "x"], ids=["faults", "one line", "one word"])
def test_memory_does_not_grow_with_the_log(tmp_path, unit):
    path = tmp_path / "large.log"
    path.write_bytes(unit.encode() * (12_000_000 // len(unit)))
    tracemalloc.start()
    diagnose([path])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 6_000_000


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_log_that_starts_in_chinese_is_read_wherever_its_characters_fall(encoding):
    for shift in range(6):
        log = "x" * shift + "查找失败的任务信息，输出示例如下：\n" * 20 + LOG
        assert causes(report_on(log.encode(encoding))) == ["ub-misaligned"]
