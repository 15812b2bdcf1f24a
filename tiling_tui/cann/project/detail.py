"""What following a case gives, and what a project's report holds for the screens."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from tiling_tui.cann.kernel.outcome import BufferLayout, CoreShare, CoreWork, KernelFault, NotFollowed
from tiling_tui.cann.project.cases import Case, Shape
from tiling_tui.cann.project.opdef import AttrDef
from tiling_tui.interpreter.places import Place

CaseVerdict = Literal["ok", "refused", "unknown", "warning", "error"]


class Launch(NamedTuple):
    block_dim: int
    tiling_key: int
    tiling_data: Mapping[str, Any]
    ub_bytes: int = 0


class CaseOutcome(NamedTuple):
    launch: Launch | None = None
    """None where the host refuses the case, faults, or was not followed."""
    refused: bool = False
    refused_at: Place | None = None
    faults: tuple[KernelFault, ...] = ()
    not_followed: tuple[NotFollowed, ...] = ()
    wrapped: bool = False
    """Whether a number of 2^31 or more was cut to its type."""
    cut_short: bool = False
    """Whether following stopped at the limit on work."""
    read_past_rank: bool = False
    ub_bytes: int = 0
    layout: tuple[BufferLayout, ...] = ()
    shares: tuple[CoreShare, ...] = ()
    busiest: CoreWork | None = None
    sent: tuple[Any, ...] = ()
    """The interpreter's values that the host sent to the kernel."""
    places: Mapping[str, Place] = {}
    """Where the host set `blocks`, `key` and `workspace`."""
    losses: tuple[Any, ...] = ()
    """The interpreter's record of each number that did not fit its type."""
    executed: tuple[Place, ...] = ()
    """The kernel's statements that a traced run came to."""

    @property
    def errors(self) -> list[KernelFault]:
        return [fault for fault in self.faults if fault.severity == "error"]

    @property
    def verdict(self) -> CaseVerdict:
        if self.errors:
            return "error"
        if self.not_followed:
            return "unknown"
        if self.refused:
            return "refused"
        return "warning" if any(fault.severity == "warning" for fault in self.faults) else "ok"


class Tried(NamedTuple):
    """One mark on the map of sizes. `case.size` places it, in the row of its chip and dtypes."""

    op: str
    case: Case
    dtypes: str
    verdict: CaseVerdict
    causes: tuple[str, ...]


class OperatorDetail(NamedTuple):
    name: str
    status: str
    tried: tuple[Tried, ...]
    case: Case | None
    """The case that the rest describes: the smallest that shows the first finding, or else a typical one."""
    launch: Launch | None
    layout: tuple[BufferLayout, ...]
    ub_size: int
    shares: tuple[CoreShare, ...]
    busiest: CoreWork | None
    shapes: Mapping[str, Shape | None]
    """Each tensor's axes as swept; None where InferShape gave them. `cases.tensor_from` reads a user's answer."""
    axes: Mapping[str, Sequence[int]]
    shapes_assumed: bool
    """Whether the user should be asked how the shapes relate."""
    attrs: Sequence[AttrDef] = ()
    """All that the OpDef declares. `case` lacks those that have no default and were not given."""


class ProjectDetail(NamedTuple):
    root: str
    """The folder that evidence and edits are relative to."""
    operators: tuple[OperatorDetail, ...]
    sources: Mapping[str, str]
    """The text of each file that a finding quotes."""
    diff: bytes
    """The verified edits, for `git apply` in `root`. It is in the files' own encodings."""
    edited: Mapping[str, bytes]
    """The whole new content of each file that the diff changes."""
