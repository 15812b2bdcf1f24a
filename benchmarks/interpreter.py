"""The C++ engine alone: how fast it reads, steps and skips. Each figure is CPU time, the best of five."""

import time
from collections.abc import Callable

from tiling_tui.core.source import Source
from tiling_tui.interpreter.ctype import I64
from tiling_tui.interpreter.loading import Loader
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import Model

MODEL = Model()
MODEL.function("Touch", params=(I64, I64))(lambda m, offset, length: offset + length <= 2**40)

LOOPS = {
    "tiles with a tail": "for (int64_t at = 0; at < n; at += 4096) Touch(at, std::min<int64_t>(4096, n - at));",
    "ping-pong": "int side = 0; for (int64_t i = 0; i < n / 4096; i++) { Touch(side * 4096, 4096); side = 1 - side; }",
    "each element, by i / 777 and i % 777": "for (int64_t i = 0; i < n; i++) Touch(i / 777 * 800 + i % 777, 1);",
}
UNSKIPPABLE = "for (int64_t i = 0; i < n; i++) Touch(i * i % 4093, std::min<int64_t>(32, n - i));"


def machine(text: str) -> Machine:
    return Machine(Loader(lambda path: Source(path, text)).load(["a.cpp"], MODEL))


def best_ms(work: Callable[[int], object]) -> float:
    times = []
    for attempt in range(5):
        start = time.process_time()
        work(attempt)
        times.append(time.process_time() - start)
    return min(times) * 1000


def loop_ms(body: str, count: int) -> float:
    m = machine(f"void f(int64_t n) {{ {body} }}")

    def run(_: int) -> None:
        m.reset()
        m.call("f", [count])
        assert not m.gaps

    return best_ms(run)


def read_all(attempt: int) -> None:
    text = "".join(f"void f{attempt}_{i}(int64_t n) {{\n{LOOPS['ping-pong']}\n}}\n" for i in range(200))
    assert all(function.body for function in machine(text).program.functions())


if __name__ == "__main__":
    print(f"| Interpreter: reading 11,000 tokens | {best_ms(read_all):.0f} ms | |")
    print(f"| Interpreter: turns not skipped | {10_000 / loop_ms(UNSKIPPABLE, 10_000) * 1000:,.0f} a second | |")
    for name, loop in LOOPS.items():
        print(f"| Interpreter: 2^33 elements, {name} | {loop_ms(loop, 2**33 + 5):.2f} ms | |")
