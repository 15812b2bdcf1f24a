"""Every sentence that a user sees, other than those in rule files.

A key such as `wizard.title` is the entry `title` in `messages/wizard.toml`. A file is read when first needed.
"""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from tiling_tui.core import toml
from tiling_tui.core.text import Template, Text

LANGUAGES = ("en", "zh")
MESSAGES_FOLDER = Path(__file__).parent.parent / "messages"
PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)(?::(size|percent|hex))?\}")
UNKNOWN_FIGURE = "⟨?⟩"

_language = "en"


def language() -> str:
    return _language


def set_language(code: str) -> None:
    global _language
    _language = code


def locale_language() -> str:
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return "zh" if name.lower().startswith("zh") else "en"


def t(key: str, /, **figures: Any) -> str:
    return word(Text(key, figures))


def word(value: Any) -> str:
    """Any deferred text or figure, in the current language."""
    if isinstance(value, Text):
        area, _, name = value.key.partition(".")
        return word(Template(messages(area)[name], value.figures))
    if isinstance(value, Template):
        figures = value.figures
        template = value.languages.get(_language) or value.languages["en"]
        return PLACEHOLDER.sub(lambda place: _figure(figures.get(place[1]), place[2]), template)
    if isinstance(value, list | tuple):
        return ("、" if _language == "zh" else ", ").join(map(word, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}" if abs(value) < 100 else f"{value:.1f}"
    return str(value)


def has_text(key: str) -> bool:
    area, _, name = key.partition(".")
    return (MESSAGES_FOLDER / f"{area}.toml").exists() and name in messages(area)


def size(count: int) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= scale:
            return f"{count / scale:.2f}".rstrip("0").rstrip(".") + f" {unit}"
    return f"{count} B"


@cache
def messages(area: str) -> dict[str, Mapping[str, str]]:
    return dict(_flatten(toml.loads((MESSAGES_FOLDER / f"{area}.toml").read_text(encoding="utf-8")), ""))


def _flatten(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Mapping[str, str]]]:
    if texts := {code: text.strip() for code, text in table.items() if isinstance(text, str)}:
        yield prefix.removesuffix("."), texts
    for name, inner in table.items():
        if isinstance(inner, dict):
            yield from _flatten(inner, f"{prefix}{name}.")


def _figure(value: Any, style: str | None) -> str:
    if value is None:
        return UNKNOWN_FIGURE
    if style == "size" and isinstance(value, int):
        return size(value)
    if style == "hex" and isinstance(value, int):
        return hex(value)
    if style == "percent" and isinstance(value, int | float):
        return f"{max(value, 0.001):.1%}" if 0 < value < 0.01 else f"{value:.0%}"  # Something is never shown as 0%.
    return word(value)
