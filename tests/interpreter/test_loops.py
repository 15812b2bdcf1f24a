"""Skipping must give exactly what stepping gives, and a loop that is cut must say so."""

import random

import pytest

from tests.interpreter.running import machine, seen
from tiling_tui.interpreter.provenance import loss_of
from tiling_tui.interpreter.values import LimitReached, Unknown, plain

HUGE = [
    ("uint64_t s=0; for (uint64_t i=0; i<N; i++) s+=3; return s;", lambda n: 3 * n),
    ("uint32_t s=0; for (uint64_t i=0; i<N; i++) s+=3; return s;", lambda n: 3 * n % 2**32),
    (
        "int64_t left=N, n=0; while (left>0) { left -= left<1000 ? left : 1000; n++; } return n;",
        lambda n: -(-n // 1000),
    ),
    ("int64_t s=0; for (int64_t i=0; i<N; i++) if (i&1) s++; return s;", lambda n: n // 2),
    ("int64_t s=0; int p=0; for (int64_t i=0; i<N; i++) { s+=p; p=1-p; } return s;", lambda n: n // 2),
    ("int64_t s=0; bool p=false; for (int64_t i=0; i<N; i++) { s+=p; p=!p; } return s;", lambda n: n // 2),
    ("int64_t s=0; int p=0; for (int64_t i=0; i<N; i++) { s+=p==2; p=(p+1)%3; } return s;", lambda n: n // 3),
    ("int64_t s=0; for (int64_t i=0; i<N; i++) { see(i/777); s+=i%777==776; } return s;", lambda n: n // 777),
    ("int64_t s=0; for (int64_t i=0; i<N; i++) { see(i%70+i/70%90*128+i/6300*9999); s++; } return s;", lambda n: n),
    ("int64_t r=0,c=0; for (int64_t i=0; i<N; i++) if (++c==500) { c=0; r++; } return r;", lambda n: n // 500),
    ("int64_t s=0; for (int64_t r=0; r<N/999; r++) for (int c=0; c<999; c++) s++; return s;", lambda n: n - n % 999),
    ("int64_t s=0; for (int64_t i=0; i<N; i++) { if (data()>0) continue; see(i); } return s+N;", lambda n: n),
    ("int64_t i=0; do { i+=2; } while (i<N); return i;", lambda n: n + n % 2),
    ("for (int64_t i=0;; i++) if (i*4>=N) return i;", lambda n: -(-n // 4)),
    ("float x=0, y; int64_t i=0; for (; i<N; i++) { x+=0.5f; y=(float)i*2; } return i;", lambda n: n),
    ("int t[3]={5,5,5}; int64_t s=0; for (int64_t i=0; i<N; i++) s+=t[i%3]; return s;", lambda n: 5 * n),
    ("uint32_t h=1; int64_t p=0,s=0; for (long i=0; i<N; i++) { h=h*31+i; s+=p; p=1-p; } return s;", lambda n: n // 2),
    ("int64_t sum=0, i=0; for (; i<N; i++) sum+=i; return i;", lambda n: n),
    ("float s=0; int64_t i=0; for (; i<N; i++) s+=data(); return i;", lambda n: n),
]


@pytest.mark.parametrize(("code", "expected"), HUGE)
def test_a_huge_loop_takes_few_steps(code, expected):
    n = 2**33 + 12345
    m = machine(f"auto f(int64_t N) {{ {code} }}")
    assert m.call("f", [n]) == expected(n)
    assert not m.gaps
    assert m.max_steps - m.steps_left < 3000


def _term(rng, names, depth):
    if depth == 0 or rng.random() < 0.25:
        return rng.choice(names) if rng.random() < 0.75 else str(rng.choice([1, 2, 3, 7, 32, 100, 255]))
    left = _term(rng, names, depth - 1)
    return rng.choice([
        f"({left} {rng.choice('+-')} {_term(rng, names, depth - 1)})",
        f"({left} {rng.choice('*/%')} {rng.choice([2, 3, 8, 50, -4])})",
        f"({left} {rng.choice('&|^')} {rng.choice([1, 6, 31, '~31', 5])})",
        f"({left} {rng.choice(['<<', '>>'])} {rng.choice([1, 3])})",
        f"({left} {rng.choice(['<', '>=', '==', '!='])} {_term(rng, names, depth - 1)})",
        f"table[(uint32_t){left} % 24]",
        f"(int64_t)((int16_t){left} * 0.75f)",
        f"std::min<int64_t>({left}, {rng.randrange(400)})",
        f"({rng.choice(['uint8_t', 'int16_t', 'uint32_t'])}){left}",
    ])  # fmt: skip


def _body(rng, names, depth):
    lines = []
    for _ in range(rng.randint(1, 3)):
        target, term = rng.choice("abc"), _term(rng, names, 2)
        choices = [f"see((int64_t){term});", f"{target} += {rng.randint(-3, 90)};", f"{target} = {term};"] * 2
        choices += [f"if ({term} == {rng.randrange(90)}) {rng.choice(['break', 'continue'])};"]
        choices += [f"table[{rng.randrange(24)}] += 2;", f"table[i % 24] = {term};"]
        if depth:
            own = "jk"[depth - 1]
            inner = _body(rng, [*names, own], depth - 1)
            choices += [f"for (int {own}=0; {own}<{rng.randint(1, 9)}; {own}++) {{ {inner} }}"] * 2
            choices += [f"if ({term} > {rng.randrange(200)}) {{ {_body(rng, names, depth - 1)} }}"]
        lines.append(rng.choice(choices))
    return " ".join(lines)


def random_loop(seed):
    rng = random.Random(seed)
    kinds = [rng.choice(["int64_t", "uint32_t", "uint8_t", "int32_t", "uint64_t"]) for _ in "abc"]
    body = _body(rng, ["a", "b", "c", "i", "i", "core"], 2)
    start = f"{kinds[0]} a=5; {kinds[1]} b=core*40; {kinds[2]} c=-300;"
    start += "int table[24] = {0, 3, 6, 9, 12, 15, 18, 21, 5, 5, 5, 5, 5, 5};"
    loop = f"for (int i=0; i<{rng.randint(5, 60)}; i++) {{ {body} }}"
    return f"void f(int64_t core) {{ {start} {loop} see(a); see(b); see(c); }}"


def both_ways(code, monkeypatch):
    skipping, stepping = machine(code), machine(code)
    for core in skipping.each(5):
        skipping.call("f", [core])
    with monkeypatch.context() as patch:
        patch.setattr("tiling_tui.interpreter.engine.loops._strides", lambda *_: None)
        for core in range(5):
            stepping.call("f", [core])
    return seen(skipping), seen(stepping)


@pytest.mark.parametrize("seed", range(20, 36))
def test_skipping_gives_what_stepping_gives(seed, monkeypatch):
    skipped, stepped = both_ways(random_loop(seed), monkeypatch)
    assert skipped == stepped


def test_cores_that_behave_alike_are_followed_once():
    m = machine("void f(int64_t core) { for (int64_t i=core; i<1003; i+=40) see(i); }")
    runs = [m.call("f", [core]) for core in m.each(40)]
    assert len(runs) == 2
    assert seen(m) == list(range(1003))


def test_a_loop_that_is_cut_leaves_a_gap_and_unknowns():
    m = machine("struct R { unsigned h; int k; };"
                "R f() { R r{1, 7}; for (int i=0; i<1000000; i++) r.h = r.h + i*i % 7; return r; }")  # fmt: skip
    m.max_turns = 200
    got = plain(m.call("f"))
    assert isinstance(got["h"], Unknown)
    assert got["k"] == 7
    assert m.gaps[0].reason == "loop"


@pytest.mark.parametrize("code", ["while (true) {}", "for (uint32_t i=0; i<(1ull<<32); i++) {}"])
def test_an_endless_loop_is_recognised(code):
    with pytest.raises(LimitReached) as caught:
        machine(f"void f() {{ {code} }}").call("f")
    assert caught.value.limit == "endless"


def test_a_counter_that_wraps_is_named_as_the_reason_for_an_endless_loop():
    with pytest.raises(LimitReached) as caught:
        machine("void f() { for (uint16_t done=0; done<70000; done+=1000) see(done); }").call("f")
    assert loss_of(caught.value.wrapped).name == "done"


def test_a_loop_that_could_never_be_stepped_through_is_cut_early():
    m = machine("void f() { for (int64_t i=0; i<1000000000; i++) if (i*i % 7 == 3) see(i); }")
    m.call("f")
    assert m.gaps[0].reason == "loop"
    assert m.max_steps - m.steps_left < m.max_turns / 2
