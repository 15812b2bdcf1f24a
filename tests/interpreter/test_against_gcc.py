"""The engine against a real compiler: on a file of language features, and on seeded random programs."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.interpreter.running import machine

LANGUAGE = (Path(__file__).parent / "samples" / "language.cpp").read_text()
CASES = {name: int(expected) for name, expected in re.findall(r"^CASE\((\w+), (-?\d+)\)", LANGUAGE, re.MULTILINE)}
TYPES = ["bool", *(f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 32, 64, 64))]
EDGES = [0, 1, 2, 7, 31, 32, 255, 256, 65535, 65536, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63 - 1]
HELPERS = """
template <class A, class B> auto Div(A a, B b) { return b == 0 || b + 1 == 0 ? a + b : a / b; }
template <class A, class B> auto Mod(A a, B b) { return b == 0 || b + 1 == 0 ? a - b : a % b; }
template <class T> void Bump(T& target, int64_t by) { target += by; }
"""

needs_gcc = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")


@pytest.fixture(scope="module")
def language():
    return machine(LANGUAGE)


@pytest.mark.parametrize("name", CASES)
def test_a_language_feature(language, name):
    language.reset()
    assert language.call(name) == CASES[name]
    assert not language.gaps


def test_a_traced_run_gives_the_same_numbers():
    traced = machine(LANGUAGE, traced=True)
    assert {name: traced.call(name) for name in CASES} == CASES


def _expression(rng, names, depth):
    if depth == 0 or rng.random() < 0.15:
        literal = rng.choice(["{}", "{}u", "{}ll", "{}ul", "0x{:x}", "(-{})"]).format(rng.choice(EDGES))
        return rng.choice(names) if rng.random() < 0.7 else literal
    a, b, c = (_expression(rng, names, depth - 1) for _ in range(3))
    return rng.choice([
        f"({a} {rng.choice('+-*')} {b})",
        f"({a} {rng.choice('+-*&|^')} {b})",
        f"({a} {rng.choice(['<', '<=', '>', '>=', '==', '!=', '&&', '||'])} {b})",
        f"{rng.choice(['Div', 'Mod'])}({a}, {b})",
        f"({a} {rng.choice(['<<', '>>'])} ({b} & 31))",
        f"({rng.choice('-~!')} {a})",
        f"({a} ? {b} : {c})",
        f"static_cast<{rng.choice(TYPES)}>({a})",
        f"std::{rng.choice(['min', 'max'])}<{rng.choice(TYPES)}>({a}, {b})",
        f"sizeof({a})",
    ])  # fmt: skip


def _statement(rng, names, depth):
    target, value = rng.choice(names[:7]), _expression(rng, names, 2)
    simple = [f"{target} {rng.choice(['', '+', '-', '*', '^'])}= {value};", f"Bump({target}, {value});"]
    if depth == 0:
        return rng.choice(simple)
    turn = f"i{depth}"
    return rng.choice([
        *simple,
        f"if ({value}) {{ {_statement(rng, names, depth - 1)} }} else {{ {_statement(rng, names, depth - 1)} }}",
        f"for (int {turn} = 0; {turn} < {rng.randrange(14)}; {turn}++) {_statement(rng, [*names, turn], depth - 1)}",
    ])  # fmt: skip


def random_program(seed):
    rng = random.Random(seed)
    names = ["a", "b", "c", "s.x", "s.y", "v[1]", "(*p)"]
    kinds = [rng.choice(TYPES) for _ in range(6)]
    start = "".join(f"{kind} {name} = {rng.choice(EDGES)};" for kind, name in zip(kinds, "abc", strict=False))
    start += f"struct {{ {kinds[3]} x = 1; {kinds[4]} y = 1; }} s; {kinds[5]} v[3] = {{1, 0, 1}}; auto p = v + 2;"
    body = " ".join(_statement(rng, names, 2) for _ in range(5))
    digest = "".join(f"h = h * 1000003 + {name};" for name in names)
    return f"int64_t p{seed}() {{ {start} {body} uint64_t h = 0; {digest} return h; }}\n"


def by_gcc(code, names, folder):
    calls = "".join(f'printf("%ld\\n", (long){name}());' for name in names)
    (folder / "all.cpp").write_text(f"#include <cstdio>\n{code}\nint main() {{ {calls} }}")
    subprocess.run(["g++", "-std=c++17", "-fwrapv", "-fsigned-char", "-w", "all.cpp"], cwd=folder, check=True)
    printed = subprocess.run([folder / "a.out"], capture_output=True, text=True, check=True).stdout
    return dict(zip(names, map(int, printed.split()), strict=True))


@needs_gcc
def test_gcc_agrees_on_the_features_and_on_random_programs(tmp_path):
    seeds = range(60)
    code = HELPERS + "".join(map(random_program, seeds))
    expected = by_gcc(LANGUAGE + code, [*CASES, *(f"p{seed}" for seed in seeds)], tmp_path)
    m = machine(code)
    assert CASES | {f"p{seed}": m.call(f"p{seed}") for seed in seeds} == expected
