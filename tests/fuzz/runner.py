"""Feeds mutated input to each reader under targets/, and reports what crashes or hangs one.

A target is a module with `SEEDS: list[bytes]` and `feed(data: bytes) -> None`. The tests run a short, seeded round,
of fewer `MUTATIONS` if the target says so;
`make fuzz` runs this module for longer with a fresh seed, and saves each failing input under build/fuzz/.
"""

import argparse
import importlib
import itertools
import random
import re
import signal
import sys
import time
import traceback
from contextlib import contextmanager
from pathlib import Path

TARGETS = sorted(path.stem for path in (Path(__file__).parent / "targets").glob("[!_]*.py"))
FAILURES_FOLDER = Path("build/fuzz")

# CPU time catches a loop however busy the machine is; the clock catches a wait.
HANG_CPU_S = 20
HANG_WALL_S = 120
LONGEST_INPUT = 200_000

NUMBERS = [b"0", b"-1", b"1", b"65536", b"2147483648", b"18446744073709551616", b"9" * 5000, b"1e999", b"0x", b"1.5"]
FRAGMENTS = [
    b"\0", b"\xff\xff\xff\xff", b"\xef\xbb\xbf", b"\xff\xfe", b"\x1b[31m", b"\r", b"\n", b"\t", b" ", b"\\", b'"', b"'",
    b"(", b")", b"[", b"]", b"{", b"}", b"|", b",", b":", b"=", b"#", b"/*", b"//", b"[/x]", b"{x}", b"\\ud800",
    b"null", b"true", b"NaN", b"[]", b"{}", "１２²，：“".encode(), "错误".encode("gbk"),
]  # fmt: skip


class Hang(BaseException):
    """Not an Exception, so that a reader's own `except Exception` cannot swallow it."""


def load_target(name):
    return importlib.import_module(f"tests.fuzz.targets.{name}")


def inputs(seeds, rng):
    """The seeds as they are, and then mutations of them without end."""
    yield from (b"", *seeds)
    while True:
        data = rng.choice(seeds)
        for _ in range(rng.choice((1, 1, 1, 2, 3, 8))):
            data = mutate(data, seeds, rng)[:LONGEST_INPUT]
        yield data


def mutate(data, seeds, rng):
    start = rng.randint(0, len(data))
    end = min(len(data), start + rng.choice((1, 2, 4, 16, 200)))
    before, part, after = data[:start], data[start:end], data[end:]
    match rng.randrange(9):
        case 0:
            return before + after
        case 1:
            return before
        case 2:
            return before + rng.randbytes(len(part)) + after
        case 3:
            return before + part * rng.choice((2, 3, 50, 3000)) + after
        case 4:
            return before + rng.choice(FRAGMENTS) * rng.choice((1, 1, 1, 3000)) + part + after
        case 5:
            other = rng.choice(seeds)
            return before + other[rng.randint(0, len(other)) :]
        case 6:
            return replace_one(rb"[0-9]+", rng.choice(NUMBERS), data, rng)
        case 7:
            return replace_one(rb'"[^"\n]{0,80}"|\w+', rng.choice(FRAGMENTS + NUMBERS), data, rng)
        case _:
            lines = data.split(b"\n")
            lines.insert(rng.randrange(len(lines)), lines.pop(rng.randrange(len(lines))))
            return b"\n".join(lines)


def replace_one(pattern, replacement, data, rng):
    places = list(re.finditer(pattern, data))
    if not places:
        return data + replacement
    place = rng.choice(places)
    return data[: place.start()] + replacement + data[place.end() :]


@contextmanager
def hang_guard(cpu_s=HANG_CPU_S, wall_s=HANG_WALL_S):
    """Python runs signal handlers during a regular expression's backtracking too."""

    def interrupt(*_):
        raise Hang(f"no answer within {cpu_s} s of CPU or {wall_s} s")

    timers = {signal.SIGPROF: (signal.ITIMER_PROF, cpu_s), signal.SIGALRM: (signal.ITIMER_REAL, wall_s)}
    handlers = {number: signal.signal(number, interrupt) for number in timers}
    try:
        for timer, seconds in timers.values():
            signal.setitimer(timer, seconds)
        yield
    finally:
        for number, (timer, _) in timers.items():
            signal.setitimer(timer, 0)
            signal.signal(number, handlers[number])


def failure_of(feed, data, **limits):
    """The traceback of a crash or a hang, or None."""
    try:
        with hang_guard(**limits):
            feed(data)
    except (Exception, Hang, SystemExit):
        return traceback.format_exc()
    return None


def fuzz(name, seed, seconds):
    """Returns whether the reader stood it."""
    target, deadline = load_target(name), time.monotonic() + seconds
    cases = itertools.takewhile(lambda _: time.monotonic() < deadline, inputs(target.SEEDS, random.Random(seed)))
    count = 0
    for count, data in enumerate(cases, 1):
        if failure := failure_of(target.feed, data):
            saved = FAILURES_FOLDER / f"{name}-{seed}-{count}.bin"
            saved.parent.mkdir(parents=True, exist_ok=True)
            saved.write_bytes(data)
            print(f'{failure}{name}: FAILED. Again: make fuzz ARGS="{name} --replay {saved}"', flush=True)
            return False
    print(f"{name}: {count} inputs, no crash and no hang", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"default: all of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=30, help="for each target")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--replay", type=Path, metavar="FILE", help="feed only this saved input")
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    names = args.targets or TARGETS
    if args.replay:
        failures = [failure_of(load_target(name).feed, args.replay.read_bytes()) for name in names]
        return "\n".join(filter(None, failures)) or 0
    print(f"seed {args.seed}", flush=True)
    failed = [name for name in names if not fuzz(name, args.seed, args.seconds)]
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
