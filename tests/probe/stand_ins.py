"""A made-up host with stand-in programs."""

import os
import platform
import shlex
import shutil
import subprocess
import time

import psutil
import pytest

from tiling_tui.jobs.probe import probe
from tiling_tui.probe.gathering import Limits
from tiling_tui.probe.machine import HostMachine

# py-cpuinfo takes over a second, so only its own test waits for it. The rest is far beyond any busy machine's need.
PATIENT = Limits(commands=60, cpu=0, grace=30)
ARCH = platform.machine()


class Host:
    def __init__(self, root):
        self.root = root
        self.environ = {"PATH": str(root / "bin"), "HOME": str(root / "home")}

    def write(self, path, content=""):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
        return file

    def npu_smi(self, replies, folder="/bin"):
        """`replies` maps a shell pattern for the arguments to shell text. Every call is logged."""
        arms = "".join(f"{pattern.replace(' ', '?')}) {text};;\n" for pattern, text in replies.items())
        body = f'echo "$*" >> {self.root}/calls\ncase "$*" in\n{arms}esac\nexit 215'
        return script(self.write(f"{folder}/npu-smi"), body)

    @property
    def calls(self):
        return (self.root / "calls").read_text().splitlines()

    def install_cann(self):
        self.write(f"/usr/local/Ascend/cann/{ARCH}-linux/ascend_toolkit_install.info", "version=9.0.0\n")
        return self.root / "usr/local/Ascend/cann"

    def install_chip_file(self, soc, content):
        self.install_cann()
        return self.write(f"/usr/local/Ascend/cann/{ARCH}-linux/data/platform_config/{soc}.ini", content)

    @property
    def machine(self):
        return HostMachine(self.root, self.environ)

    def probe(self, limits=PATIENT, **options):
        return probe(machine=self.machine, limits=limits, **options)


def script(path, body):
    path.write_text(f"#!/bin/sh\nPATH={shlex.quote(os.environ['PATH'])}\n{body}\n")
    path.chmod(0o755)
    return path


def prints(content, status=0, stream=1):
    return f"printf %s {shlex.quote(content)} >&{stream}; exit {status}"


def compiled(path, source, *flags):
    if not (compiler := shutil.which("cc") or shutil.which("gcc")):
        pytest.skip("there is no C compiler")
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([compiler, "-x", "c", "-", "-x", "none", "-o", path, *flags], input=source.encode(), check=True)
    return path


def causes(report, severity=None):
    return [finding.cause for finding in report.findings if severity in (None, finding.severity)]


def the_finding(report, cause):
    (found,) = [finding for finding in report.findings if finding.cause == cause]
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def hangs_with_a_child(pid_file):
    """Shell text for a program that ignores polite signals and has a child of its own."""
    return f"trap '' TERM HUP INT; sleep 300 & echo $$ $! > {pid_file}.new; mv {pid_file}.new {pid_file}; wait"


def all_have_ended(pid_file):
    def has_ended(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return eventually(lambda: all(has_ended(int(pid)) for pid in pid_file.read_text().split()))
