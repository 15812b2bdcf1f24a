"""One topic, in full."""

from collections.abc import Callable, Iterator
from functools import partial

from textual.content import Content
from textual.widget import Widget

from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import ACCENT, MUTED, Heading, Line, Words, joined, padded, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.base.text import text
from tiling_tui.jobs.explain import Topic, find_topic
from tiling_tui.wording.catalogue import word


def topic_widgets(topic: Topic, open_topic: Callable[[str], object]) -> Iterator[Widget]:
    yield Words(topic.title, "bold")
    yield Words(partial(_description, topic))
    if topic.steps:
        yield Heading(text("explain.steps"))
        yield Words(lambda: stacked(_step_lines(topic)))
    if topic.related:
        yield Heading(text("explain.see_also"))
        yield from (Row(partial(_link, name), partial(open_topic, name)) for name in topic.related)


def _description(topic: Topic) -> Content:
    lines: list[Line] = [line for paragraph in topic.paragraphs for line in ("", paragraph)]
    if topic.facts:
        width = max(styled(label).cell_length for label, _ in topic.facts) + 2
        lines += ["", *(joined(padded(styled(label, MUTED), width), HANG, word(value)) for label, value in topic.facts)]
    return stacked(lines)


def _step_lines(topic: Topic) -> Iterator[Content]:
    for number, step in enumerate(topic.steps, 1):
        yield joined(f"{number}. ", HANG, step.title)
        yield from (styled(f"   $ {HANG}{command}", MUTED) for command in step.commands)


def _link(name: str) -> Content:
    topic = find_topic(name)
    return joined(styled(name, ACCENT), "  ", HANG, topic.title if topic else "")
