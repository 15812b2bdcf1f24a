"""A topic of `explain` as plain text."""

from collections.abc import Iterator

from tiling_tui.jobs.explain import Topic
from tiling_tui.wording.catalogue import t, word


def topic_paragraphs(topic: Topic) -> Iterator[str]:
    yield t("explain.labelled", label=topic.name, value=topic.title)
    yield from map(word, topic.paragraphs)
    if topic.facts:
        yield "\n".join(t("explain.labelled", label=label, value=value) for label, value in topic.facts)
    if topic.steps:
        yield "\n".join([t("explain.steps"), *_step_lines(topic)])
    if topic.related:
        yield t("explain.labelled", label=t("explain.see_also"), value=topic.related)


def searchable_text(topic: Topic) -> str:
    """Without the labels, which every topic of a kind shares."""
    parts = (topic.name, topic.title, *topic.paragraphs, *(value for _, value in topic.facts), *topic.related)
    return " ".join(map(word, parts)).lower()


def _step_lines(topic: Topic) -> Iterator[str]:
    for number, step in enumerate(topic.steps, 1):
        yield f"  {number}. {word(step.title)}"
        yield from (f"       $ {command}" for command in step.commands)
