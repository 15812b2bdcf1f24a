"""What can be wrong with a list of calls, before it is put into a finding."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tiling_tui.core.findings import Severity

CRASH = "get-tiling-crash"
OVER_CORE_SHARE = "no-block-base-over-core-share"
B_DOES_NOT_STAY = "b-tscm-multicore-split"
REUSED = "no-block-object-reused"


class Flaw(NamedTuple):
    cause: str
    facts: Mapping[str, Any]
    blamed: tuple[int, ...]
    """Indexes of the calls to blame, the main one first."""
    variant: str | None = None
    severity: Severity | None = None
    """None for the rule's own."""
    is_predicted: bool = False
    """It is about figures that CANN chooses and we predict."""

    @property
    def code(self) -> int | None:
        """What a GetTiling that fails of this returns; None for a crash."""
        return {CRASH: None, B_DOES_NOT_STAY: 1}.get(self.cause, -1)


def crash(variant: str, facts: Mapping[str, Any], blamed: tuple[int, ...]) -> Flaw:
    return Flaw(CRASH, facts, blamed, variant)


def capacity(needed: int, available: int, buffer: str) -> dict[str, Any]:
    return {"buffer": buffer, "bytes_needed": needed, "bytes_available": available}
