"""Finds the plain text that every match of a regular expression must hold, so that the scan can look for that alone.

Syntax that is not read here only ends a run of text, which is always safe.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_MOST_SPELLINGS = 16
# The scan folds the case of ASCII letters only, so other letters are not plain. Chinese has no case.
_PLAIN = r"""[\w !"#%&',\-/:;<=>@`~]|[\u2e80-\ud7ff，：（）]"""
_TOKEN = re.compile(
    rf"(?:(?P<text>(?:{_PLAIN})+(?![?*+{{])|{_PLAIN}|\\[ -/:-@\[-`{{-~])"
    r"|(?P<open>\((?:\?(?:P<\w+>|[aiLmsu-]*:|>|(?P<look><?[=!])))?(?!\?))|(?P<close>\))|(?P<bar>\|)"
    r"|(?P<flags>\(\?[aiLmsu]+\))|(?P<beyond_us>\(\?)|\[(?P<set>\^?\]?(?:\\.|[^\]\\])*)\]"
    r"|\\(?:x..|u.{4}|U.{8}|N\{[^}]*\}|\d+|.)|.)(?P<repeat>(?:[?*+]|\{\d*,?\d*\})[?+]?)?",
    re.ASCII | re.DOTALL,
)


class _Part(NamedTuple):
    spellings: set[str]
    """Every text that it can match, or nothing when they cannot be listed."""
    required: set[str]


@cache
def required_literals(pattern: str) -> frozenset[str]:
    """Every match holds one of these, in some letter case. Empty when the pattern has no such text."""
    tokens = list(_TOKEN.finditer(pattern))
    return frozenset(() if any(token["beyond_us"] for token in tokens) else _group(iter(tokens)).required)


def _group(tokens: Iterator[re.Match[str]]) -> _Part:
    """Reads up to the closing bracket, which carries the group's repeat."""
    branches: list[list[_Part]] = [[]]
    repeat = None
    for token in tokens:
        if token["close"]:
            repeat = token["repeat"]
            break
        if token["bar"]:
            branches.append([])
        elif token["open"]:
            inner = _group(tokens)
            branches[-1].append(_Part(set(), set()) if token["look"] else inner)
        else:
            is_listed = re.fullmatch(r"-?[\w :=,.!]+", token["set"] or "", re.ASCII)
            texts = {token["text"].lower().removeprefix("\\") or "\\"} if token["text"] else set()
            spellings = set(token["set"].lower()) if is_listed else texts
            branches[-1].append(_repeated(_Part(spellings, spellings), token["repeat"]))
    either = zip(*map(_sequence, branches), strict=True)
    return _repeated(_Part(*(set().union(*sets) if all(sets) else set() for sets in either)), repeat)


def _repeated(part: _Part, repeat: str | None) -> _Part:
    if not repeat:
        return part
    spellings = part.spellings | {""} if part.spellings and repeat[0] == "?" else set()
    return _Part(spellings, part.required if re.match(r"\+|\{[1-9]", repeat) else set())


def _sequence(parts: list[_Part]) -> _Part:
    """It requires the choice whose shortest member is longest, since that is likely to be the rarest."""
    run, choices = {""}, []
    for part in parts:
        if 0 < len(run) * len(part.spellings) <= _MOST_SPELLINGS:
            run = {head + tail for head in run for tail in part.spellings}
        else:
            choices += [run, part.required]
            run = part.spellings or {""}
    best = max([*choices, run], key=lambda literals: min(map(len, literals), default=0))
    return _Part(set() if choices else run, set() if "" in best else best)
