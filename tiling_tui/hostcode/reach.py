"""Following names from one definition to the next."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def spread(names: Iterable[str], links: dict[str, list[Item]], onward: Callable[[Item], Iterable[str]]) -> set[Item]:
    """The items that `links` gives for these names, and for the names that those lead to. It uses `links` up."""
    found: set[Item] = set()
    pending = list(names)
    while pending:
        for item in links.pop(pending.pop(), ()):
            if item not in found:
                found.add(item)
                pending += onward(item)
    return found
