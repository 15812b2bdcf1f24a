"""Each call fits a buffer of exactly its footprint, and overruns one that is a block shorter."""

import pytest

from tests.kernel.following import faults
from tests.rule_examples.kernel import follow

SETUP = """
    TBuf<> large; pipe.InitBuffer(large, 65536); pipe.InitBuffer(buf, {size});
    auto t = buf.Get<float>(); auto h = buf.Get<half>(); auto bits = buf.Get<uint8_t>();
    auto a = large.Get<float>(); auto ah = large.Get<half>(); auto abits = large.Get<uint8_t>();
"""
BYTES_REACHED = {
    "DataCopy(t, x, 23)": 64,
    "DataCopy(t, x, DataCopyParams{3, 2, 9, 1})": 256,
    "DataCopy(y, t, {3, 2, 1, 9})": 256,
    "DataCopy(a, t, 16)": 64,
    "DataCopyPad(t, x, DataCopyExtParams{5, 4, 0, 0, 0}, DataCopyPadExtParams<float>{false, 0, 0, 0})": 160,
    "DataCopyPad(t, x, {2, 28, 0, 1, 0}, {true, 1, 1, 0})": 160,
    "DataCopyPad(y, t, DataCopyParams(2, 36, 1, 0))": 160,
    "DataCopyParams p; p.blockCount = 2; p.blockLen = 1; p.dstGap = 2; DataCopy(t, x, p)": 128,
    "Add(a, a, t, 17)": 96,
    "Muls(h, ah, (half)2, 17)": 64,
    "Add(a, a, t, 64, 3, {1, 1, 1, 8, 8, 16})": 1280,
    "Abs(t, a, 9, 2, UnaryRepeatParams(4, 1, 8, 8))": 416,
    "uint64_t m[2] = {0x100, 0}; Exp(t, a, m, 1, {1, 1, 8, 8})": 64,
    "Adds(a, t, 1.0f, 64, 200, {1, 0, 8, 0})": 32,
    "SetMaskCount(); SetVectorMask<float>(0, 100); Abs<float, false>(t, a, MASK_PLACEHOLDER, 1, {1, 1, 8, 8})": 416,
    "SetVectorMask<float>(16); Abs<float, false>(t, a, MASK_PLACEHOLDER, 2, {1, 1, 8, 8})": 320,
    "Duplicate(t, 0.0f, 64, 2, 1, 9)": 544,
    "Cast(t, ah, RoundMode::CAST_NONE, 24)": 96,
    "Cast(h, a, RoundMode::CAST_NONE, 64, 2, {1, 1, 4, 8})": 256,
    "Compare(bits, a, a, CMPMODE::LT, 512)": 64,
    "CompareScalar(abits, t, 0.0f, CMPMODE::LT, 128)": 512,
    "Select(a, bits, a, 1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 520)": 96,
    "Select(a, bits, a, a, SELMODE::VSEL_CMPMASK_SPR, 4096)": 32,
    "Select(a, abits, a, t[8], SELMODE::VSEL_TENSOR_SCALAR_MODE, 64)": 64,
    "constexpr BinaryConfig first = {0}; Select<BinaryDefaultType, uint8_t, first>(a, abits, t[8], a,"
    "SELMODE::VSEL_TENSOR_SCALAR_MODE, 64)": 64,
    "ReduceSum(a, t, a, 100)": 416,
    "ReduceMax(a, a, t, 640)": 96,
    "ReduceMax(a, a, t, 640, true)": 128,
    "ReduceSum(a, a, t, 64, 20, 8)": 96,
    "WholeReduceSum(t, a, 64, 9, 1, 1, 8)": 64,
    "WholeReduceMax(t, a, 64, 9, 1, 1, 8)": 96,
    "WholeReduceMax(t, a, 64, 8, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)": 32,
    "BlockReduceSum(t, a, 3, 64, 1, 1, 8)": 96,
    "Brcb(t, a, 2, {1, 8})": 512,
    "uint64_t kept; GatherMask(t, a, 1, false, 0, {1, 3, 8, 0}, kept)": 384,
    "Compare(a, t, CMPMODE::LT, 16, {1, 1, 2, 8, 8, 8})": 96,
    "Copy(t, a, 64, 2, {1, 1, 10, 8})": 576,
    "CreateVecIndex(t, 0.0f, 9)": 64,
    "ArithProgression(t, 0.0f, 1.0f, 9)": 64,
    "Sigmoid(t, a, 9)": 64,
    "Tanh(ah, ah, bits, 9)": 1024,
    "Power(a, 2.0f, t, 9)": 64,
    "Sum(a, t, SumParams{3, 16, 9})": 192,
    "uint32_t to[2] = {4, 16}, from[2] = {4, 1}; BroadCast<float, 2, 1>(t, a, to, from)": 256,
    "uint32_t s[2] = {9, 16}; ReduceSum<float, Pattern::Reduce::AR>(t, a, abits, s, true)": 64,
    "Sort32(t, a, large.Get<uint32_t>(), 2)": 512,
    "LocalTensor<float> c; Concat(c, t, a, 3); Sort<float, true>(a, c, large.Get<uint32_t>(), a, 3)": 384,
    "Extract(a, large.Get<uint32_t>(), t[GetSortOffset<float>(32)], 1)": 512,
    "uint16_t n[4] = {32, 8, 9, 9}; MrgSort(t, MrgSortSrcList<float>(a, a, a, a), MrgSort4Info(n, false, 3, 1))": 320,
    "RepeatReduceSum(t, a, 9, 64, 0, 1, 1, 8)": 64,
    "SelectWithBytesMask(a, a, 0.0f, bits, abits, {3, 32, 64})": 160,
    "uint64_t to[16], from[16]; for (int i = 0; i < 16; i++) { to[i] = (uint64_t)h[i * 16].GetPhyAddr();"
    "from[i] = (uint64_t)ah.GetPhyAddr(); } TransDataTo5HD<half>(to, from, {false, false, 2, 16, 0})": 1024,
    "ProposalConcat(h, ah, 2, 4)": 512,
    "Fma(a, a, a, t, 9)": 64,
    "uint32_t s[1] = {9}; t.SetShapeInfo(ShapeInfo(1, s, DataFormat::ND)); Where(a, 0.0f, a, bits, 33)": 64,
    "a.SetSize(24); a = a + t": 96,
    "a.SetSize(16); a = t * a": 64,
    "DuplicateImpl<float>((__ubuf__ float*)t[8].GetPhyAddr(), 0, 9)": 96,
    "DataCopyUB2GMImpl((__gm__ float*)y.GetPhyAddr(), (__ubuf__ float*)t.GetPhyAddr(), {1, 3, 0, 0})": 96,
    "SetVectorMask<float>(9); vcadd((float*)a.GetPhyAddr(), (float*)t.GetPhyAddr(), 2, 1, 1, 8, 0)": 320,
    "uint32_t unset; x.SetGlobalBuffer((__gm__ float*)input, unset); DataCopy(t, x[8], 16)": 64,
    "a.SetSize(512); bits = a >= a": 64,
    "auto i = large.Get<int32_t>(); i.SetSize(16); i = i & buf.Get<int32_t>()": 64,
    "t.SetValue(16, 1.0f)": 96,
    "t[8].GetValue(0)": 64,
    "t(8) = 1.0f": 64,
    "((__ubuf__ float*)t.GetPhyAddr())[8] = 1.0f": 64,
}


