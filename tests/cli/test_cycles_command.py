from pathlib import Path

import pytest

from tiling_tui.cycles.instructions import INSTRUCTIONS

FIGURES = [line.split() for line in Path(__file__).with_name("cycle_figures.txt").read_text().splitlines()[2:]]


@pytest.mark.parametrize("instruction", INSTRUCTIONS)
def test_the_figures_equal_the_upstream_models(run, instruction):
    rows = [row for row in FIGURES if row[2] == instruction]
    assert rows
    for april, july, *query in rows:
        assert run("cycles", *query).out.endswith(f" actual={april}\n"), query
        assert run("cycles", *query, "--calibration", "2026-07").out.endswith(f" actual={july}\n"), query


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("TADD half -r 64 -c 64", "TADD.half_64x64 actual=98"),
        ("TMATMUL half half float -m 128 -k 64 -n 128", "TMATMUL.float<half,half>_128x64x128 actual=262"),
        ("exp fp32 --rows 16 --cols 16", "TEXP.float_16x16 actual=53"),
        ("TCVT half float -r 16 -c 64", "TCVT.half<-float_16x64 actual=66"),
        ("TMATMUL half half float --m 128 --k 64 --n 128", "TMATMUL.float<half,half>_128x64x128 actual=262"),
        ("TCMP half -r 1 -c 128 --variant ne", "TCMP.NE.half_1x128 actual=40"),
        ("TLOAD float -r 64 -c 64", "TLOAD.GM->UB.float_64x64 actual=279"),
        # 16384 B at 247.16 x 16384 / (30643 + 16384) GiB/s
        ("TLOAD float -r 64 -c 64 --variant sized --calibration 2026-07", "TLOAD.GM->UB.SIZED.float_64x64 actual=327"),
    ],
)
def test_the_line(run, query, line):
    assert run("cycles", *query.split()) == (0, f"[CYCLE] {line}\n", "")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("TADD float -r 256 -c 64", "over 255 the model stops counting. It gives 36 cycles; with the real repeats it"),
        ("TROWSUM float -r 64 -c 64", "would give 499"),
        ("TSEL half -r 2 -c 256", "however wide"),
        ("TRECIP int16 -r 2 -c 16", "scalar loop"),
        ("TMOV int8 -r 32 -c 32 --to L0A", "every element as 2 B"),
        ("TMATMUL half half float --m 256 --k 16 --n 256", "262144 B of L0C"),
        ("TROWSUM int32 -r 2147483647 -c 1048576", "of UB"),
    ],
)
def test_a_figure_known_to_be_wrong_is_printed_with_a_warning_aside(run, query, words):
    ran = run("cycles", *query.split())
    assert (ran.status, ran.out.count("\n")) == (0, 1) and words in ran.err


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("TEXP int8 -r 16 -c 32", "takes half, float"),
        ("TADD half -r 0 -c 16", "empty"),
        ("TADD half -r 4 -c 5", "5 x 2 B = 10 B"),
        ("TCVT half float -r 4 -c 8", "8 x 2 B"),
        ("TCVT int8 float -r 4 -c 64", "converts nothing"),
        ("TMATMUL half half half --m 1 --k 1 --n 1", "float<half,half>"),
        ("TMATMUL half --m 1 --k 1 --n 1", "three types"),
        ("TADDD half -r 1 -c 16", "It has TADD"),
        ("TADD hlaf -r 1 -c 16", "not a type"),
        ("TADD half -r 1", "--cols"),
        ("TADD half -r x -c 16", "whole number"),
        ("TADD half -r 1 -c 16 --variant NE", "no variants"),
        ("TLOAD half -r 1 -c 16 --to L0A", "GM->UB, GM->L1"),
        ("TLOAD half -r 1 -c 16 --variant SIZED", "2026-07"),
    ],
)
def test_a_refusal_gives_the_reason(run, query, words):
    ran = run("cycles", *query.split())
    assert (ran.status, ran.out) == (2, "") and words in ran.err


def test_the_listing(run):
    assert len(run("cycles").out.splitlines()) == 29 + 4
    assert run("cycles", "--json").result["instructions"]["TEXP"]["dtypes"] == ["half", "float"]
