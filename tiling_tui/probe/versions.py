"""Dotted versions, in which 2.9 comes before 2.38."""

import re
from collections.abc import Iterable


def version_key(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"[0-9]{1,9}", version))


def newest(versions: Iterable[str]) -> str | None:
    return max(versions, key=version_key, default=None)


def is_older(version: str, other: str) -> bool:
    return version_key(version) < version_key(other)
