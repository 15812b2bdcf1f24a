"""C++ as operator developers write it, down to the calls that it makes."""

# One case to a line reads best.
# ruff: noqa: E501

import pytest

from tests.hostcode.following import calls_in, trace_of


def value_of(expression, before="", inside="", **settings):
    code = f"""{before}
    static ge::graphStatus TilingFunc(gert::TilingContext* context) {{
        auto platform = platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
        {inside}
        matmul_tiling::MultiCoreMatmulTiling mm(platform);
        mm.SetDim({expression});
        return mm.GetTiling(tiling) == -1 ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
    }}"""
    (calls,) = calls_in(code, **settings)
    return calls.removeprefix("SetDim(").removesuffix(")")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0x400", 1024), ("1'024ULL", 1024), ("0b101", 5), ("017", 15), ("1 << 10", 1024), ("-7 / 2", -3),
        ("-7 % 2", -1), ("(1000 + 15) & ~15u", 1008), ("100 -1", 99), ("3 > 2 ? 16 : 32", 16), ("!0 + !5", 1),
        ("static_cast<int32_t>(2.9)", 2), ("(uint32_t)(512 * 0.5f)", 256), ("int(7.5) + int64_t{3}", 10),
        ("(uint8_t)300", 44), ("64 * 1024 / sizeof(half)", 32768), ("sizeof(float) + sizeof(uint16_t)", 6),
        ("std::min(128, 96)", 96), ("std::max<int64_t>(1, 2)", 2), ("std::min({8, 4, 6})", 4),
        ("AscendC::Ceil(100, 16) * 16", 112), ("ops::CeilAlign(100, 16)", 112), ("(int)std::ceil(100 / 16.0)", 7),
        ("platform.GetCoreNumAic()", 20), ("platform.GetCoreNumAiv()", 40), ("platform.GetCoreNum()", 40),
        ("PlatformAscendCManager::GetInstance(soc)->GetCoreNumAic() / 2", 10), ("/* cores */ 4 // four\n", 4),
        ("platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P ? 8 : 24", 24),
        ("true and not false", True), ("context->GetInputShape(0)->GetDim(1)", "?context->GetInputShape(0)->GetDim(1)"),
    ],
)  # fmt: skip
def test_expressions(expression, expected):
    assert value_of(expression) == str(expected)


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("#define X 8", 8),
        ("#define A 2 + 2\n#define X A * 3", 8),
        ("#define UP(a, b) \\\n  (((a) + (b) - 1) / (b) * (b))\n#define X UP(UP(3, 2), 8)", 8),
        ("#define UP(a) ((a) + 1)\n#define NEXT UP\nconst int X = NEXT(7);", 8),
        ("#define CAT(a, b) a##b\n#define V1 8\n#define X CAT(V, 1)", 8),
        ("#define FIRST(a, ...) a\n#define X FIRST(8, 1, 2)", 8),
        ("#define X 4\n#undef X\n#define X (8)", 8),
        ("#define X X", "?X"),
        ("#ifndef X\n#define X 8\n#endif", 8),
        ("#define V 2\n#if V == 1\n#define X 1\n#elif V > 1 && defined(V)\n#define X 8\n#else\n#define X 3\n#endif", 8),
        ("#if 0\n#if 1\n#define X 1\n#else\n#define X 2\n#endif\nit's not code\n#else\n#define X 8\n#endif", 8),
        ("#if !defined FAST || FAST < 2\nconstexpr int X = 8;\n#else\nconstexpr int X = 1;\n#endif", 8),
        ("// const int X = 1; \\\nconst int X = 2;\nconst int X = 8;", 8),
        ('const char* s = R"(" const int X = 1; /* )"; const int X = 8;', 8),
        ("enum { A = 7, X };", 8),
        ("enum class Tile : uint32_t { SMALL = 8, BIG = 16 }; const int X = static_cast<int>(Tile::SMALL);", 8),
        ("namespace a { const int V = 1; } namespace b::c { const int V = 8; } const int X = b::c::V;", 8),
        ("namespace a { const int X = 1; } namespace b { const int X = 8; } using namespace b;", 8),
        ("namespace a { namespace b { const int X = 8; } } namespace n = a::b; using n::X;", 8),
        ("struct C { static constexpr int V = 8; }; constexpr auto X = C::V;", 8),
        ("struct C { static const int V; }; const int C::V = 8; const int X = C::V;", 8),
        ("struct C { int a = 1, b{2}; int c; }; constexpr C c{3}; const int X = c.a + c.b + 3;", 8),
        ("typedef struct { int m; int n; } S; static const S s = {.m = 2, .n = 4}; const int X = s.m * s.n;", 8),
        ("struct S { int m, n; }; const S all[] = {{1, 2}, {3, 8}}; const int X = all[1].n;", 8),
        ("const int table[2][2] = {{1, 2}, {8, 4}}; const int X = table[1][0];", 8),
        ("const int t[] = {1, 2, 3, 4}; const int X = sizeof(t) / sizeof(t[0]) * 2;", 8),
        ("const std::vector<int64_t> v = {4, 6}; const int X = v.at(1) + v.size();", 8),
        ("constexpr std::array<int, 2> v = {{4, 8}}; const int X = v[1];", 8),
        ('const std::map<std::string, int> m = {{"a", 1}, {"b", 8}}; const int X = m.at("b");', 8),
        ("template <typename T> inline T Up(T a, T b) { return b == 0 ? a : (a + b - 1) / b * b; } int X = Up(5, 4);", 8),
        ("template <class T, int N = 16> int Count() { return N / sizeof(T); } int X = Count<half>();", 8),
        ("template <class T> struct Of { static const int V = 1; };\n"
         "template <> struct Of<float> { static const int V = 8; }; int X = Of<float>::V;", 8),
        ("template <class T> int F() { if constexpr (std::is_same_v<T, half>) { return 8; } else { return 1; } }\n"
         "using In = half; int X = F<In>();", 8),
        ("int F(int a) { return 1; } int F(int a, int b) { return 8; } int X = F(0, 0);", 8),
        ("int Gcd(int a, int b) { return b ? Gcd(b, a % b) : a; } int X = Gcd(24, 16);", 8),
        ("extern const int X;", "?X"),
        ("int X = 8; void Elsewhere() { X = 4; }", "?X"),
        ("int X = 8; void Elsewhere() { int X = 1; X = 4; }", 8),
        ('extern "C" { static const unsigned int X = 8; }', 8),
        ("REG_OP(Add)\nconst int X = 8;", 8),
        ("BEGIN_TILING_DATA_DEF(D)\n TILING_DATA_FIELD_DEF(uint32_t, m);\nEND_TILING_DATA_DEF;\nconst int X = 8;", 8),
    ],
)  # fmt: skip
def test_definitions(before, expected):
    assert value_of("X", before) == str(expected)


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        ("int x = 2; x *= 3; x++; ++x;", 8),
        ("int x(8);", 8),
        ("int y = 8; int x(y);", 8),
        ("int x = 8; { int x = 1; x++; }", 8),
        ("int x = 1; int& r = x; r = 8;", 8),
        ("int x = 1; int* p = &x; *p = 8;", 8),
        ("int x = 256; while (x > 10) x /= 2;", 8),
        ("int x = 0; do { x += 4; } while (x < 7);", 8),
        ("int x = 0; for (int i = 0; i < 99; ++i) { if (i % 2) continue; if (i > 6) break; x += 2; }", 8),
        ("int x = 0; for (auto v : {3, 5}) x += v;", 8),
        ("int x = 0; switch (2) { case 1: x = 1; break; case 2: x = 5; case 3: x += 3; break; default: x = 9; }", 8),
        ("int x = 0; switch (7) { case 1: { x = 1; break; } default: { x = 8; break; } }", 8),
        ("int k = 2; auto f = [&](int a) -> int { return a * k; }; int x = f(4);", 8),
        ("auto [w, x] = std::make_pair(1, 8);", 8),
        ("int w, x; std::tie(w, x) = std::make_tuple(1, 8);", 8),
        ("uint64_t x; platform.GetCoreMemSize(platform_ascendc::CoreMemType::L1, x);", 524032),
        ("uint64_t ub = 0; platform.GetCoreMemSize(CoreMemType::UB, ub); auto x = ub / 2;", 98176),
        ("MyTilingData t; t.set_rows(8); int x = t.get_rows();", 8),
        ("auto* t = context->GetTilingData<D>(); t->rows = 8; int x = (*t).rows;", 8),
        ('int x = 8; OP_LOGD(context, "x = %d", x); printf("%d", x); std::cout << x << std::endl;', 8),
        ('int x = 8; OP_CHECK_IF(x == 0, OP_LOGE(context, "zero"), return ge::GRAPH_FAILED);', 8),
        ("int x = 1; try { x = 8; } catch (const std::exception& e) { x = 2; }", 8),
        ("Unseen(false, ge::GRAPH_SUCCESS); int x = 8 + false + ge::GRAPH_SUCCESS;", 8),
        ("constexpr auto x{8};", 8),
        ("int m = 2, n = 4; int x(m * n);", 8),
        ("std::tuple<int, int> t{1, 5}; std::vector<int> v{1, 3}; int x = std::get<1>(t) + v.back();", 8),
        ("int x = MIN(8, 9); if (unlikely(x == 0)) x = 1;", 8),
        ("int x = 1, y = 8; std::swap(x, y);", 8),
        ("int x;", "?x"),
        ("int x = 0; GetShapeInfo(context, x);", "?x"),
        ("int x = 8; Read(context, &x);", "?x"),
        ("int x = 8; ParseArgs(argc, argv, x);", "?x"),
        ("int x = 8; std::cin >> x;", "?x"),
        ("auto shape = context->GetInputShape(0); int m = shape->GetDim(0); int x = (m + 15) / 16;", "?m"),
        ("int m = Rows(), n = Columns(); int x = m * n;", "?m+n"),
        ("int x = argc > 1 ? atoi(argv[1]) : 8;", "?x"),
        ("int m = Rows(); int x = 16; if (m < 128) { x = 8; }", "?m"),
        ("int m = Rows(); int x; if (m < 128) { x = 8; } else { x = 8; }", 8),
        ("int m = Rows(); int x = 1; if (m <= 0) { x = 0; return ge::GRAPH_FAILED; } x += 7;", 8),
        ("int m = Rows(); int x = 1; if (m > 0) { x = 8; } else { return ge::GRAPH_FAILED; }", 8),
        ("int m = Rows(); int x = 8; switch (m) { case 1: break; case 2: break; default: return ge::GRAPH_FAILED; }", 8),
        ("int m = Rows(); int x = 8; switch (m) { case 1: x = 4; break; default: break; }", "?m"),
        ("int m = Rows(); int x = 256; while (x > m) { x /= 2; }", "?m"),
        ("int m = Rows(); int x = 256; while (true) { if (x <= m) break; x /= 2; if (x < 16) break; }", "?m"),
        ("int m = Rows(); int x = 1; for (int i = 0; i < m; i++) { if (i == 5) x = 2; }", "?m"),
        ("int x = 8; float s = 0; for (int i = 0; i < 9999; i++) for (int j = 0; j < 9999; j++) s += a[i] * b[j];", 8),
        ("int x = 8; x = @ 3;", "?x"),
    ],
)  # fmt: skip
def test_statements(inside, expected):
    assert value_of("x", inside=inside) == str(expected)


