"""What a chip family has and lacks. Each family is one file in families/, which may be `like` another."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tiling_tui.core import toml

FAMILIES_FOLDER = Path(__file__).parent / "families"


class Traits(NamedTuple):
    """The defaults are for a family that nothing is known of. None means that no limit is known."""

    architecture: str = ""
    """Families with the same value obey the same rules, as Atlas A2 and A3 do."""
    names: tuple[str, ...] = ()
    """What projects and people call the family."""
    usual_members: tuple[str, ...] = ()
    """The chips that the family's name stands for: the first, unless the name is the start of another."""
    rules_verified: bool = False
    """Our tiling rules were checked against CANN's for this family."""
    original_fields_suffice: bool = False
    """The original solver's hardware fields describe it, so a document needs no `soc`."""
    config_name: str | None = None
    """For an OpDef's AddConfig."""
    soc_version: str | None = None
    """What the host's GetSocVersion gives."""
    npu_arch: int | None = None
    """`__NPU_ARCH__`"""
    cce_aicore: int | None = None
    """`__CCE_AICORE__`"""
    compiler_arch: str | None = None
    """For bisheng's `--npu-arch`."""
    compiler_macros: tuple[str, ...] = ()
    """What else the compiler defines. Where the cores are split, these are a vector core's."""

    lacks_dtypes: tuple[str, ...] = ()
    lacks_calls: tuple[str, ...] = ()
    """Kernel calls, by their names in Ascend C, and mssanitizer's tools."""
    call_dtypes: Mapping[str, list[str]] = {}
    """The element types that a call takes. Nothing is known of a call that is not listed."""
    unlisted_dtypes: Mapping[str, list[str]] = {}
    """Further types that CANN's source has for a call. A kernel may use them; the solver keeps to the manual's."""
    casts: Mapping[str, list[str]] | None = None
    """For each source type, the types that one Cast reaches."""
    cast_modes: Mapping[str, str] = {}
    """The RoundMode for a pair, `SOURCE TARGET`, that does not take the usual one."""
    cast_takes_modes: Mapping[str, list[str]] = {}
    """For a pair that does nothing with some RoundModes, the ones that it takes."""
    casts_verified: bool = False
    """The pairs and modes are settled, so a Cast outside them is an error. Otherwise they come from one release of
    CANN that shipped operators do not all obey, and it is a warning."""
    sorts_proposals: bool = False
    """The sorting calls work on region proposals, and not on pairs of a score and an index."""
    high_level_math: tuple[str, ...] | None = None
    """The elementwise high-level calls that the manual lists for it. None means all."""
    atomic_dtypes: tuple[str, ...] | None = None
    compare_drops_tail: bool = False
    """A Compare whose bytes are no multiple of 256 leaves its last bits stale."""
    reduces_in_a_loop: bool = False
    """WholeReduceSum and its kin count their repeats in 16 bits, and not in an instruction's 8."""
    sums_without_work: bool = False
    """ReduceSum with a count leaves its work tensor alone."""
    reductions_use_work: bool = False
    """ReduceSum, ReduceMax and ReduceMin write to their work tensor, so its size counts."""

    scratch_start: int | None = None
    """Where in UB the fixed scratch space of `scratch_calls` starts."""
    scratch_calls: tuple[str, ...] = ()
    stack_end: int | None = None
    """High-level calls take the UB between the last buffer and this byte."""
    compiler_ub_bytes: int = 0
    """Past the end of UB, for spilt registers and some calls. The vendor's samples put tensors there all the same."""
    queue_buffers: int = 8
    """In one position."""
    kernel_buffers: int = 64
    host_workspace_bytes: int = 2 * 2**20
    """What GetLibApiWorkSpaceSize gives."""
    kernel_workspace_bytes: int = 2 * 2**20
    """How far into the workspace the user's part starts."""

    matmul_types: str = "other"
    """The column of the Matmul API's table of types."""
    matmul_writes_through_ub: bool = False
    matmul_pads_rows_in_ub: bool = False
    matmul_lacks_layouts: tuple[str, ...] = ()
    """Positions and formats."""
    gettiling_replayed: bool = False
    """Our model of GetTiling was compared with CANN's own code."""
    gettiling_splits_automatically: bool = False
    gettiling_sees_bias_table: bool = False
    gettiling_cuts_padded_depth: bool = False
    """CANN cuts depthB1 when padded float32 blocks overflow L1."""
    calibration: str = ""
    """The cost data that was measured on this family."""
    matmul_longest_row: int = 65535
    """Without intrinsicsCheck, the most elements in a stored ND row. 0 is no limit."""
    has_mx: bool = False
    has_vector_registers: bool = False
    measured_clocks_mhz: Mapping[str, int] = {}
    """For the chips that run at another clock than their file gives."""

    def has_call(self, name: str) -> bool:
        return name not in self.lacks_calls

    def computes(self, call: str, dtype: str) -> bool:
        """False only where the family is known to lack the call, or the call to lack the type."""
        return self.has_call(call) and dtype not in self.lacks_dtypes and dtype in self.call_dtypes.get(call, [dtype])


@cache
def traits_of(family: str) -> Traits:
    table = _table(family) if family in described_families() else {"architecture": family}
    members: dict[str, Any] = {name: tuple(item) if isinstance(item, list) else item for name, item in table.items()}
    return Traits(**members)


@cache
def described_families() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in FAMILIES_FOLDER.glob("*.toml")))


def _table(family: str) -> dict[str, Any]:
    own = toml.loads((FAMILIES_FOLDER / f"{family}.toml").read_text(encoding="utf-8"))
    inherited = _table(own.pop("like")) if "like" in own else {}
    calls = {call: dtypes for group, dtypes in own.pop("call_dtypes", {}).items() for call in group.split()}
    return inherited | own | {"call_dtypes": inherited.get("call_dtypes", {}) | calls}
