"""What all the cores write, with their loops skipped over."""

import random

import pytest

from tests.kernel.following import BUFFERS, named
from tests.rule_examples.kernel import follow

TILED = """
    pipe.InitBuffer(out, 2, {tile} * 4);
    int64_t start = GetBlockIdx() * {share}LL, end = start + {length}LL < {total}LL ? start + {length}LL : {total}LL;
    for ({index} at = start, left = end - start; left > 0; at += {tile}, left -= left < {tile} ? left : {tile}) {{
        auto t = out.AllocTensor<float>(); out.EnQue(t); t = out.DeQue<float>();
        DataCopy(y[at], t, left < {tile} ? left : {tile});
        out.FreeTensor(t);
    }}
"""
MATMUL = """
    struct TCubeTiling { int M, N, Ka, Kb, singleCoreM, singleCoreN, singleCoreK, baseM, baseN; };
    using Operand = MatmulType<TPosition::GM, CubeFormat::ND, float>;
"""


def tiled(total, blocks, share, length, tile, index="int64_t", **options):
    body = TILED.format(total=total, share=share, length=length, tile=tile, index=index)
    return follow(body, blocks=blocks, floats=total, **options)


def test_coverage_and_overlap_agree_with_stepping_through():
    rng = random.Random(3)
    for _ in range(40):
        blocks, share, tile = rng.randint(1, 12), rng.randint(40, 400), rng.choice([8, 16, 20, 64])
        total, length = blocks * share - rng.randrange(30), share + rng.choice([0, 0, -9, 16])
        cores = [
            {
                at + i
                for at in range(start, min(start + length, total), tile)
                for i in range(min(tile, min(start + length, total) - at) // 8 * 8)
            }
            for start in range(0, blocks * share, share)
        ]
        written = set().union(*cores)
        facts = {fault.cause: fault.facts for fault in tiled(total, blocks, share, length, tile).coverage}
        assert facts.get("dropped-tail", {}).get("missing", 0) == 4 * (total - len(written))
        assert facts.get("overlapping-cores", {}).get("twice", 0) == 4 * (sum(map(len, cores)) - len(written))


def test_2_to_the_40_elements_on_65535_blocks_are_cleared():
    share = 2**24 + 4096
    outcome, coverage = tiled(2**40, 65535, share, share, 4096)
    assert (outcome.faults, outcome.not_followed, coverage) == ((), (), ())


def test_an_offset_that_wraps_is_the_cause_and_the_gap_its_consequence():
    outcome, coverage = tiled(2**33, 32, 2**28, 2**28, 4096, index="uint32_t")
    assert named(outcome.faults) == ["value-truncated"]
    assert (coverage[0].facts["missing"], coverage[0].facts["element"]) == (2**34, 2**32)


def test_each_cores_share_and_the_busiest_cores_traffic():
    outcome = tiled(10000, 3, 4000, 4000, 80, with_shares=True).outcome
    assert [(s.core, s.start, s.written) for s in outcome.shares] == [
        (0, 0, 16000),
        (1, 16000, 16000),
        (2, 32000, 8000),
    ]
    assert outcome.busiest.copies_out == (50, 16000)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("DataCopy(y, all, 1024);", ["overlapping-cores?"]),
        ("SetAtomicAdd<float>(); DataCopy(y, all, 1024); SetAtomicNone();", []),
        ("if (!GetBlockIdx()) DataCopy(y, all, 1024); SyncAll(); if (GetBlockIdx() == 1) DataCopy(y, all, 8);", []),
        ("for (int i = 0; i < 256; i++) y.SetValue(GetBlockIdx() * 256 + i, 0);", []),
        ("for (int i = 0; i < 256; i++) y(GetBlockIdx() * 256 + i) = 0;", []),
        ("for (int i = GetBlockIdx(); i < 1024; i += 4) y.SetValue(i, 0);", ["overlapping-cores?"]),
        ("for (int i = 0; i < 255; i++) ((__gm__ float*)output)[GetBlockIdx() * 256 + i] = 0;", ["dropped-tail"]),
        ("DataCopy(y[block_idx * 1024 / block_num], all, 256);", []),
        ("for (int i = 0; i < 1024; i++) AtomicAdd((__gm__ float*)output + i, 1.0f);", []),
        ("DataCopy(y[GetBlockIdx() * 8], all, {32, 1, 0, 3});", []),
        ("if (x.GetValue(0) > 0) DataCopy(y[GetBlockIdx() * 256], all, 256);", ["dropped-tail?"]),
        (
            "for (int i = 0; i < 256; i++) { int at = GetBlockIdx() * 256 + i; float v = x.GetValue(at);"
            "if (v > 0) y.SetValue(at, 1); else if (v < 0) y.SetValue(at, -1); else y.SetValue(at, 0); }",
            [],
        ),
    ],
)
def test_four_cores(body, expected):
    assert named(follow(BUFFERS + body, blocks=4).coverage) == expected


