"""Shorthand for tests of the reader: a trace as text."""

from tiling_tui.cann.hostcode.reading import follow, parse
from tiling_tui.cann.hostcode.sources import Headers
from tiling_tui.cann.hostcode.trace import TilerStep
from tiling_tui.chips.table import find_chip
from tiling_tui.core.control import Control
from tiling_tui.core.source import source_from

CHIP = find_chip("910B3")


def trace_of(code, name="op.cpp", **settings):
    return follow(parse(source_from(name, code), settings, Headers()), CHIP, settings, Control())


def calls_in(code, name="op.cpp", **settings):
    """One string for each GetTiling, such as `SetShape(?M, 64, 64)`. A call that may not happen ends in `~`."""
    trace = trace_of(code, name, **settings)
    assert not trace.is_cut_short
    return [" ".join(_shown(event, attempt) for event in attempt.history) for attempt in trace.attempts]


def _shown(event, attempt):
    if not isinstance(event, TilerStep):
        return f"<{event.reason}>"
    operands = ("?" + "+".join(o.name for o in each.origins) if each.origins else each.value for each in event.operands)
    is_open = {c.branch for c in event.conditions} - {c.branch for c in attempt.call.conditions}
    return f"{event.name}({', '.join(map(str, operands))}){'~' if is_open else ''}"
