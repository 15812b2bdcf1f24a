"""Why a GetTiling does not succeed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

CRASH = "get-tiling-crash"
OVER_CORE_SHARE = "no-block-base-over-core-share"
REUSED = "no-block-object-reused"


class Failure(NamedTuple):
    cause: str
    facts: Mapping[str, Any]
    blamed: tuple[int, ...]
    """Indexes of the calls to blame, the main one first."""
    variant: str | None = None
    code: int | None = -1
    """None for a crash."""
    is_exact: bool = False
    """Whether the calls alone decide it, whatever CANN would have chosen."""


def crash(variant: str, facts: Mapping[str, Any], blamed: tuple[int, ...], *, is_exact: bool = False) -> Failure:
    return Failure(CRASH, facts, blamed, variant, None, is_exact)


def capacity(needed: int, available: int, buffer: str) -> dict[str, Any]:
    return {"buffer": buffer, "bytes_needed": needed, "bytes_available": available}
