"""What is not followed must become unknown, and no more than that."""

import random

import pytest

from tests.interpreter.running import machine, result
from tiling_tui.interpreter.ctype import I32
from tiling_tui.interpreter.model import Model
from tiling_tui.interpreter.values import BadAccess, DivisionByZero, Unknown, plain

STRUCT = "struct S { int a = 1; int b[2] = {1, 1}; };"


@pytest.mark.parametrize(
    "code",
    [
        "int n = 1; Elsewhere(n); return n;",
        "int n = 1; Elsewhere(&n); return n;",
        "S s; Elsewhere(s); return s.b[1];",
        "S s; s.Undefined(); return s.a;",
        "int a[4] = {}; a[data()] = 1; return a[2];",
        "int n; return n + 1;",
        "int n = 1; n = n $ 2; return n;",
        "int n = 1; if (data()) n = 2; return n;",
        "int n = 1; data() && (n = 2); return n;",
        "int n = 1; for (int i = 0; i < data(); i++) n++; return n;",
        "int n = 0; for (; n < 9; n++) if (data()) break; return n;",
        "int a = 0, b = 0, c = 0; while (data()) { c = b; b = a; a = 1; } return c;",
        "for (int i = 0; i < 9; i++) if (data()) return i; return 9;",
        "for (int i = 0; i < 9; i++) { if (data()) break; return 1; } return 2;",
        "int n = 0; for (int i = 0; i < 9; i++) { if (data()) continue; n++; } return n;",
        "int n = 0; switch (data()) { case 1: n = 1; break; case 2: break; } return n;",
        "int n = 0; while (true) { n++; if (data()) break; } return n;",
        "int n = 0; if (data()) goto end; n = 1; end: return n;",
        "int n = 0; auto g = [&] { n = 1; }; Elsewhere(g); return n;",
        "std::vector<int> v; if (data()) v.push_back(1); return v.size();",
        "return sizeof(FromAMissingHeader);",
        "return 1 << 40;",
        "int a[4] = {}; Elsewhere(a[data()]); return a[2];",
        "return count ? 1 : 2;",
    ],
)
def test_it_is_unknown(code):
    assert isinstance(result(code, STRUCT), Unknown)


@pytest.mark.parametrize(
    "code",
    [
        "const int n = 7; Elsewhere(n); return n;",
        "int n = 7; Elsewhere(n + 1); return n;",
        'int n = 7; OP_LOGD("%d", n); return n;',
        "int n; if (data()) n = 7; else n = 7; return n;",
        "int n = 7, k = 0; for (int i = 0; i < data(); i++) k++; return n;",
        "std::vector<float> v(7); v[data()] = 1; Elsewhere(v.data()); return v.size();",
        "static float a[700000]; std::vector<float> v(a, a + 700000); return v.size() / 100000;",
        "std::mt19937 engine(1); std::normal_distribution<float> draw; int n = 7; draw(engine); return n;",
        "return data() ? 7 : 7;",
        "return 7 + (data() && false);",
        "if (data()) return 7; return 7;",
        "if (data()) throw 1; return 7;",
        "int i = 0; for (; i < 7; i++) if (data()) continue; return i;",
        "S s; if (data()) s.b[0] = 2; return s.a + 6;",
    ],
)
def test_it_stays_known(code):
    assert result(code, STRUCT) == 7


def test_only_what_depends_on_the_unknown_is_uncertain():
    m = machine("void g() { if (data()) return; see(3); } void f() { if (data()) see(1); see(2); g(); see(4); }")
    m.call("f")
    assert [(value, cause is not None) for value, _, cause in m.state] == [(1, True), (2, False), (3, True), (4, False)]
    assert not m.gaps


def test_a_gap_has_its_line_and_name():
    m = machine("void f() {\n int n = Lost(1);\n if (n) {} }")
    m.call("f")
    assert [(gap.place.line, gap.reason, gap.name) for gap in m.gaps] == [(2, "call", "Lost"), (3, "branch", "Lost")]


def test_a_fault_has_its_place_figures_and_callers():
    with pytest.raises(DivisionByZero) as caught:
        machine("int g(int n) { return 12 / n; }\nint f() { return g(0); }").call("f")
    assert (caught.value.place.text, caught.value.dividend, caught.value.stack[-1].line) == ("12 / n", 12, 2)


def test_a_fault_in_a_skipped_turn_is_found():
    with pytest.raises(DivisionByZero):
        result("for (int64_t i = 0; i < 1ll << 40; i++) if (i > 1ll << 39) see(1 / (i - i));")
    with pytest.raises(BadAccess):
        result("int a[8] = {}; for (int i = 0; i <= 8; i++) a[i] = 1;")


def test_a_fault_that_may_not_be_reached_is_only_a_gap():
    m = machine("int f(int zero) { if (data()) return 1 / zero; return 7; }")
    assert m.call("f", [0]) == 7
    assert m.gaps[0].reason == "fault"


def _random_statement(rng, depth, in_loop):
    target, other = rng.choice("abcd"), rng.choice(["a", "b", "c", "d", "1", "2"])
    condition = rng.choice(["data()", "data()", f"{target} < {other}", f"{target} == 1 && data()"])
    exits = [f"return {other};", *["break;", "continue;"] * in_loop]
    choices = [f"{target} = {other};", f"{target} = {other};", f"{target}++;", f"if ({condition}) {rng.choice(exits)}"]
    if depth:
        one, two, body = (
            " ".join(_random_statement(rng, depth - 1, looped) for _ in range(2)) for looped in (in_loop, in_loop, True)
        )
        choices += [
            f"if ({condition}) {{ {one} }} else {{ {two} {rng.choice(['', *exits])} }}",
            f"for (int i = 0; i < {rng.choice(['9', 'data()'])}; i++) {{ {body} {rng.choice(['', '', 'break;'])} }}",
            f"switch ({condition}) {{ case 0: {one} case 1: {two} break; case 2: {target} = 2; }}",
        ]
    return rng.choice(choices)


@pytest.mark.parametrize("seeds", [range(60)])
def test_what_stays_known_holds_for_any_data(seeds):
    rng, concrete = random.Random(0), Model()
    concrete.function("data", returns=I32)(lambda m: rng.choice([0, 0, 1, 2]))
    for seed in seeds:
        rng.seed(seed)
        body = " ".join(_random_statement(rng, 2, False) for _ in range(2))
        code = f"int g(int& a, int& b, int& c, int& d) {{ {body} return a; }}"
        code += (
            "struct R { int v[5]; }; R f() { R r{0, 1, 1, 2}; r.v[4] = g(r.v[0], r.v[1], r.v[2], r.v[3]); return r; }"
        )
        claimed, m = plain(machine(code).call("f"))["v"], machine(code, model=concrete)
        for _ in range(12):
            pairs = zip(claimed, plain(m.call("f"))["v"], strict=True)
            assert all(isinstance(claim, Unknown) or claim == real for claim, real in pairs), code