def test_a_helper_that_returns_early_on_an_unknown_gives_an_unknown():
    helper = "int Pick(int m) { if (m < 128) { return -1; } return 128; }"
    assert value_of("Pick(rows)", helper, "int rows = Rows();") == "?rows"
    assert value_of("Pick(rows)", helper, "int rows = Rows();", rows=512) == "128"


def test_a_helpers_variable_does_not_name_two_values():
    helper = "int Dim(gert::TilingContext* c, int i) { int dim = c->GetInputShape(0)->GetDim(i); return dim; }"
    assert value_of("m + n", helper, "int m = Dim(context, 0), n = Dim(context, 1);") == "?m+n"


def test_what_a_failed_helper_did_is_left_out():
    helper = "bool Fill(Ctx* c, int& x) { if (!c->Ok()) { return false; } x = 8; return true; }"
    assert value_of("x", helper, "int x = 0; if (!Fill(context, x)) { return ge::GRAPH_FAILED; }") == "8"


def test_supplied_values_reach_variables_members_and_macros():
    assert value_of("m * 2", inside="int m = Rows();", m=4) == "8"
    assert value_of("params.rows", rows=8) == "8"
    assert value_of("X", "#ifdef BIG\n#define X 8\n#else\n#define X 1\n#endif", BIG=1) == "8"
    assert value_of("x", inside="auto t = context->Type(); int x = t == ge::DT_FLOAT16 ? 8 : 1;", t="float16") == "8"