@pytest.mark.parametrize("work", ["mm.IterateAll(c);", "while (mm.Iterate()) mm.GetTensorC(c);"])
@pytest.mark.parametrize(("tail", "expected"), [(8, []), (7, ["dropped-tail"]), (12, ["access-past-tensor"])])
def test_a_matmul_writes_its_share_of_c(work, tail, expected):
    body = f"""
        TCubeTiling tiling{{32, 32, 32, 32, 32, 24, 32, 16, 16}};
        constexpr MatmulConfig config = GetMDLConfig(); Matmul<Operand, Operand, Operand, Operand, config> mm;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
        GlobalTensor<typename Operand::T> c = y[Operand::isTrans ? 0 : GetBlockIdx() * 24];
        mm.SetTensorA(x); mm.SetTensorB(x); if (GetBlockIdx() == 1) mm.SetTail(-1, {tail}); {work} mm.End();
    """
    outcome, coverage = follow(body, before=MATMUL)
    assert outcome.not_followed == ()
    assert [cause for cause in named(outcome.faults + coverage) if "?" not in cause] == expected


@pytest.mark.parametrize(
    ("options", "is_followed"),
    [
        ("MatmulCallBackFunc<nullptr, nullptr, nullptr>", True),
        ("MatmulCallBackFunc<nullptr, CopyA>", False),
        ("MatmulCallBackFunc<nullptr>, Impl::Detail::SplitMMatmulPolicy", False),
    ],
)
def test_an_asynchronous_matmul_is_followed_unless_it_is_customised(options, is_followed):
    body = f"""
        TCubeTiling tiling{{32, 32, 32, 32, 32, 32, 32, 16, 32}};
        Matmul<Operand, Operand, Operand, Operand, CFG_NORM, {options}> mm;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling); pipe.InitBuffer(buf, 2048);
        mm.SetTensorA(x); mm.SetTensorB(x); mm.Iterate<false>();
        mm.GetTensorC<false>(buf.Get<float>()); DataCopy(y[GetBlockIdx() * 512], buf.Get<float>(), 512);
    """
    outcome, coverage = follow(body, before=MATMUL + "void CopyA() {}")
    assert (outcome.faults + coverage, not outcome.not_followed) == ((), is_followed)


@pytest.mark.parametrize(("is_shared", "expected"), [("true", []), ("false", ["overlapping-cores?"])])
def test_two_vector_cores_that_share_both_operands_write_c_once(is_shared, expected):
    body = f"""
        using In = MatmulType<TPosition::GM, CubeFormat::ND, float, false, LayoutMode::NONE, {is_shared}>;
        TCubeTiling tiling{{32, 32, 32, 32, 32, 32, 32, 16, 32}}; Matmul<In, In, Operand> mm;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
        mm.SetTensorA(x); mm.SetTensorB(x); mm.IterateAll(y);
    """
    assert named(follow(body, before=MATMUL).coverage) == expected


