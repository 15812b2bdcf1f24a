"""Takes the README's screenshots from the running app. Run from the checkout: python -m scripts.take_screenshots

It needs rsvg-convert (librsvg), and the fonts DejaVu Sans Mono and Noto Sans Mono CJK SC.
"""

import asyncio
import html
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from rich.cells import cell_len
from rich.style import Style
from textual.strip import Strip

from tests.app.driving import running_app
from tiling_tui.app.theme import THEME
from tiling_tui.core.catalogue import LANGUAGES, set_language

IMAGES = Path("docs/images")
CELL_WIDTH, CELL_HEIGHT, BASELINE = 10, 20, 15


def shapes(strips: list[Strip]) -> Iterator[str]:
    """Cell by cell, as a terminal draws. Textual's own SVG export misplaces Chinese text."""
    for row, strip in enumerate(strips):
        x, y = 0, row * CELL_HEIGHT
        for text, style, _ in strip.apply_style(Style(color=THEME.foreground, bgcolor=THEME.background)):
            ink, paper = (colour.get_truecolor().hex for colour in (style.color, style.bgcolor))
            ink, paper = (paper, ink) if style.reverse else (ink, paper)
            weight = "bold" if style.bold else "normal"
            yield f'<rect x="{x}" y="{y}" width="{cell_len(text) * CELL_WIDTH}" height="{CELL_HEIGHT}" fill="{paper}"/>'
            for character in text:
                place = f'x="{x}" y="{y + BASELINE}"'
                yield f'<text {place} fill="{ink}" font-weight="{weight}">{html.escape(character)}</text>'
                x += cell_len(character) * CELL_WIDTH


async def take(example: str, keys: list[str], image: Path) -> None:
    async with running_app(Path("examples") / example) as user:
        await user.until(lambda: len(user.app.screen_stack) > 1)
        await user.waits_for_the_job()
        await user.press(*keys)
        drawn = "".join(shapes(user.drawn_strips))
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{80 * CELL_WIDTH}" height="{24 * CELL_HEIGHT}" '
        f'font-family="DejaVu Sans Mono, Noto Sans Mono CJK SC" font-size="16.6">{drawn}</svg>'
    )
    subprocess.run(["rsvg-convert", "--output", image], input=svg.encode(), check=True)


def main() -> None:
    os.environ["TERM"] = "xterm-256color"
    IMAGES.mkdir(exist_ok=True)
    for language in LANGUAGES:
        set_language(language)
        asyncio.run(take("gelu", ["right"], IMAGES / f"project.{language}.png"))
        asyncio.run(take("unsat.json", [], IMAGES / f"unsat.{language}.png"))
    set_language("en")
    asyncio.run(take("matmul.json", ["right"] * 3, IMAGES / "result.en.png"))


if __name__ == "__main__":
    main()
