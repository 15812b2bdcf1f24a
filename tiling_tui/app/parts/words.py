"""Text on screen. It is worded when drawn, so it follows the language, and it is never read as markup."""

from collections.abc import Callable, Iterable
from typing import Any

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from tiling_tui.app.parts.wrapping import wrap
from tiling_tui.core.catalogue import word
from tiling_tui.core.text import Wordable
from tiling_tui.render.plain_text import printable

Line = str | Wordable | Content
Wording = Line | Callable[[], Line]

GOOD, BAD, WARN, ACCENT, MUTED = "$success", "$error", "$warning", "$accent", "dim"


def styled(wording: Wording, style: str = "") -> Content:
    line = wording() if callable(wording) else wording
    content = line if isinstance(line, Content) else Content(printable(word(line)))
    return content.stylize_before(style) if style else content


def joined(*pieces: Line) -> Content:
    return Content("").join(map(styled, pieces))


def stacked(lines: Iterable[Line]) -> Content:
    return Content("\n").join(map(styled, lines))


def padded(line: Line, width: int) -> Content:
    content = styled(line)
    return content.pad_right(max(width - content.cell_length, 0))


def bar(share: float, width: int, style: str = ACCENT) -> Content:
    """Anything above nothing shows at least one cell."""
    filled = min(max(round(share * width), share > 0), width)
    return joined(styled("▆" * filled, style), styled("▁" * (width - filled), MUTED))


class Drawing(Widget):
    """Whatever `draw` makes of the width."""

    DEFAULT_CSS = """
    Drawing { height: auto; text-wrap: nowrap; }
    """

    def __init__(self, draw: Callable[[int], Line], **options: Any) -> None:
        super().__init__(**options)
        self._draw = draw
        self._lines: dict[int, list[Content]] = {}

    def reword(self) -> None:
        """Draw again. The app calls this, on every widget that has it, when the language changes."""
        self._lines.clear()
        self.clear_cached_dimensions()
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines_at(width))

    def render(self) -> Content:
        return Content("\n").join(self._lines_at(self.content_size.width))

    def _lines_at(self, width: int) -> list[Content]:
        if width not in self._lines:
            content = styled(self._draw(width))
            self._lines[width] = wrap(content, width) if content.plain else []
        return self._lines[width]


class Words(Drawing):
    """A paragraph. It takes no room while it is empty."""

    def __init__(self, wording: Wording = "", style: str = "", **options: Any) -> None:
        super().__init__(lambda _: styled(self._wording, self._text_style), **options)
        self._wording, self._text_style = wording, style

    def show(self, wording: Wording, style: str = "") -> None:
        if wording or self._wording:
            self._wording, self._text_style = wording, style
            self.reword()


class Heading(Words):
    DEFAULT_CSS = """
    Heading { margin-top: 1; color: $accent; text-style: bold; }
    """
