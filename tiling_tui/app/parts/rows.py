"""The scrolling body of a screen, and the rows that the arrow keys walk through."""

from collections.abc import Callable
from typing import Any, ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget

from tiling_tui.app.parts.words import Wording, Words

SCROLL_LINES = 3


class Row(Words, can_focus=True):
    """Text that Enter or a click acts on. The focus is a bar at its left, which shows without colour too."""

    DEFAULT_CSS = """
    Row {
        border-left: blank;
        &:focus { border-left: outer $accent; background: $surface; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "choose", "app.key.choose")]

    def __init__(self, wording: Wording, on_choose: Callable[[], object], **options: Any) -> None:
        super().__init__(wording, **options)
        self._on_choose = on_choose

    def action_choose(self) -> None:
        self._on_choose()

    def on_click(self) -> None:
        self._on_choose()


class Body(VerticalScroll, can_focus=False, inherit_bindings=False):
    DEFAULT_CSS = """
    Body { height: 1fr; padding: 0 1; scrollbar-size-vertical: 1; }
    """

    def move(self, direction: int) -> None:
        """To the next thing that takes the focus, scrolling first through any text on the way to it."""
        chain = [widget for widget in self.screen.focus_chain if self in widget.ancestors]
        focused = self.screen.focused
        if focused in chain:
            position = chain.index(focused) + direction
            target = chain[position] if 0 <= position < len(chain) else None
            is_cut_off = self._overhang(focused, direction) > 0
        else:
            target, is_cut_off = (chain[0] if chain else None), False
        can_scroll = self.scroll_y < self.max_scroll_y if direction > 0 else self.scroll_y > 0
        is_near = target is not None and self._overhang(target, direction) <= target.region.height + 1
        if target and (not can_scroll or (is_near and not is_cut_off)):
            target.focus()
        else:
            self.scroll_relative(y=direction * SCROLL_LINES, animate=False, immediate=True)

    def focus_first(self) -> None:
        """Without scrolling, so that the main finding stays in view."""
        first = next((widget for widget in self.screen.focus_chain if self in widget.ancestors), None)
        self.screen.set_focus(first, scroll_visible=False)

    def _overhang(self, widget: Widget, direction: int) -> int:
        """How many lines the widget reaches past the visible edge."""
        window, region = self.content_region, widget.region
        return region.bottom - window.bottom if direction > 0 else window.y - region.y