@pytest.mark.parametrize(("statement", "size"), BYTES_REACHED.items())
def test_a_call_reaches_exactly_this_far(statement, size):
    assert faults(SETUP.format(size=size) + statement + ";") == []
    assert faults(SETUP.format(size=size - 32) + statement + ";") == ["local-tensor-overrun"]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("Abs(t[3], a, 8)", ["ub-misaligned"]),
        ("ReduceSum(t[3], a, a, 8)", []),
        ("Abs(t[4088], a, 0, 1, {1, 1, 8, 8})", []),
        ("DataCopy(t, x[3], 8)", []),
        ("int n = 256; Abs(t, a, 64, n, {1, 1, 8, 8})", ["value-truncated"]),
        ("int s = 256; Abs(t, a, 64, 2, UnaryRepeatParams(1, 1, s, 8))", ["value-truncated"]),
        ("int s = 256; Abs(t, a, 64, 1, UnaryRepeatParams(1, 1, s, 8))", []),
        ("int n = 65536; DataCopyPad(y, a, DataCopyParams(1, n, 0, 0))", ["value-truncated"]),
        ("uint32_t packed = 0x308; uint8_t low = packed; Abs(t, a, low * 2)", []),
        ("DataCopyPad(t, x, {1, 4, 0, 0, 0}, {true, 0, 9, 0})", ["value-truncated"]),
        ("auto b = buf.Get<bfloat16_t>(); Add(b, b, b, 16)", ["call-unsupported"]),
        ("Cast(buf.Get<int8_t>(), a, RoundMode::CAST_RINT, 8)", ["call-unsupported"]),
        ("Cast(buf.Get<int32_t>(), a, RoundMode::CAST_NONE, 8)", ["call-unsupported"]),
        ("Cast(buf.Get<int32_t>(), a, RoundMode::CAST_RINT, 8)", []),
        ("Cast(t, ah, RoundMode::CAST_RINT, 8)", ["call-unsupported"]),
        ("DataCopy(t, x[1020], 8)", ["access-past-tensor"]),
        ("DataCopy(t, x[-8], 8)", ["access-past-tensor"]),
    ],
)
def test_a_call_obeys_its_own_rules(statement, expected):
    assert faults(SETUP.format(size=16384) + statement + ";") == expected


