"""What the solver, Z3, the checker and the screens need from an operator type."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, cast

from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding
from tiling_tui.core.text import Text
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.operators.registry import part
from tiling_tui.terms.arithmetic import Number, Truth

Values = Mapping[str, Number]
"""The shape fields and the result fields, each an integer or a symbolic term."""


class Constraint(NamedTuple):
    """One named rule. A rule file's `when.constraint` gives it a cause."""

    name: str
    fields: tuple[str, ...]
    """The shape and result fields that it reads."""
    holds: Callable[[Values], Truth]
    facts: Callable[[Mapping[str, int]], dict[str, Any]]
    """The figures for its message, from plain integers."""
    hardware_fields: tuple[str, ...] = ()
    needed: Callable[[Values], Number] | None = None
    """For a capacity rule, the bytes needed."""


class Estimate(NamedTuple):
    time_us: float
    bound: str
    pipes_us: Mapping[str, float]
    typical_error: float | None = None
    """The model's median error on measured times that it was not fitted to; None with no measurement behind it."""
    caveats: tuple[Text, ...] = ()
    cache: str = "warm"


class Candidate(NamedTuple):
    tiling: Tiling
    estimate: Estimate


class Bucket(NamedTuple):
    """The sizes from `first` to `last` share a tiling, whose fields are integers, words or formulas."""

    first: int
    last: int
    tiling: Mapping[str, int | str]
    worst_ratio: float


class SearchOutcome(NamedTuple):
    best: Candidate | None
    complete: bool
    """The whole space was settled: `best` is optimal in it, or it holds no tiling. False after a first fit."""
    bound_us: float | None = None
    runners_up: tuple[Candidate, ...] = ()
    tail_free: Candidate | None = None
    """When `best` needs tail handling that the user did not vouch for, the best tiling that needs none."""


class Allocation(NamedTuple):
    name: str
    bytes: int
    copies: int = 1


class MemoryUse(NamedTuple):
    memory: str
    """L0A, L0B, L0C, L1, BT or UB."""
    available: int
    allocations: tuple[Allocation, ...]

    @property
    def used(self) -> int:
        return sum(allocation.bytes * allocation.copies for allocation in self.allocations)


class Operator(Protocol):
    """Bound to one problem."""

    def rules(self) -> Sequence[Constraint]:
        """What every legal tiling obeys, the kernel's `ub_buffers` and tail handling included."""

    def space(self) -> Sequence[Constraint]:
        """What the solver's answers obey besides. The search covers exactly `rules`, `space`, pins and conditions."""

    def ranges(self) -> Mapping[str, tuple[int, int]]:
        """Bounds on every result field, wide enough to exclude nothing that `rules` and `space` allow."""

    def search(self, control: Control, runners_up: bool = False) -> SearchOutcome:
        """Its answers obey whatever `rules` and `space` return."""

    def complete(self, given: Tiling) -> dict[str, int]:
        """A user's tiling with the fields filled in that have a default or follow from the others."""

    def estimate(self, tiling: Tiling) -> Estimate | None:
        """For any complete tiling, legal or not; None when its numbers allow no estimate."""

    def result_fields(self, tiling: Tiling) -> dict[str, Any]:
        """The tiling as it is printed."""

    def memory_use(self, tiling: Tiling) -> Sequence[MemoryUse]: ...

    def core_loads(self, tiling: Tiling) -> Sequence[int]:
        """The work that falls on each core of the chip, 0 for an idle one, in output elements."""

    def advice(self, tiling: Tiling) -> Sequence[Finding]:
        """Warnings and notes about a legal tiling, such as what the kernel must do for it."""


def operator_for(problem: Problem) -> Operator:
    return cast(Operator, part(problem, "operator").bind(problem))