@pytest.mark.parametrize(
    "code",
    [
        "void F(P* p) { auto mm = MultiCoreMatmulTiling(*p); mm.SetDim(8); mm.GetTiling(t); }",
        "void F(P p) { MultiCoreMatmulTiling mm{p}; mm\n  .SetDim(8); mm.GetTiling(t); }",
        "void F(P p) { MultiCoreMatmulTiling mm(PlatformAscendC(p.Info())); mm.SetDim(8); mm.GetTiling(t); }",
        "void F(P p) { MultiCoreMatmulTiling mm(PlatformAscendC(info)); mm.SetDim(8); mm.GetTiling(t); }",
        "using T = matmul_tiling::MultiCoreMatmulTiling; void F(P p) { T mm(p); mm.SetDim(8); mm.GetTiling(t); }",
        "typedef MultiCoreMatmulTiling T; void F(P p) { T o(p); auto& mm = o; mm.SetDim(8); o.GetTiling(t); }",
        "void F(P p) { auto mm = std::make_unique<MultiCoreMatmulTiling>(p); mm->SetDim(8); (*mm).GetTiling(t); }",
        "void F(P p) { std::shared_ptr<MultiCoreMatmulTiling> m(new MultiCoreMatmulTiling(p)); m->SetDim(8); m.get()->GetTiling(t); }",
        "void S(MultiCoreMatmulTiling& o, int n = 8) { o.SetDim(n); } void F(P p) { MultiCoreMatmulTiling mm(p); S(mm); mm.GetTiling(t); }",
        "void S(MultiCoreMatmulTiling*, int); void F(P p) { MultiCoreMatmulTiling mm(p); S(&mm, 8); mm.GetTiling(t); } void S(MultiCoreMatmulTiling* o, int n) { o->SetDim(n); }",
        "template <class T> void S(T& o) { o.SetDim(8); } void F(P p) { MultiCoreMatmulTiling mm(p); S(mm); mm.GetTiling(t); }",
        "void Lost(MultiCoreMatmulTiling o) { o.SetDim(1); } void F(P p) { MultiCoreMatmulTiling mm(p); mm.SetDim(8); Lost(mm); mm.GetTiling(t); }",
        "MultiCoreMatmulTiling Make(P p) { MultiCoreMatmulTiling o(p); o.SetDim(8); return o; } void F(P p) { auto mm = Make(p); mm.GetTiling(t); }",
        "void G(int n) { MultiCoreMatmulTiling mm(p); mm.SetDim(n); mm.GetTiling(t); } int main(int argc, char** argv) { if (argc < 2) return 1; G(8); }",
        "void GetTiling(int n) { MultiCoreMatmulTiling mm(p); mm.SetDim(n); mm.GetTiling(t); } int main() { GetTiling(8); }",
        "struct S { int n; }; void G(const S& s) { MultiCoreMatmulTiling mm(p); mm.SetDim(s.n); mm.GetTiling(t); } void F() { S s; s.n = 8; G(s); }",
        "struct S { int n; }; void G(S s) { MultiCoreMatmulTiling mm(p); mm.SetDim(s.n); mm.GetTiling(t); } void F() { G({8}); }",
        "template <int N> void G() { MultiCoreMatmulTiling mm(p); mm.SetDim(N); mm.GetTiling(t); } void F() { G<8>(); }",
        "class T { public: T(P p, int n) : mm_(p), n_(n) {} bool Run(); private: void Set() { mm_.SetDim(this->n_); } MultiCoreMatmulTiling mm_; int n_ = 0; };\n"
        "bool T::Run() { Set(); return mm_.GetTiling(t) == 0; } void F(P p) { T tiler(p, 8); tiler.Run(); }",
        "void T::Set() { n_ = 8; } bool T::Run() { Set(); MultiCoreMatmulTiling mm(p_); mm.SetDim(n_); return mm.GetTiling(data_.cube) == 0; }",
        "struct B { int n = 8; void Run() { MultiCoreMatmulTiling mm(p); mm.SetDim(n); mm.GetTiling(t); } }; struct D : public B {}; void F() { D().Run(); }",
        "template <int N> struct T { void G(); }; template <int N> void T<N>::G() { MultiCoreMatmulTiling mm(p); mm.SetDim(N); mm.GetTiling(t); } int main() { T<8> o; o.G(); }",
        "int G(Ctx* c); int F(Ctx* c) { return G(c); } int G(Ctx* c) { MultiCoreMatmulTiling mm(p); mm.SetDim(8); return mm.GetTiling(t); } int G(Ctx* c);",
        "struct T : MultiCoreMatmulTiling { void Run() { SetDim(8); GetTiling(t); } };",
        "#define CHECK(x) do { if ((x) != 0) return -1; } while (0)\nint F(P p) { MultiCoreMatmulTiling mm(p); CHECK(mm.SetDim(8)); CHECK(mm.GetTiling(t)); return 0; }",
        'int F(P p) { MultiCoreMatmulTiling mm(p); mm.SetDim(8); OP_TILING_CHECK(mm.GetTiling(t) == -1, OP_LOGE("x", "mm.SetDim(1)"), return ge::GRAPH_FAILED); }',
        "int F(P p) { MultiCoreMatmulTiling mm(p); if (mm.SetDim(8) != 0 || mm.GetTiling(t) != 0) { return -1; } return 0; }",
        "int F(P p) { MultiCoreMatmulTiling mm(p); mm.SetDim(8); if (auto r = mm.GetTiling(t); r != 0) { return r; } }",
        "TEST_F(Suite, Case) { MultiCoreMatmulTiling mm(p); mm.SetDim(8); EXPECT_EQ(mm.GetTiling(t), 0); }",
        "void F(P p) { MultiCoreMatmulTiling mm(p); auto set = [&](int n) { mm.SetDim(n); }; set(8); mm.GetTiling(t); }",
        "void F(P p) { MultiCoreMatmulTiling mm(p); const bool on = false; mm.SetDim(8); if (on) mm.SetDim(1); mm.GetTiling(t); }",
        "```cpp\n    MultiCoreMatmulTiling mm(p);\n    ...\n    mm.SetDim(8);\n    mm.GetTiling(t);\n}\n```",
        "void F(P p) {\n  if (p.Ok()) {\n  MultiCoreMatmulTiling mm(p);\n  mm.SetDim(8);\n  mm.GetTiling(t);",
        "namespace optiling { static int F(C* c) { MultiCoreMatmulTiling mm(p); mm.SetDim(8); return mm.GetTiling(t); } }\n"
        'namespace ops { class Op : public OpDef { public: explicit Op(const char* name) : OpDef(name) { this->AICore().SetTiling(optiling::F).AddConfig("ascend910b"); } }; OP_ADD(Op); }',
    ],
)  # fmt: skip
def test_ways_to_hold_and_pass_the_object(code):
    assert calls_in(code) == ["SetDim(8)"]