@pytest.mark.parametrize(("base", "expected"), [(60, []), (64, ["local-tensor-overrun"])])
def test_the_offsets_of_a_gather_are_not_followed(base, expected):
    body = SETUP.format(size=64) + f"Gather(a, t, large.Get<uint32_t>(), {base}, 64);"
    outcome = follow(body).outcome
    assert ([fault.cause for fault in outcome.faults], bool(outcome.not_followed)) == (expected, True)


@pytest.mark.parametrize(("size", "is_followed"), [(256, True), (224, False)])
def test_a_gather_by_mask_is_followed_if_it_may_keep_every_element(size, is_followed):
    body = "uint64_t kept; GatherMask(t, a, large.Get<uint32_t>(), false, 0, {1, 1, 8, 0}, kept);"
    outcome = follow(SETUP.format(size=size) + body).outcome
    assert (outcome.faults, not outcome.not_followed) == ((), is_followed)


def test_a_short_read_past_a_tensor_is_only_a_warning():
    def copy(statement):
        return faults(SETUP.format(size=1024) + statement, floats=9)

    assert copy("DataCopy(t, x, 16);") == copy("DataCopy(y, t, 16);") == []
    assert copy("DataCopy(t, x, 128);") == ["access-past-tensor?"]
    assert copy("DataCopy(t, x, 136);") == copy("DataCopy(y, t, 24);") == ["access-past-tensor"]


@pytest.mark.parametrize(
    ("statement", "lacking"),
    [
        ("Compare(bits, a, a, CMPMODE::LT, 8)", {"910B3", "310P3"}),
        ("DataCopyPad(y, t, {1, 4, 0, 0, 0})", {"310P3"}),
        ("SetAtomicMax<float>()", {"310P3", "310B1"}),
        ("CreateVecIndex(t, 0.0f, 8)", set()),
        ("Abs(buf.Get<int32_t>(), buf.Get<int32_t>(), 8)", {"910B3", "310P3"}),
        ("int n = 256; WholeReduceSum(a, a, 8, n, 1, 1, 1)", {"910B3", "310P3"}),
        ("\n#ifndef __DAV_M200__\nDataCopyPad(y, t, {1, 4, 0, 0, 0});\n#endif\n", set()),
        ("Subs(t, a, 1.0f, 8)", {"910B3", "310P3", "310B1"}),
    ],
)
def test_what_a_chip_lacks_comes_from_its_family(statement, lacking):
    chips = ("910B3", "310P3", "310B1", "950PR_9579")
    assert {soc for soc in chips if faults(SETUP.format(size=64) + statement + ";", soc=soc)} == lacking


@pytest.mark.parametrize("statement", ["Frobnicate(y, t)", "Fixpipe(y, t, 1)", "DataCopy(y[(int)x.GetValue(0)], t, 8)"])
def test_an_unfollowed_write_is_neither_cleared_nor_an_error(statement):
    outcome, coverage = follow(SETUP.format(size=64) + statement + ";")
    assert outcome.not_followed and not outcome.faults
    assert [fault.severity for fault in coverage] == ["note"]


@pytest.mark.parametrize(
    ("soc", "asked", "expected"),
    [
        ("910B3", 2**24 + 64, []),
        ("910B3", 2**24 + 32, ["access-past-tensor"]),
        ("910B3", 64, ["access-past-tensor"]),
        ("310P3", 2**21 + 64, []),
        ("310B1", 2**21 + 64, ["access-past-tensor?"]),
    ],
)
def test_the_start_of_the_workspace_is_the_systems(soc, asked, expected):
    body = "y.SetGlobalBuffer((__gm__ float*)GetUserWorkspace(nullptr)); DataCopy(y, t, 16);"
    assert faults(SETUP.format(size=64) + body, soc=soc, workspace=asked) == expected


def test_a_cast_that_only_one_release_rules_out_is_a_warning():
    body = SETUP.format(size=64) + "Cast(h, a, RoundMode::CAST_RINT, 8);"
    assert (faults(body), faults(body, soc="310P3")) == ([], ["call-unsupported?"])
