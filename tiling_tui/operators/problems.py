"""Problems as the solver and the checker see them: complete, canonical and within the limits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, TypeVar

from tiling_tui.chips.table import Chip, Hardware
from tiling_tui.operators.fields import Field
from tiling_tui.terms.expressions import Expression

Tiling = Mapping[str, int]
"""Result fields by name. `schedule` is an index into SCHEDULES and `exact` is 0 or 1, so that each is a number."""

Document = Mapping[str, Any]
"""With canonical names and values."""

AnyProblem = TypeVar("AnyProblem", bound="Problem")

SCHEDULES = ("static", "round_robin")
DEFAULT_TIMEOUT_MS = 10000


class UbBuffer(NamedTuple):
    """One of the kernel's own buffers."""

    name: str
    bytes: Expression
    copies: int = 1
    """`count` in a document."""


class Sizes(NamedTuple):
    """The values of the one shape field that varies."""

    field: str
    values: Sequence[int]
    """Ascending, and at least two."""


class Objection(NamedTuple):
    """To values that are fine alone, but that the chip cannot run together. The reader verifies its remedies."""

    cause: str
    facts: Mapping[str, Any]
    variant: str | None = None
    fields: Sequence[str] = ()
    """Those to quote, such as `dtype` or `ops[1]`."""
    remedies: Sequence[tuple[str, Any] | Document] = ()
    """Each a field with its new value (None removes it), or several changes that go together."""


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A subclass is an operator type: see `registry`. Each of its `own_fields` is an attribute, with its default."""

    type: ClassVar[str]
    package: ClassVar[str]
    """Holds the type's `operator`, `walk`, `emit` and `project` modules."""
    own_fields: ClassVar[tuple[Field, ...]]
    shape_fields: ClassVar[tuple[str, ...]]
    result_fields: ClassVar[tuple[str, ...]]
    """What `fixed`, `require` and `tiling` may name."""
    original_results: ClassVar[tuple[str, ...]] = ()
    """Those that the original solver prints, if it has this type."""
    examples: ClassVar[tuple[str, str]]
    """A condition and a buffer size, for empty fields to show."""

    chip: Chip
    hardware: Hardware
    """The chip's figures, with the document's own laid over them."""
    sizes: Sizes | None = None
    """The shape field that it names holds the largest of them."""
    tolerance: float = 0.1
    cache: str = "warm"
    optimize: bool = True
    timeout_ms: int = DEFAULT_TIMEOUT_MS
    handles_tails: bool | None = None
    fixed: Tiling = field(default_factory=dict)
    require: tuple[Expression, ...] = ()
    ub_buffers: tuple[UbBuffer, ...] = ()
    tiling: Tiling | None = None
    """The tiling to judge, with only the fields that the user gave."""
    tiling_members: Mapping[str, int] = field(default_factory=dict)
    """What a pasted tiling holds besides result fields, such as `mx_type_para`."""

    @property
    def shape(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in self.shape_fields}

    def at(self: AnyProblem, size: int) -> AnyProblem:
        """One of its `sizes`, as a plain problem."""
        assert self.sizes
        changes: dict[str, Any] = {self.sizes.field: size}
        return replace(self, sizes=None, **changes)

    @property
    def title(self) -> str:
        """As in an operator's name: RmsNorm."""
        return self.type.title().replace("_", "")

    @property
    def is_fused(self) -> bool:
        """Whether cube and vector cores work together."""
        return False

    @property
    def uses_ub(self) -> bool:
        return True

    def widened(self) -> "Problem | None":
        """The same problem with a larger space to search, if there is one."""
        return None

    @classmethod
    def implied(cls, given: Document) -> dict[str, Any]:
        """The defaults that follow from other fields."""
        return {}

    @classmethod
    def presumed(cls) -> Document:
        """What is taken for granted of a field that has no default."""
        return {}

    @classmethod
    def idle_fields(cls, given: Document) -> tuple[str, ...]:
        """Those that mean nothing beside the others, and are neither shown nor exported."""
        return ()

    @classmethod
    def objections(cls, given: Document, complete: Document, chip: Chip) -> Iterable[Objection]:
        """`complete` has the defaults too."""
        return ()

    @classmethod
    def hardware_that_matters(cls, given: Document) -> list[str]:
        return ["aiv_core_num", "UB_SIZE"]

    @classmethod
    def presets(cls, complete: Document) -> Mapping[str, Document]:
        """Usual kernels that the wizard offers by name, each with the fields that it sets."""
        return {}