def test_the_kernels_own_matmul_is_left_out():
    code = """
    template <typename A> class Kernel {
    public:
        __aicore__ inline Kernel() {}
        __aicore__ inline void Process(GM_ADDR a) { mm.SetOrgShape(1, 2, 3); mm.SetTensorA(a); }
        AscendC::Matmul<AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, A>> mm;
    };
    template <typename A> __aicore__ inline void Kernel<A>::Tail() { if ASCEND_IS_AIC { mm.SetSingleShape(1, 1, 1); } }
    extern "C" __global__ __mix__(1, 2) void run(__gm__ uint8_t* a) { Kernel<half> k; k.mm.SetOrgShape(4, 5, 6); }
    int32_t main() {
        matmul_tiling::MatmulApiTiling mm(*platform);
        mm.SetOrgShape(64, 64, 64);
        mm.GetTiling(tiling);
        run<<<blocks, nullptr, stream>>>(a);
    }"""
    assert calls_in(code, "op.asc") == ["SetOrgShape(64, 64, 64)"]


def test_objects_are_kept_apart_and_each_call_of_a_helper_counts():
    code = """
    void Gen(int m) { MatmulApiTiling a(p), b(p); a.SetShape(m, 1, 1); b.SetShape(2, 2, 2); a.GetTiling(t); }
    int main() { for (int m : {16, 32}) Gen(m); }"""
    assert calls_in(code) == ["SetShape(16, 1, 1)", "SetShape(32, 1, 1)"]


