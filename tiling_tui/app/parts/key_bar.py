"""The footer. It wraps where Textual's would cut keys off, and a binding's description is a catalogue key."""

from collections.abc import Iterator
from typing import Any

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen
from textual.style import Style

from tiling_tui.app.parts.words import ACCENT, Drawing, joined, stacked, styled
from tiling_tui.core.catalogue import has_text, t

_KEY_NAMES = {
    "escape": "Esc",
    "enter": "Enter",
    "space": "Space",
    "tab": "Tab",
    "delete": "Del",
    "plus": "+",
    "minus": "-",
}
_GAP = "  "
_EVERYWHERE = ("quit", "switch_language", "palette")


def key_name(binding: Binding) -> str:
    key = binding.key
    return binding.key_display or _KEY_NAMES.get(key) or (key if len(key) == 1 else key.upper().replace("CTRL+", "^"))


def worded_bindings(screen: Screen[Any]) -> list[Binding]:
    """Our own keys that work just now, one for each action, the focused widget's first."""
    by_action: dict[str, Binding] = {}
    for active in screen.active_bindings.values():
        if active.enabled and has_text(active.binding.description):
            by_action.setdefault(active.binding.action, active.binding)
    last = ("back", "close", "help", *_EVERYWHERE)
    return sorted(by_action.values(), key=lambda binding: last.index(binding.action) if binding.action in last else -1)


class KeyBar(Drawing):
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    KeyBar { padding: 0 1; background: $panel; }
    """

    def __init__(self) -> None:
        super().__init__(lambda width: stacked(self._lines_of_keys(width)))

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.reword())

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)

    def _lines_of_keys(self, width: int) -> Iterator[Content]:
        """The keys that work everywhere only fill spare room, since the help lists them."""
        line = Content("")
        for binding in worded_bindings(self.screen):
            entry = joined(styled(key_name(binding), f"bold {ACCENT}"), " ", t(binding.description))
            entry = entry.stylize(Style.from_meta({"key": binding.key}))
            fits = line.cell_length + len(_GAP) + entry.cell_length <= width
            if not binding.show or (binding.action in _EVERYWHERE and (self.screen.is_modal or not fits)):
                continue
            if line and not fits:
                yield line
                line = Content("")
            line = joined(line, _GAP, entry) if line else entry
        yield line