@pytest.mark.parametrize(("macro", "expected"), [("__DAV_C220_VEC__", []), ("__DAV_C220_CUBE__", ["dropped-tail?"])])
def test_code_for_the_cube_cores_alone_is_not_taken_for_absent(macro, expected):
    outcome, coverage = follow(f"\n#if defined({macro})\nInitOutput(y, 1024);\n#endif\n")
    assert (named(coverage), len(outcome.not_followed)) == (expected, len(expected))


@pytest.mark.parametrize(("kind", "source", "target"), [("half", 2560, 1536), ("float", 5120, 3072)])
def test_a_transposing_load_moves_whole_squares(kind, source, target):
    def found(source, target):
        body = f"""
            TBuf<TPosition::A1> l1; TBuf<TPosition::A2> a; pipe.InitBuffer(l1, {source}); pipe.InitBuffer(a, {target});
            LoadDataWithTranspose(a.Get<{kind}>(), l1.Get<{kind}>(), {{1, 2, 3, 1, 2}});
        """
        return named(follow(body).outcome.faults)

    assert found(source, target) == []
    assert found(source - 32, target) == found(source, target - 32) == ["local-tensor-overrun"]


@pytest.mark.parametrize(
    ("rows", "l0a", "expected"),
    [(32, 4096, []), (31, 4096, ["dropped-tail"]), (32, 3584, ["local-tensor-overrun"]), (32, 65568, ["l0a-overflow"])],
)
def test_a_kernel_of_raw_cube_calls_runs_on_a_cube_core(rows, l0a, expected):
    body = f"""
        TBuf<TPosition::A1> l1; TBuf<TPosition::A2> a; TBuf<TPosition::B2> b; TBuf<TPosition::CO1> c;
        pipe.InitBuffer(l1, 4096); pipe.InitBuffer(a, {l0a}); pipe.InitBuffer(b, 4096); pipe.InitBuffer(c, 4096);
        DataCopy(l1.Get<float>(), x, Nd2NzParams(1, 32, 32, 0, 32, 32, 1, 0));
        LoadData2DParams load; load.repeatTimes = 8; load.srcStride = 1;
        LoadData(a.Get<float>(), l1.Get<float>(), load); LoadData(b.Get<float>(), l1.Get<float>(), load);
        Mmad(c.Get<float>(), a.Get<float>(), b.Get<float>(), {{32, 32, 32, 0, false, true}});
        Fixpipe<float, float, CFG_ROW_MAJOR>(y, c.Get<float>(), FixpipeParamsV220(32, {rows}, 32, 32, false));
    """
    outcome, coverage = follow(body)
    assert (outcome.not_followed, named(outcome.faults + coverage)) == ((), expected)


@pytest.mark.parametrize(("length", "expected"), [(61440, []), (61441, ["value-truncated"])])
def test_a_counter_that_wraps_before_its_limit_never_ends(length, expected):
    body = f"int length = {length}; for (uint16_t done = 0; done < length; done += 4096) x.GetValue(0);"
    assert named(follow(body).outcome.faults) == expected


@pytest.mark.parametrize("limit", ["core.MOST_WRITES", "launch.MOST_CORE_RUNS"])
def test_work_past_a_limit_is_never_cleared_or_blamed(monkeypatch, limit):
    body = "int squares = GetBlockIdx() * GetBlockIdx(); DataCopy(y[GetBlockIdx() * 128], all[squares * 8], 128);"
    assert follow(BUFFERS + body, blocks=8).coverage == ()
    monkeypatch.setattr(f"tiling_tui.cann.kernel.{limit}", 4)
    outcome, coverage = follow(BUFFERS + body, blocks=8)
    assert (len(outcome.not_followed), named(outcome.faults + coverage)) == (1, ["dropped-tail?"])
