"""One theme for terminals with 256 colours or more, and the terminal's own colours for the rest."""

import os

from textual.theme import Theme

THEME = Theme(
    name="tiling",
    primary="#5fafd7",
    accent="#5fd7d7",
    success="#87d787",
    warning="#ffd75f",
    error="#ff8787",
    foreground="#dadada",
    background="#121212",
    surface="#262626",
    panel="#303030",
)


def theme_name() -> str:
    has_many_colours = "256" in os.environ.get("TERM", "") or os.environ.get("COLORTERM") in ("truecolor", "24bit")
    return THEME.name if has_many_colours and "NO_COLOR" not in os.environ else "ansi-dark"
