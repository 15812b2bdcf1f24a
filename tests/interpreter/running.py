"""Follows C++ text with a small model: `data()` is unknown, and `see(x)` records every value that it is given."""

from itertools import product

from tiling_tui.core.source import Source
from tiling_tui.interpreter.affine import Affine
from tiling_tui.interpreter.ctype import I32
from tiling_tui.interpreter.loading import Loader
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import Model

MODEL = Model()


@MODEL.function("data")
def _data(m):
    return m.unknown("data", type=I32)


@MODEL.function("see")
def _see(m, value):
    m.state.append((value, tuple(m.turns), m.uncertain))


def machine(text, files=None, defines=None, model=MODEL, **options):
    texts = {"main.cpp": text, **(files or {})}
    loader = Loader(lambda path: Source(path, texts[path]) if path in texts else None)
    m = Machine(loader.load(["main.cpp"], model, defines or {}), **options)
    m.strict = True
    m.reset([])
    return m


def result(code, before=""):
    return machine(f"{before}\nauto f() {{ {code} }}").call("f")


def seen(m):
    """Each value given to `see`, in skipped turns too, sorted."""
    values = []
    for value, turns, _ in m.state:
        base, strides = (value.base, dict(value.terms)) if type(value) is Affine else (value, {})
        steps = [[strides.get(stretch, 0) * k for k in range(stretch.count)] for stretch in turns]
        values += [base + sum(parts) for parts in product(*steps)]
    return sorted(values)
