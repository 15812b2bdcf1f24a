"""Files, defines, and input that is meant to exhaust the reader."""

from pathlib import Path

import pytest

from tests.interpreter.running import MODEL, machine
from tiling_tui.core.control import Cancelled, Control
from tiling_tui.core.source import Source
from tiling_tui.interpreter.loading import Loader
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.places import TooComplex
from tiling_tui.interpreter.values import LimitReached


def test_one_parse_serves_every_value_of_a_define_that_no_condition_tests():
    text = "#if CHIP == 2\n#define K 2\n#else\n#define K 1\n#endif\nint f() { return K * sizeof(DTYPE_X); }"
    loader = Loader(lambda path: Source(path, text))
    programs = [
        loader.load(["a.cpp"], MODEL, {"DTYPE_X": kind, "CHIP": chip})
        for kind, chip in (("half", "1"), ("float", "1"), ("float", "2"))
    ]
    assert [Machine(program).call("f") for program in programs] == [2, 4, 8]
    assert programs[0].own is programs[1].own is not programs[2].own


def test_headers_are_found_beside_their_includer_and_may_include_each_other():
    files = {
        "inc/a.h": '#include "b.h"\nconst int A = 1;',
        "inc/b.h": '#include "a.h"\n#include <lost.h>\nconst int B = 2;',
    }
    m = machine('#include "inc/a.h"\nint f() { return A + B; }', files)
    assert m.call("f") == 3
    assert list(m.program.missing_headers) == ["lost.h"]


def test_nothing_outside_the_project_is_asked_for():
    asked = []
    text = '#include "../../secret.h"\n#include "/etc/secret.h"\n#include "x/../../../secret.h"\n'
    Loader(lambda path: asked.append(path) or Source(path, text)).load(["src/a.cpp"], MODEL)
    assert asked == ["src/a.cpp"]


def test_overrides_replace_constants_and_locals():
    assert machine("const int A = 1; int f() { int b = 2; return A * b; }", overrides={"A": 5, "b": 7}).call("f") == 35


EXHAUSTING = {
    "recursion": "int f() { return f() + 1; }",
    "wide recursion": "int g(int n) { return n ? g(n - 1) + g(n - 1) : 1; } int f() { return g(40); }",
    "template": "template <int N> struct A { static const int v = A<N + 1>::v; }; int f() { return A<0>::v; }",
    "class in itself": "struct A { A a; }; void f() { A a; }",
    "many objects": "struct A {};" + "".join(f"struct A{'x' * (i + 1)} {{ A{'x' * i} a[16]; }};" for i in range(12))
    + "void f() { Axxxxxxxxxxxx a; }",
    "goto": "void f() { again: goto again; }",
    "branches": "void g(int n) { if (!n) return; if (data()) g(n - 1); else g(n - 1); } void f() { g(40); }",
    "nested loops": "void f() { unsigned h = 3; for (;;) for (;;) for (int i = 0; i < 900; i++) h = h * h + 1; }",
    "growing vector": "void f() { std::vector<int> v{1}; for (;;) v.insert(v.end(), v.begin(), v.end()); }",
    "macro bomb": "#define A0 x x\n" + "".join(f"#define A{i + 1} A{i} A{i}\n" for i in range(40)) + "A40",
}  # fmt: skip


@pytest.mark.parametrize("name", EXHAUSTING)
def test_exhausting_code_meets_a_limit(name, monkeypatch):
    monkeypatch.setattr("tiling_tui.interpreter.machine.MAX_STEPS", 5000)
    monkeypatch.setattr("tiling_tui.interpreter.cpp.tokens.MAX_TOKENS", 20000)
    with pytest.raises((LimitReached, TooComplex)):
        machine(EXHAUSTING[name]).call("f")


def test_a_huge_array_costs_nothing():
    code = "int f() { static int a[1ll << 40]; std::vector<float> v(1ll << 36, 2); a[5] = 1; return a[5] + v[9]; }"
    assert machine(code).call("f") == 3


@pytest.mark.parametrize(
    "text", ["(" * 3000, "{" * 3000, "a<" * 3000, "f(" * 500 + ")" * 500, "if (1) " * 2000, "- " * 3000]
)
def test_deep_nesting_is_refused_or_not_followed(text):
    try:
        m = machine(f"void f() {{ {text}; }}")
        m.call("f")
    except (LimitReached, TooComplex):
        return
    assert m.gaps


def test_cancelling_stops_a_run():
    control = Control()
    control.cancel()
    with pytest.raises(Cancelled):
        machine(EXHAUSTING["wide recursion"], control=control).call("f")


def test_the_model_in_the_manual_runs():
    page = (Path(__file__).parents[2] / "docs" / "interpreter.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], {})


def test_a_run_that_was_cut_short_leaves_nothing_half_made():
    m = machine("int g(int n) { return n ? g(n - 1) + 1 : 0; } const int K = g(30); int f() { return K; }")
    m.spend(m.steps_left - 10)
    with pytest.raises(LimitReached):
        m.call("f")
    m.reset()
    assert m.call("f") == 30
