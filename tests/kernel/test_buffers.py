"""UB, queues, flags and barriers."""

import pytest

from tests.kernel.following import faults
from tests.rule_examples.kernel import follow
from tiling_tui.core.catalogue import word

ONE = "pipe.InitBuffer(in, 2, 64); pipe.InitBuffer(out, 2, 64); auto t = in.AllocTensor<float>(); "
SELECT = "auto t = buf.Get<float>(); Select(t, buf.Get<uint8_t>(), t, t, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);"


def test_an_overflow_names_the_first_buffer_past_the_end_and_the_whole_sum():
    outcome = follow(
        "pipe.InitBuffer(in, 2, 65530);\npipe.InitBuffer(out, 2, 65536);\npipe.InitBuffer(buf, 1);"
    ).outcome
    (fault,) = outcome.faults
    assert word(fault.message) == (
        "out ends at byte 262144; UB ends at 196608. The buffers take 2 x 65536 + 2 x 65536 + 32 = 262176 B. "
        "No buffer is accessed past byte 196608 in this case, so it may still run."
    )
    assert fault.place.text.startswith("pipe.InitBuffer(out")
    assert (outcome.ub_bytes, [entry.name for entry in outcome.layout]) == (262176, ["in", "out", "buf"])


@pytest.mark.parametrize(
    ("size", "work", "may_run"),
    [
        (196640, "Abs(t[49144], t, 8);", True),
        (196640, "Abs(t[49152], t, 8);", False),
        (196640, "t.SetValue(49152, 0);", False),
        (196640, "Sigmoid(t[8], t, 8);", False),
        (196640, "Frobnicate(t);", False),
        (190000, "Abs(t[47096], t, 8);" + SELECT, True),
        (190000, "Abs(t[47104], t, 8);" + SELECT, False),
    ],
)
def test_an_overflow_says_when_no_access_reaches_it(size, work, may_run):
    (fault,) = follow(f"pipe.InitBuffer(buf, {size}); {{ auto t = buf.Get<float>(); {{ {work} }} }}").outcome.faults
    assert (fault.cause, "may still run" in word(fault.message)) == ("ub-overflow", may_run)


def test_an_access_to_a_queue_may_land_in_its_last_buffer():
    (fault,) = follow("pipe.InitBuffer(in, 2, 196608); Duplicate(in.AllocTensor<float>(), 0.0f, 8);").outcome.faults
    assert "may still run" not in word(fault.message)


