"""What a log can show of one GetTiling."""

from dataclasses import dataclass, field, replace

from tiling_tui.base.findings import Evidence
from tiling_tui.gettiling.calls import GET_TILING, Call
from tiling_tui.gettiling.failure import OVER_CORE_SHARE, REUSED
from tiling_tui.gettiling.tiling_object import UNSET

FAILED = "get-tiling-failed"
NO_BLOCK_LINE = "ml0/nl0/kl0 is zero"
USED_SIZE_LINE = "L1/L0C/UB used size should less then"

REASONS: dict[str, tuple[str, ...]] = {
    "bias not support TSCM pos": ("bias-tscm-unsupported",),
    "baseM * baseK is larger than L0ASize": ("fix-split-exceeds-l0a",),
    "baseN * baseK is larger than l0BSize": ("fix-split-exceeds-l0b",),
    "baseM * baseN is larger than L0CSize": ("fix-split-exceeds-l0c",),
    "singleM/N/K can not be zero": ("shape-zero",),
    "check baseM/baseN not success": ("bias-base-n-over-256", "fix-split-single-dim-too-large"),
    NO_BLOCK_LINE: (
        OVER_CORE_SHARE, "no-block-base-m-over-m", "no-block-base-n-over-n", "no-block-base-m-without-base-n", REUSED,
        "no-block-shape-unset-or-negative", "no-block-single-shape-partial", "no-block-fix-split-negative",
        "no-block-l1-too-small", "no-block-l0c-too-small", "no-block-bt-too-small", "no-block-fix-split-no-l0-room",
    ),
    "matrix c pos is VECCACL": ("c-veccalc-n-unaligned",),
    "Unsupported scheduleType is OUTER_PRODUCT": ("outer-product-k-not-single-block",),
    "should greater then zeros": ("step-or-depth-zero",),
    "stepM/N should less then depthA1/B1": ("step-exceeds-depth",),
    USED_SIZE_LINE: ("used-ub-exceeds", "used-l1-exceeds"),
    "size of batch mm should less then L1Size": ("batch-exceeds-l1",),
    "does not satisfy NBuffer33 requirements": ("nbuffer33-k-needs-split",),
    "should be less than or equal to 3": ("nbuffer33-m-blocks",),
    "L0A load size": ("nbuffer33-l0a",),
    "L0B load size": ("nbuffer33-l0b",),
    "L0C load size": ("nbuffer33-l0c",),
    "exceeds L1Size limit": ("nbuffer33-l1",),
    "B TSCM full loaded is not success": ("b-tscm-multicore-split",),
}  # fmt: skip
"""Each line of CANN's, with the causes that print it, the most usual first."""


@dataclass
class Attempt:
    """What the log shows of one tiling object, up to a GetTiling."""

    sizes: dict[str, int] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    echoes: list[tuple[Evidence, ...]] = field(default_factory=list)
    """The lines of each call. An earlier GetTiling is a call whose arguments are the block that it printed."""
    has_gaps: bool = False
    is_multi_core: bool = False
    refusal: Evidence | None = None
    reason: tuple[str, Evidence] | None = None
    closing: Evidence | None = None

    def add_call(self, call: Call, lines: tuple[Evidence, ...]) -> None:
        self.calls.append(call)
        self.echoes.append(lines)

    def add_result(self, axis: str, side: int, line: Evidence) -> None:
        """Only the last result matters, so a loop of successes takes no more memory than one."""
        if not self.calls or self.calls[-1].name != GET_TILING.name:
            if axis != "M":
                return
            self._forget_results()
            self.add_call(Call(GET_TILING.name, UNSET), (line,))
        self.calls[-1] = self.calls[-1].with_args({"MNK".index(axis): side})

    def continued(self) -> "Attempt":
        return replace(self, calls=[*self.calls], echoes=[*self.echoes], refusal=None, reason=None, closing=None)

    def _forget_results(self) -> None:
        last = {call.name: index for index, call in enumerate(self.calls) if call.name != GET_TILING.name}
        kept = sorted(last.values())
        self.calls, self.echoes = [self.calls[i] for i in kept], [self.echoes[i] for i in kept]
