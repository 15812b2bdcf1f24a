"""Text that is worded last, so that one result can be shown in either language."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Text(NamedTuple):
    """A catalogue key with the figures to fill in. A figure may itself be a Text."""

    key: str
    figures: Mapping[str, Any]


class Template(NamedTuple):
    """Wording that comes from a rule file: a template for each language, with the figures to fill in."""

    languages: Mapping[str, str]
    figures: Mapping[str, Any]


Wordable = Text | Template


def text(key: str, /, **figures: Any) -> Text:
    return Text(key, figures)