def test_an_overrun_of_both_operands_names_the_one_that_is_written():
    body = "LocalMemAllocator<> ub; auto from = ub.Alloc<half, 16>();\nauto to = ub.Alloc<float, 8>();"
    fault, _ = follow(body.replace("; ", ";\n") + "Cast(to, from, RoundMode::CAST_NONE, 32);").outcome.faults
    assert word(fault.message) == "On core 0, Cast writes bytes 0 to 128 of to, which has 32 B."


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("pipe.InitBuffer(buf, 196608);", []),
        ("pipe.InitBuffer(buf, 196609);", ["ub-overflow"]),
        ("for (int i = 0; i < 100000; i++) { pipe.InitBuffer(buf, 196608); pipe.Reset(); }", []),
        ("pipe.InitBuffer(buf, 188416);" + SELECT, []),
        ("pipe.InitBuffer(buf, 188448);" + SELECT, ["ub-overflow"]),
        ("pipe.InitBuffer(buf, 196224); auto t = buf.Get<float>(); Sigmoid(t[8], t, 8);", []),
        ("pipe.InitBuffer(buf, 196448); auto t = buf.Get<float>(); Sigmoid(t[8], t, 8);", ["ub-overflow?"]),
        ("pipe.InitBuffer(buf, 196480); auto t = buf.Get<float>(); Sigmoid(t[8], t, 8);", ["ub-overflow"]),
        ("pipe.InitBuffer(buf, 196416); auto t = buf.Get<float>(); Sin(t[8], t, 8);", ["ub-overflow"]),
        ("TBufPool<TPosition::VECCALC> a, b; pipe.InitBufPool(a, 131072); pipe.InitBufPool(b, 131072, a);"
         "a.InitBuffer(buf, 131072); b.InitBuffer(in, 2, 65536);", []),
        ("LocalTensor<float> t(TPosition::VECCALC, 196576, 8); Abs(t, t, 9);", ["local-tensor-overrun"]),
        ("LocalMemAllocator<Hardware::UB> ub; auto t = ub.Alloc<float, 8>(); Abs(t, t, 9);", ["local-tensor-overrun"]),
        ("Duplicate(buf.Get<float>(), 0.0f, 8);", ["local-tensor-overrun"]),
        (ONE + "in.FreeTensor(t);", []),
        (ONE + "in.FreeTensor(t); in.FreeTensor(t);", ["queue-misuse"]),
        (ONE + "in.DeQue<float>();", ["queue-misuse"]),
        (ONE + "in.EnQue(t); in.EnQue(t); in.EnQue(t);", ["queue-misuse"]),
        (ONE + "DataCopy(t, x, 8); in.EnQue(t); t = in.DeQue<float>(); Abs(t, t, 8);", []),
        (ONE + "DataCopy(t, x, 8); in.EnQue(t); t = in.DeQue<float>(); DataCopy(y, t, 8);", ["pipeline-race?"]),
        (ONE + "DataCopy(t, x, 8); t.GetValue(0); DataCopy(y, t, 8);", []),
        (ONE + "DataCopy(t, x, 8); Abs(t[8], t[8], 8);", []),
        (ONE + "Abs(t, t, 8); SetFlag<HardEvent::V_MTE3>(0); WaitFlag<HardEvent::V_MTE3>(0); DataCopy(y, t, 8);", []),
        ("set_flag(PIPE_V, PIPE_S, EVENT_ID1); WaitFlag<HardEvent::V_S>(1);", []),
        ("SetFlag<HardEvent::V_S>(0);", ["sync-flag-unpaired?"]),
        ("WaitFlag<HardEvent::V_S>(0);", ["sync-flag-unpaired"]),
        ("auto a = pipe.AllocEventID<HardEvent::V_S>(); auto b = GetTPipePtr()->FetchEventID(HardEvent::V_S);"
         "SetFlag<HardEvent::V_S>(a); SetFlag<HardEvent::V_S>(b); WaitFlag<HardEvent::V_S>(0);"
         "WaitFlag<HardEvent::V_S>(1);", []),
        ("CrossCoreWaitFlag(3);", ["sync-flag-unpaired"]),
    ],
)  # fmt: skip
def test_one_core(body, expected):
    assert faults(body) == expected


@pytest.mark.parametrize(
    ("body", "blocks", "expected"),
    [
        ("SyncAll();", 40, []),
        ("SyncAll();", 41, ["sync-flag-unpaired"]),
        ("if (GetBlockIdx() == 17) return; SyncAll();", 40, ["sync-flag-unpaired"]),
        ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);"
         "if ASCEND_IS_AIC { CrossCoreSetFlag<2, PIPE_FIX>(3); } else { CrossCoreWaitFlag(3); }", 20, []),
    ],
)  # fmt: skip
def test_between_cores(body, blocks, expected):
    assert faults(body, blocks=blocks) == expected


@pytest.mark.parametrize(("count", "expected"), [(2048, "local-tensor-overrun?"), (2049, "local-tensor-overrun")])
def test_a_fixed_address_in_the_compilers_part_of_ub_is_a_warning(count, expected):
    body = f"LocalTensor<float> t(TPosition::VECCALC, 253952, 8); Abs(t, t, {count});"
    assert faults(body, soc="950PR_9579") == [expected]


def test_a_fault_behind_a_condition_on_data_is_not_an_error():
    outcome = follow(ONE + "if (x.GetValue(0) > 0) Abs(t, t, 999);").outcome
    assert outcome.not_followed and not outcome.faults
