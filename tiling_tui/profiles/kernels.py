"""What a profile holds, whichever profiler wrote it."""

from collections.abc import Mapping
from typing import NamedTuple

from tiling_tui.core.findings import Evidence

CUBE_SIDE, VECTOR_SIDE, ONLY_SIDE = "aic", "aiv", "core"
PIPES = ("cube", "vector", "scalar", "mte1", "mte2", "mte3", "fixpipe")
IDLE_SHARE = 0.05
"""An idle side still shows a little time in its pipes, and any amount of scalar time while it waits."""


class Copies(NamedTuple):
    """One core's traffic through one pipe, from the tables that have it."""

    bytes: float | None = None
    calls: float | None = None


class CoreTime(NamedTuple):
    block: str
    time_us: float
    compute_us: float
    """In the cube or the vector unit. Unlike the other pipes, these do not count waiting."""


class CoreGroup(NamedTuple):
    """The cube cores or the vector cores of one call, as means over its blocks. The two are never pooled."""

    name: str
    time_us: float
    """0 when the profiler left it out."""
    ratios: Mapping[str, float]
    """As written. For a mix kernel `msprof op` divides by the task's time, so compare `shares` instead."""
    pipes_us: Mapping[str, float]
    cores: tuple[CoreTime, ...] = ()
    """Only `msprof op` has a row for each."""
    conflict_ratio: float | None = None
    copies: Mapping[str, Copies] = {}
    evidence: tuple[Evidence, ...] = ()

    @property
    def shares(self) -> dict[str, float]:
        """Of the core's own time."""
        if self.time_us and any(self.pipes_us.values()):
            return {pipe: time_us / self.time_us for pipe, time_us in self.pipes_us.items()}
        return dict(self.ratios)

    @property
    def work(self) -> dict[str, float]:
        """The shares of the pipes that compute or copy."""
        return {pipe: share for pipe, share in self.shares.items() if pipe != "scalar"}

    @property
    def compute_pipe(self) -> str:
        is_cube = self.name == CUBE_SIDE or self.ratios.get("cube", 0) > self.ratios.get("vector", 0)
        return "cube" if is_cube else "vector"

    @property
    def is_idle(self) -> bool:
        return sum(self.work.values()) < IDLE_SHARE

    @property
    def slowest_us(self) -> float:
        return max((core.time_us for core in self.cores), default=self.time_us)


class ProfiledTensor(NamedTuple):
    shape: tuple[int, ...]
    dtype: str | None
    """Canonical; None for one that we do not know."""
    format: str


class Kernel(NamedTuple):
    """Every call of one name with one set of input shapes. The counters are those of a call near the median."""

    name: str
    calls: int
    duration_us: float
    """The median, which leaves out the slow first call."""
    total_us: float
    evidence: Evidence
    op_type: str = ""
    core_type: str = ""
    """`cube`, `vector`, `mix`, or empty when the profile does not say."""
    block_dim: int | None = None
    mix_block_dim: int | None = None
    input_shapes: str = ""
    inputs: tuple[ProfiledTensor, ...] = ()
    outputs: tuple[ProfiledTensor, ...] = ()
    sides: tuple[CoreGroup, ...] = ()
    sampled_us: float = 0.0
    """The time of the call that `sides` describes."""
    clock_mhz: float | None = None
    rated_mhz: float | None = None
    cube_cores: float | None = None
    """The chip's, where `cube_utilization` gives them away."""
    layout: str = ""
    """Which chips write these columns: a key of `chip_guess.CHIPS_BY_LAYOUT`, or empty."""
    is_replayed: bool = False
    """`msprof op` runs the kernel again for each table, and clears L2 first."""

    @property
    def working_sides(self) -> list[CoreGroup]:
        """Of a mix kernel, those that do more than wait."""
        timed = [side for side in self.sides if side.ratios]
        return [side for side in timed if not side.is_idle] or timed[-1:]

    def blocks(self, side: CoreGroup) -> int | None:
        """The blocks that run on one side."""
        is_second = side.name == VECTOR_SIDE and self.core_type == "mix"
        return self.mix_block_dim if is_second and self.mix_block_dim else self.block_dim
