"""`tiling-tui explain`: a cause, an error code, a field or a chip, in full."""

import argparse
from collections.abc import Iterator, Sequence
from typing import Any

from tiling_tui.cli.arguments import UsageError, add_json_option
from tiling_tui.cli.streams import print_text
from tiling_tui.core.catalogue import t, word
from tiling_tui.jobs.explain import KINDS, Topic, all_topics, find_topic, search
from tiling_tui.render.documents import json_text, plain
from tiling_tui.render.plain_text import searchable_text, topic_paragraphs

MAX_SUGGESTIONS = 8
MAX_NAME_WIDTH = 32


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help=t("explain.option.name"))
    parser.add_argument("--search", metavar="WORDS", default="", help=t("explain.option.search"))
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.name is None:
        return _print_list(search(all_topics(), args.search, searchable_text), as_json=args.json)
    if not (topic := find_topic(args.name)):
        near = [found.name for found in search(all_topics(), args.name, searchable_text)[:MAX_SUGGESTIONS]]
        name = args.name[:60]
        raise UsageError(t("explain.unknown_near", name=name, near=near) if near else t("explain.unknown", name=name))
    if args.json:
        print(json_text({"status": "ok", **_summary(topic), "text": "\n\n".join(topic_paragraphs(topic))}))
    else:
        print_text(*topic_paragraphs(topic))
    return 0


def _print_list(topics: Sequence[Topic], *, as_json: bool) -> int:
    if as_json:
        print(json_text({"status": "ok", "topics": [_summary(topic) for topic in topics]}))
    else:
        print_text(*_groups(topics), t("explain.more") if topics else t("explain.nothing"))
    return 0


def _summary(topic: Topic) -> dict[str, Any]:
    return {"kind": topic.kind, "name": topic.name, "title": plain(topic.title)}


def _groups(topics: Sequence[Topic]) -> Iterator[str]:
    for kind in KINDS:
        if group := [topic for topic in topics if topic.kind == kind]:
            width = min(max(len(topic.name) for topic in group), MAX_NAME_WIDTH)
            rows = (f"  {topic.name:<{width}}  {word(topic.title)}" for topic in group)
            yield "\n".join([t(f"explain.kinds.{kind}"), *rows])
