"""The one shape in which every job reports what it found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from tiling_tui.core.text import Wordable

if TYPE_CHECKING:
    import typing_extensions

    Detail = typing_extensions.TypeVar("Detail", covariant=True, default=Any)
else:
    Detail = TypeVar("Detail", covariant=True)

Severity = Literal["error", "warning", "note"]
Applicability = Literal["safe", "confirm", "manual"]
Patch = dict[str, Any]

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
APPLICABILITIES: tuple[Applicability, ...] = ("safe", "confirm", "manual")


class Evidence(NamedTuple):
    file: str
    line: int | None
    text: str


class Edit(NamedTuple):
    """One whole line of the user's code, without its ending."""

    file: str
    line: int
    old: str
    new: str


class Fix(NamedTuple):
    title: Wordable
    patch: Patch | None = None
    applicability: Applicability = "manual"
    verified: bool = False
    commands: tuple[str, ...] = ()
    kernel_change: Wordable | None = None
    """What must change in the user's kernel. Every `confirm` fix has one."""
    outcome: Mapping[str, Any] | None = None
    """The result fields that were seen once the patch was applied."""
    edits: tuple[Edit, ...] = ()


class Repair(NamedTuple):
    """One patch that was seen to make the whole document pass."""

    patch: Patch
    applicability: Applicability


@dataclass(frozen=True)
class Finding:
    cause: str
    severity: Severity
    message: Wordable
    facts: Mapping[str, Any] = field(default_factory=dict)
    evidence: tuple[Evidence, ...] = ()
    fixes: tuple[Fix, ...] = ()
    tiling_related: bool | None = None


@dataclass(frozen=True)
class Report(Generic[Detail]):
    """What a job returns. It can be pickled, because the app runs jobs in a child process."""

    status: str
    findings: tuple[Finding, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The other top-level members of the JSON result."""
    repair: Repair | None = None
    detail: Detail | None = None
    """Typed values for the screens, never printed as JSON."""

    @property
    def sure_detail(self) -> Detail:
        """For a report whose status shows that the job got far enough to have one."""
        assert self.detail is not None
        return self.detail

    @property
    def exit_status(self) -> int:
        if self.status == "cancelled":
            return 130
        if self.status == "error":
            return 2
        return int(self.status != "ok" or bool(errors(self.findings)))


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


def by_severity(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)))


def riskiest(applicabilities: Iterable[Applicability]) -> Applicability:
    return max(applicabilities, key=APPLICABILITIES.index, default="safe")
