"""Whole files in the styles that operator projects use."""

from pathlib import Path

from tests.hostcode.following import calls_in

SAMPLES = Path(__file__).parent / "samples"


def calls_of(name, **settings):
    return calls_in((SAMPLES / name).read_text(encoding="utf-8"), name, **settings)


def test_a_class_driven_by_a_framework():
    assert calls_of("framework_class.cpp") == [
        "SetAType(GM, ND, ?params_.dtype, False) SetBType(GM, ND, ?params_.dtype, True) "
        "SetShape(?params_.rows, ?params_.rows, 128) SetBufferSpace(524032, -1)"
    ]
    assert calls_of("framework_class.cpp", rows=64, dtype="bfloat16") == [
        "SetAType(GM, ND, bfloat16, False) SetBType(GM, ND, bfloat16, True) "
        "SetShape(64, 64, 128) SetBufferSpace(524032, -1)"
    ]


def test_a_harness_with_kernel_and_main():
    assert calls_of("test_harness.asc") == [
        "SetDim(2) SetAType(GM, ND, float16, False) SetOrgShape(1024, 2048, 512) SetFixSplit(128, 128, -1) "
        "EnableBias(False)"
    ]
    assert "SetFixSplit(256, 256, -1)" in calls_of("test_harness.asc", SCENARIO=1)[0]
