"""What a report for a bug tracker says about the host, and the masking of whatever names a person or a machine."""

import getpass
import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import Fix, Report
from tiling_tui.jobs.results import reading_of

if TYPE_CHECKING:  # The probe is slow to import.
    from tiling_tui.jobs.probe import Probed

USER, HOST, ADDRESS = "USER", "HOST", "ADDRESS"

_NAME = r"[^\s/\\:;,\"'`()\[\]<>|]{1,64}"
_HOME = re.compile(rf"(?:(?:/[\w.-]{{1,64}}){{0,3}}/(?:home\d?|[Uu]sers)/|[A-Za-z]:\\{{1,2}}Users\\{{1,2}})({_NAME})")
_ROOT_HOME = re.compile(r"(?<![\w./~-])/root(?![\w.-])")
_LOGIN = re.compile(
    r"(?<![\w.-])([A-Za-z_][\w.-]{0,63})@(?!GLIBC|CXXABI)([A-Za-z0-9][\w-]{0,63}(?:\.[\w-]{1,63}){0,6})", re.ASCII
)
_FIELD_VALUE = r"\\?[\"']? *[=:] *\\?[\"']?([a-z][\w-]*(?:\.[\w-]+)*)"
_NAMED_USER = re.compile(rf"(?i)\b(?:user(?:_?name)?|logname){_FIELD_VALUE}", re.ASCII)
_HOSTS = tuple(
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"(?i)\b(?:host(?:_?name)?|node(?:_?name)?|pod|master_addr){_FIELD_VALUE}",
        r"\b[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d ([A-Za-z][\w.-]{0,100}) [\w.-]{1,64}(?:\[\d+\])?:",  # syslog
        r"\[(?!PID|pid|LINE)([A-Za-z][\w-]{0,63}):\d{3,7}(?::\d+)*\]",  # MPI
        r"\b(?:on|from|to) (?:host|node) ([A-Za-z][A-Za-z_-]{0,63}\d[\w-]{0,63})",
        r"://([A-Za-z][\w-]{0,63}(?:\.[\w-]{1,63}){0,6})",
        r"(?<![\w.-])((?:[\w-]{1,63}\.){2,6}(?:com|cn|net|org|local|internal|lan))(?![\w-]|\.\w)",
    )
)
_IP_ADDRESS = re.compile(
    r"(?<![\w.])(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)(?!\w|\.\d)"
    r"|(?<![\w:])[23f][0-9a-f]{3}(?:(?::[0-9a-f]{1,4}){7}|(?::[0-9a-f]{1,4}){0,5}:(?::[0-9a-f]{1,4}){1,6})(?![\w:])",
    re.ASCII,
)
_NOBODY_IN_PARTICULAR = {"root", "user", "host", "localhost", "none", "null"}


class Circumstances(NamedTuple):
    """What stands in a shared report beside the findings."""

    document: Mapping[str, Any] | None = None
    chip: Chip | None = None
    """Of the input, or chosen by the user. Otherwise the probe's is given."""
    probe: "Report[Probed] | None" = None
    fixes_tried: Sequence[Fix] = ()


def circumstances_of(
    report: Report, *, chip: Chip | None = None, probe: Report | None = None, fixes_tried: Sequence[Fix] = ()
) -> Circumstances:
    """With the input and the chip that the report itself was made from, if it has any."""
    reading = reading_of(report)
    return Circumstances(reading.document if reading else None, reading.chip if reading else chip, probe, fixes_tried)


def host_facts(probe: Report | None) -> dict[str, Any]:
    """From the probe when there is one, since that may have been saved on the machine that failed."""
    facts = {"tiling-tui": _own_version(), "Python": platform.python_version()}
    if probe is None or "arch" not in probe.fields:
        return facts | {"OS": platform.system(), "arch": platform.machine(), "glibc": platform.libc_ver()[1] or None}
    fields = probe.fields
    return facts | {
        "OS": (fields.get("host") or {}).get("os"),
        "arch": fields["arch"],
        "glibc": fields.get("glibc"),
        "CANN": (fields.get("cann") or {}).get("version"),
        "driver": (fields.get("driver") or {}).get("version"),
    }


def users_text(report: Report, circumstances: Circumstances) -> str:
    """All that did not come from our own wording, in which "the host: Ascend910B3" would look like a host's name."""
    fixes = [*circumstances.fixes_tried, *(fix for finding in report.findings for fix in finding.fixes)]
    parts: list[object] = [circumstances.document, *(part for fix in fixes for part in (fix.patch, *fix.commands))]
    for finding in report.findings:
        parts += finding.facts.values()
        parts += [part for evidence in finding.evidence for part in (evidence.file, evidence.text)]
    return "\n".join(map(str, parts))


class Mask:
    """Hides this machine's names, and those that `content` gives away in paths, prompts and fields."""

    def __init__(self, content: str) -> None:
        logins = _LOGIN.findall(content)
        users = [*_own_users(), *_HOME.findall(content), *_NAMED_USER.findall(content), *(user for user, _ in logins)]
        machines = [platform.node(), *(host for _, host in logins)]
        hosts = [*machines, *(machine.split(".")[0] for machine in machines)]
        hosts += [host for pattern in _HOSTS for host in pattern.findall(content)]
        self._names = {**_stand_ins(hosts, HOST), **_stand_ins(users, USER)}
        self._home = os.path.expanduser("~").rstrip("/")

    def __call__(self, content: str) -> str:
        if self._home:
            content = re.sub(rf"(?<![\w.-]){re.escape(self._home)}(?![\w.-])", "~", content)
        content = _ROOT_HOME.sub("~", _HOME.sub("~", content))
        content = _IP_ADDRESS.sub(ADDRESS, content)
        if self._names:
            names = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
            content = re.sub(rf"(?<![A-Za-z0-9])(?:{names})(?![A-Za-z0-9])", lambda name: self._names[name[0]], content)
        return content


def _stand_ins(names: Iterable[str], stand_in: str) -> dict[str, str]:
    """A bare number or a single letter would match all over the arithmetic."""
    telling = (name for name in names if len(name) > 1 and not name.isdigit())
    return {name: stand_in for name in telling if name.lower() not in _NOBODY_IN_PARTICULAR}


def _own_users() -> list[str]:
    try:
        return [getpass.getuser(), os.environ.get("SUDO_USER", "")]
    except (KeyError, OSError):  # A container's user may have no name.
        return []


def _own_version() -> str | None:
    try:
        return metadata.version("tiling-tui")
    except metadata.PackageNotFoundError:
        return None
