"""Search as you type through every cause, error code, field and chip, and read one in full."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList

from tiling_tui.app.parts.form import TextField
from tiling_tui.app.parts.page import Page
from tiling_tui.app.parts.rows import Body, Row
from tiling_tui.app.parts.words import ACCENT, MUTED, Heading, Line, Words, joined, padded, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.core.catalogue import word
from tiling_tui.core.text import text
from tiling_tui.jobs.explain import Topic, all_topics, find_topic, search
from tiling_tui.render.plain_text import searchable_text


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


NAME_WIDTH = 30


class ExplainScreen(Page):
    """With the name of a topic it shows that topic alone, so that Esc goes straight back to the finding."""

    AUTO_FOCUS: ClassVar[str | None] = ""  # Textual would scroll a long topic down to its first link.

    DEFAULT_CSS = """
    ExplainScreen {
        & #count { padding: 0 2; }
        & TextField { margin: 1 1 0 1; }
        & TextField .label { width: 9; }
        & OptionList { height: 1fr; max-height: 100%; border: none; padding: 0 1; background: $background; }
        & OptionList { text-wrap: nowrap; text-overflow: ellipsis; scrollbar-size-vertical: 1; }
        & .option-list--option-highlighted { text-style: none; background: $surface; color: $foreground; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "explain.key.open", priority=True),
        Binding("slash", "search", "explain.key.search", key_display="/"),
    ]

    def __init__(self, name: str = "") -> None:
        self._topic = find_topic(name) if name else None
        super().__init__(self._topic.name if self._topic else text("explain.title"), text("explain.about"))
        self._query = TextField(text("explain.search"), name, placeholder=text("explain.search_hint"))
        self._count, self._list = Words(id="count"), _TopicList()

    def compose_body(self) -> ComposeResult:
        if self._topic:
            yield Body(*topic_widgets(self._topic, self.shell.explain))
        else:
            yield from (self._query, self._count, self._list)

    def on_mount(self) -> None:
        if self._topic:
            self.call_after_refresh(self.query_one(Body).focus_first)
        else:
            self.on_field_changed()
            self._query.focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"open": self._topic is None, "search": self._topic is not None}.get(action, True)

    def on_field_changed(self) -> None:
        self._list.show_matches(self._query.value)
        count = len(self._list.matches)
        self._count.show(text("explain.count", count=count) if count else text("explain.nothing"), MUTED)

    def on_option_list_option_selected(self) -> None:
        self._list.reword()  # A click has moved the highlight without the bar.
        self.action_open()

    def action_open(self) -> None:
        if self._list.highlighted is not None:
            self.shell.explain(self._list.matches[self._list.highlighted].name)

    def action_search(self) -> None:
        self.shell.explain("")

    def action_move(self, direction: int) -> None:
        if self._topic:
            super().action_move(direction)
        else:
            self._list.move(direction)

    def action_turn_page(self, direction: int) -> None:
        if self._topic:
            super().action_turn_page(direction)
        else:
            self._list.move(direction * self._list.size.height)


class _TopicList(OptionList, can_focus=False):
    """The focus stays in the search box, while the arrow keys move through this."""

    def __init__(self) -> None:
        super().__init__(markup=False)
        self.matches: list[Topic] = []
        self._topics: list[Topic] = []
        self._texts: dict[str, str] = {}

    def show_matches(self, query: str) -> None:
        self._topics = self._topics or all_topics()
        self.matches = search(self._topics, query, self._text_of)
        # A code that the table lacks still has a range, and a field may come with its path.
        if (exact := find_topic(query)) and all(topic.name != exact.name for topic in self.matches[:1]):
            self.matches = [exact, *(topic for topic in self.matches if topic.name != exact.name)]
        self._fill(0)

    def reword(self) -> None:
        self._texts.clear()
        self._fill(self.highlighted or 0)

    def move(self, rows: int) -> None:
        if (old := self.highlighted) is not None:
            self.replace_option_prompt_at_index(old, _line(self.matches[old]))
            self._mark(min(max(old + rows, 0), len(self.matches) - 1))

    def _fill(self, highlighted: int) -> None:
        self.set_options(map(_line, self.matches))
        if self.matches:
            self._mark(highlighted)

    def _mark(self, index: int) -> None:
        """With the bar that every focused row has, which shows without colour too."""
        self.highlighted = index
        self.replace_option_prompt_at_index(index, _line(self.matches[index], "▌"))

    def _text_of(self, topic: Topic) -> str:
        if topic.name not in self._texts:
            self._texts[topic.name] = searchable_text(topic)
        return self._texts[topic.name]


def _line(topic: Topic, mark: str = " ") -> Content:
    return joined(styled(mark, ACCENT), padded(styled(topic.name, ACCENT), NAME_WIDTH), " ", topic.title)
