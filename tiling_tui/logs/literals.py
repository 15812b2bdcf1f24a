"""Finds the plain text that every match of a regular expression must hold, so that the scan can look for that alone."""

import re
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

# Python has no public parser for regular expressions. This one has kept its shape, though not its name.
_parser = import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")

_GROUPS = ("SUBPATTERN", "ATOMIC_GROUP")
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
_MOST_SPELLINGS = 16


def required_literals(pattern: re.Pattern[str]) -> set[str]:
    """Every match holds one of these, in some letter case. Empty when the pattern has no such text."""
    return _best(_parser.parse(pattern.pattern, pattern.flags))


def _best(sequence: Any) -> set[str]:
    """The choice whose shortest member is longest, since that is likely to be the rarest."""
    return max(_choices(sequence), key=lambda literals: min(map(len, literals), default=0))


def _choices(sequence: Any) -> Iterator[set[str]]:
    run = {""}
    for kind, argument in sequence:
        spellings = _spellings(kind.name, argument)
        if spellings and len(run) * len(spellings) <= _MOST_SPELLINGS:
            run = _followed_by(run, spellings)
            continue
        yield _usable(run)
        yield _inside(kind.name, argument)
        run = spellings or {""}
    yield _usable(run)


def _inside(kind: str, argument: Any) -> set[str]:
    if kind in _GROUPS:
        return _best(argument[-1] if kind == "SUBPATTERN" else argument)
    if kind in _REPEATS and argument[0] > 0:
        return _best(argument[2])
    if kind == "BRANCH":
        return _union_of_all(_best(branch) for branch in argument[1])
    return set()


def _spellings(kind: str, argument: Any) -> set[str]:
    """Every text that one part can match, or nothing when they cannot be listed."""
    if kind == "LITERAL":
        character = chr(argument)
        # The scan folds the case of ASCII letters only, and a literal must lie within one line.
        is_plain = character not in "\r\n" and (character.isascii() or character.lower() == character.upper())
        return {character.lower()} if is_plain else set()
    if kind == "IN":
        return _union_of_all(_spellings(member.name, value) for member, value in argument)
    if kind == "SUBPATTERN":
        return _whole(argument[-1])
    if kind == "BRANCH":
        return _union_of_all(_whole(branch) for branch in argument[1])
    if kind in _REPEATS and argument[:2] == (0, 1):
        return _union_of_all([{""}, _whole(argument[2])])
    return set()


def _whole(sequence: Any) -> set[str]:
    run = {""}
    for kind, argument in sequence:
        run = _followed_by(run, _spellings(kind.name, argument))
        if len(run) > _MOST_SPELLINGS:
            return set()
    return run


def _followed_by(heads: set[str], tails: set[str]) -> set[str]:
    return {head + tail for head in heads for tail in tails}


def _union_of_all(parts: Iterable[set[str]]) -> set[str]:
    """Nothing, as soon as one of the parts is nothing."""
    listed = list(parts)
    return set().union(*listed) if all(listed) else set()


def _usable(run: set[str]) -> set[str]:
    return set() if "" in run else run