def test_a_method_called_on_an_object_of_unknown_type_is_not_missed():
    code = """void Tiler::Run() { MatmulApiTiling b(p); b.SetShape(2, 2, 2); b.GetTiling(t); }
    void F() { MatmulApiTiling a(p); a.SetShape(1, 1, 1); a.GetTiling(t); Registry()->Run(); }"""
    assert calls_in(code) == ["SetShape(1, 1, 1)", "SetShape(2, 2, 2)"]


def test_config_params_in_each_form():
    for form in (
        "MatmulConfigParams c(1, false, ScheduleType::OUTER_PRODUCT); mm.SetMatmulConfigParams(c);",
        "matmul_tiling::MatmulConfigParams c; c.scheduleType = ScheduleType::OUTER_PRODUCT; mm.SetMatmulConfigParams(c);",
        "mm.SetMatmulConfigParams({1, false, ScheduleType::OUTER_PRODUCT, MatrixTraverse::NOSET, false});",
    ):
        calls = calls_in(f"void F() {{ MatmulApiTiling mm(p); {form} mm.GetTiling(t); }}")
        assert calls == ["SetMatmulConfigParams(1, False, OUTER_PRODUCT, NOSET, False)"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("if (hasBias) mm.EnableBias(true);", "EnableBias(True)~"),
        ("Configure(mm);", "<passed-on>"),
        ("CheckAndSetFormat(mm);", "<passed-on>"),
        ("mm.SetSomethingNew(1);", "<method>"),
        ("mm.SetShape(1，2，3);", "SetShape(?1，2，3)"),
        ("LOG_OBJECT(mm);", ""),
    ],
)
def test_doubt_is_recorded(line, expected):
    assert calls_in(f"void F(bool hasBias) {{ MatmulApiTiling mm(p);\n{line}\nmm.GetTiling(t); }}") == [expected]


