"""Names that differ only in style, and names that differ by a slip of the finger."""

import re
import unicodedata
from collections.abc import Iterable

_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff\u00ad]")
_SEPARATORS = re.compile(r"[\s_-]+")
_LOOK_ALIKES = str.maketrans("oil", "011")
_SHORT, _LONG = 5, 8


def tidy(written: str) -> str:
    """Without full-width forms, invisible characters or spaces around it."""
    return (written if written.isascii() else _INVISIBLE.sub("", unicodedata.normalize("NFKC", written))).strip()


def plain_name(written: str) -> str:
    """The same for `base_m`, `baseM`, `BASE-M` and `Base M`."""
    return _SEPARATORS.sub("", tidy(written).lower())


def closest(written: str, names: Iterable[str]) -> str | None:
    """The name that was most likely meant, or None when none is close. The earliest wins a tie."""
    return next(iter(close_names(written, names)), None)


def close_names(written: str, names: Iterable[str]) -> list[str]:
    """Nearest first."""
    word = plain_name(written)
    slips = {name: _slips(word, plain_name(name)) for name in names}
    near = {name: count for name, count in slips.items() if count is not None}
    return sorted(near, key=near.__getitem__)


def _slips(word: str, name: str) -> int | None:
    """None when there are too many for a name of this length."""
    if word.translate(_LOOK_ALIKES) == name.translate(_LOOK_ALIKES):
        return 0
    allowed = 2 if len(name) >= _LONG else 1
    if abs(len(word) - len(name)) > allowed or min(len(word), len(name)) < 2:
        return None
    if len(name) < _SHORT and len(word) == len(name) and sorted(word) != sorted(name):
        return None  # One other letter makes another short word: doc is no slip for soc.
    count = _edit_distance(word, name)
    return count if count <= allowed else None


def _edit_distance(a: str, b: str) -> int:
    """Swapping two neighbours counts as one edit."""
    rows = [list(range(len(b) + 1))]
    for i in range(1, len(a) + 1):
        row = [i]
        for j in range(1, len(b) + 1):
            best = min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (a[i - 1] != b[j - 1]))
            if i > 1 and j > 1 and a[i - 1] == b[j - 2] and a[i - 2] == b[j - 1]:
                best = min(best, rows[-2][j - 2] + 1)
            row.append(best)
        rows.append(row)
    return rows[-1][-1]
