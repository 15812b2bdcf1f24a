from pathlib import Path

import pytest

from tiling_tui.cann.gettiling.log_reader import MARKERS, REASONS, LogReader
from tiling_tui.core.catalogue import word

EXAMPLE = (Path(__file__).parents[2] / "examples" / "gettiling.log").read_text(encoding="utf-8")
A2 = ["l1Size = 524032", "l0CSize = 131072", "ubSize = 196352"]
NO_BLOCK = "MatmulApi Tiling : ml0/nl0/kl0 is zero."
CLOSING = "[bmm_tiling.cpp:83][GetTiling] Cannot deduce tiling params from given info."
RESULT = ["MatmulTiling: baseM         = 128", "MatmulTiling: baseN         = 256", "MatmulTiling: baseK         = 64"]


def read(lines):
    reader = LogReader("run.log")
    for number, line in enumerate(lines, 1):
        reader.feed(number, line)
    return reader.findings()


def causes(lines):
    return [finding.cause for finding in read(lines)]


def echo(label, *values):
    return [f"{label}{axis}: {value}" for axis, value in zip("MNK", values, strict=True)]


def of_process(pid, lines):
    return [f"[INFO] ASCENDCKERNEL({pid},op):2026-03-01-10:15:30.123.456 {line}" for line in lines]


def test_a_debug_log_gives_the_cause_its_lines_and_a_predicted_fix():
    cause, failed = read(EXAMPLE.splitlines())
    assert (cause.cause, failed.cause) == ("no-block-base-m-over-m", "get-tiling-failed")
    assert (cause.facts["base_m"], cause.facts["M"], cause.facts["certain"]) == (128, 40, True)
    assert cause.evidence[0].text.endswith("baseM: 128")
    assert "SetFixSplit(48, 256, -1)" in word(cause.fixes[0].title)


def test_the_markers_let_through_every_line_that_matters():
    lines = [line.rpartition("] ")[2] for line in EXAMPLE.splitlines()[1:]] + list(REASONS)
    assert [line for line in lines if not any(marker.decode() in line for marker in MARKERS)] == []


def test_a_bare_failure_says_what_to_set():
    (failed,) = read(["loading", "gen tiling failed"])
    assert "ASCEND_GLOBAL_LOG_LEVEL" in word(failed.message)
    assert any("ASCEND_LOG_PRINT_TO_STDOUT=1" in command for fix in failed.fixes for command in fix.commands)


def test_a_success_gives_nothing():
    assert read([*A2, *RESULT, "GetTiling ret = 0"]) == []


@pytest.mark.parametrize("line", [line for line, printed_by in REASONS.items() if len(printed_by) == 1])
def test_a_line_that_one_cause_prints_decides_it(line):
    assert causes([line]) == [*REASONS[line], "get-tiling-failed"]


def test_a_shared_line_lists_its_causes_and_blames_none():
    (failed,) = read([*A2, "check baseM/baseN not success", CLOSING])
    assert failed.facts["candidates"] == ["bias-base-n-over-256", "fix-split-single-dim-too-large"]


def test_the_chip_in_the_log_rules_causes_out():
    cause = read([*A2, "L1/L0C/UB used size should less then"])[0]
    assert (cause.cause, cause.facts["certain"], cause.facts["bytes_available"]) == ("used-l1-exceeds", True, 524032)


def test_a_guess_at_set_dim_is_admitted():
    cause = read(
        [*A2, *echo("Set Single ", 512, 512, 512), *echo("Set fixed split base", 256, 128, -1), NO_BLOCK, CLOSING]
    )[0]
    assert (cause.cause, cause.facts["certain"]) == ("no-block-base-over-core-share", False)
    assert "20 cores are assumed" in word(cause.message)


def test_the_block_of_an_earlier_success_stays_on_the_same_object_only():
    first, second = [*A2, *echo("Set Single ", 512, 512, 512), *RESULT], [*echo("Set Single ", 16, 32, 64), NO_BLOCK]
    assert causes(first + second)[0] == "no-block-object-reused"
    assert causes(first + A2 + second) == ["get-tiling-failed"]


def test_interleaved_processes_are_kept_apart_and_repeats_are_folded():
    def run(pid, m):
        return of_process(pid, [*A2, *echo("Set Single ", m, 512, 64), *echo("Set fixed split base", 128, 128, -1)])

    lines = [line for group in zip(run(1, 40), run(2, 4096), run(3, 40), strict=True) for line in group]
    cause, _ = read(lines + of_process(1, [NO_BLOCK]) + of_process(3, [NO_BLOCK]))
    assert cause.facts["M"] == 40


def test_a_long_loop_of_successes_does_not_hide_the_last_calls():
    loop = [*echo("Set Single ", 512, 512, 512), *RESULT] * 500
    assert read([*A2, *loop, *echo("Set Single ", 24, 512, 64), NO_BLOCK])[0].facts["M"] == 24
