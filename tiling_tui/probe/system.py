"""The system, its processor, and what a container leaves of them."""

import json
import os
import platform
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from tiling_tui.probe.install import library_folders, libstdcxx_version
from tiling_tui.probe.machine import HostMachine, host_arch, read_text, settings
from tiling_tui.probe.processes import run_program

MEBIBYTE = 2**20

_CONTAINER_WORDS = ("docker", "kubepods", "containerd", "libpod", "lxc", "isulad")


class System(NamedTuple):
    arch: str
    glibc: str | None = None
    libstdcxx: str | None = None
    """The newest GLIBCXX version that the host's libstdc++ offers."""
    os: str | None = None
    kernel: str | None = None
    container: bool = False


class Resources(NamedTuple):
    cores: int | None = None
    core_limit: float | None = None
    """What a container's quota or the affinity mask leaves, when that is less than all."""
    memory_mb: int | None = None
    memory_limit_mb: int | None = None


def host_glibc() -> str | None:
    try:
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").partition(" ")[2] or None
    except (ValueError, OSError):
        return None


def read_system(machine: HostMachine) -> System:
    release = settings(machine.read("/etc/os-release") or machine.read("/usr/lib/os-release"))
    return System(
        arch=host_arch(),
        glibc=host_glibc(),
        libstdcxx=libstdcxx_version(library_folders(machine, host_arch())),
        os=release.get("pretty_name") or release.get("name") or platform.system(),
        kernel=platform.release(),
        container=_is_container(machine),
    )


def read_resources(machine: HostMachine) -> Resources:
    import psutil  # Slow to import, and only this check needs it.

    cores, memory = psutil.cpu_count(), psutil.virtual_memory().total
    core_limits = list(_core_quotas(machine))
    if hasattr(os, "sched_getaffinity"):
        core_limits.append(len(os.sched_getaffinity(0)))
    return Resources(
        cores=cores,
        core_limit=min((limit for limit in core_limits if cores and limit < cores), default=None),
        memory_mb=memory // MEBIBYTE,
        memory_limit_mb=min((limit // MEBIBYTE for limit in _memory_limits(machine) if limit < memory), default=None),
    )


def read_cpu(machine: HostMachine, out_of_time: Callable[[], bool]) -> str | None:
    """py-cpuinfo runs several programs with no time limit, so it gets a process group of its own."""
    # Run from the root, because `-m` would import a cpuinfo.py of the current folder.
    outcome = run_program([sys.executable, "-m", "cpuinfo", "--json"], out_of_time, environ=machine.environ, folder="/")
    try:
        brand = json.loads(outcome.stdout).get("brand_raw")
    except (ValueError, AttributeError):
        brand = None
    return brand or settings(machine.read("/proc/cpuinfo"), ":").get("model name")


def _is_container(machine: HostMachine) -> bool:
    return (
        any(os.path.exists(machine.path(marker)) for marker in ("/.dockerenv", "/run/.containerenv"))
        or "KUBERNETES_SERVICE_HOST" in machine.environ
        or any(word in machine.read("/proc/1/cgroup") for word in _CONTAINER_WORDS)
    )


def _core_quotas(machine: HostMachine) -> Iterator[float]:
    for folder in _cgroup_folders(machine, "cpu"):
        version_1 = f"{read_text(folder / 'cpu.cfs_quota_us')} {read_text(folder / 'cpu.cfs_period_us')}"
        match (read_text(folder / "cpu.max") or version_1).split():
            case [quota, period] if quota.isdecimal() and period.isdecimal() and int(period):
                yield round(int(quota) / int(period), 2)


def _memory_limits(machine: HostMachine) -> Iterator[int]:
    for folder in _cgroup_folders(machine, "memory"):
        limit = (read_text(folder / "memory.max") or read_text(folder / "memory.limit_in_bytes")).strip()
        if limit.isdecimal():
            yield int(limit)


def _cgroup_folders(machine: HostMachine, controller: str) -> Iterator[Path]:
    """This process's control group and those above it, in both cgroup versions. Each may set a limit."""
    top = machine.path("/sys/fs/cgroup")
    yield from (top, top / controller)
    for line in machine.read("/proc/self/cgroup").splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            yield from ((top / controller if controllers else top) / part for part in (own, *own.parents))