def test_a_division_by_zero_ends_the_reading():
    trace = trace_of("void F() { MatmulApiTiling mm(p); int zero = 0; mm.SetDim(1 / zero); mm.GetTiling(t); }")
    assert ([gap.reason for gap in trace.gaps], trace.attempts) == (["faults"], [])


def test_a_miss_in_a_cache_is_not_giving_up():
    code = """bool Cached() { if (!hit) return false; return true; }
        bool F() { if (!Cached()) { MatmulApiTiling mm(p); mm.SetDim(2); if (mm.GetTiling(t)) return false; }
        return true; }"""
    assert calls_in(code) == ["SetDim(2)"]


def test_members_that_another_method_sets_are_unknown():
    code = """class T { int m_ = 0; int n_ = 64; int k_ = 32;
        void Read() { n_ = context_->N(); }
        void Tile() { MatmulApiTiling mm(p); mm.SetShape(m_, n_, k_); mm.GetTiling(t); } };"""
    assert calls_in(code) == ["SetShape(?m_, ?n_, 32)"]


def test_writes_after_get_tiling_are_recorded_through_any_name():
    code = """void Tune(TCubeTiling& c) { c.set_stepM(1); }
    void F(Data* data) {
        MatmulApiTiling mm(p); mm.SetShape(512, 512, 512); mm.SetFixSplit(128, 64);
        data->cube.set_baseK(1);
        mm.GetTiling(data->cube);
        auto& cube = data->cube;
        cube.baseK = cube.baseM / 2; Tune(cube); data->cube.set_depthA1(mm.GetBaseN()); data->other.set_stepN(9);
    }"""
    (attempt,) = trace_of(code).attempts
    assert [(w.field, w.operand.value) for w in attempt.writes] == [("basek", 64), ("stepm", 1), ("deptha1", 64)]
