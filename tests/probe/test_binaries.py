import os

import pytest

from tests.probe.made_up_elf import made_up_elf
from tests.probe.stand_ins import ARCH, causes, compiled, script
from tiling_tui.core.catalogue import word
from tiling_tui.jobs.probe import probe
from tiling_tui.probe.binaries import inspect_binary
from tiling_tui.probe.gathering import Limits
from tiling_tui.probe.system import System

KYLIN = System("aarch64", "2.28")


@pytest.fixture
def judge(host):
    host.write("/usr/lib64/libc.so.6")
    host.write("/usr/lib64/libstdc++.so.6", "\0GLIBCXX_3.4.9\0GLIBCXX_3.4.24\0GLIBCXX_DEBUG\0")

    def findings_for(content, name="tiling_solver", mode=0o755):
        path = host.root / name
        path.write_bytes(content)
        path.chmod(mode)
        return inspect_binary(str(path), KYLIN, host.machine).findings

    return findings_for


def test_versions_are_compared_as_numbers(judge):
    assert judge(made_up_elf("aarch64", ("GLIBC_2.9", "GLIBC_2.28", "GLIBCXX_3.4.21", "GLIBC_PRIVATE"))) == ()


@pytest.mark.parametrize(("needed", "present"), [("GLIBC_2.38", "GLIBC_2.28"), ("GLIBCXX_3.4.32", "GLIBCXX_3.4.24")])
def test_a_library_that_is_too_old(judge, needed, present):
    (found,) = judge(made_up_elf("aarch64", ("GLIBC_2.17", needed)))
    assert (found.cause, found.facts["required_version"], found.facts["host_version"]) == (
        "glibc-too-old",
        needed,
        present,
    )


def test_a_weak_version_is_not_needed(judge):
    assert judge(made_up_elf("aarch64", ("GLIBC_2.17", "GLIBC_2.39"), weak=("GLIBC_2.39",))) == ()


@pytest.mark.parametrize("program", ["tiling_solver", "platform_info"])
def test_the_other_architecture_gets_the_download_for_this_one(judge, program):
    (found,) = judge(made_up_elf("x86_64", ("GLIBC_2.38",)), f"{program}_x86_64")
    url = f"https://gitcode.com/HIT1920/TilingSolver/releases/download/latest/{program}_aarch64"
    assert (found.cause, found.fixes[0].commands[0]) == ("wrong-architecture", f"curl -fL -o {program} {url}")


def test_libraries_are_looked_for_on_the_programs_own_path_too(judge, host):
    program = made_up_elf("aarch64", libraries=("libc.so.6", "libz3.so"), run_path="$ORIGIN/own")
    assert [(found.cause, found.facts["library"]) for found in judge(program)] == [("missing-library", "libz3.so")]
    host.write("/own/libz3.so")
    assert judge(program) == ()


def test_the_fix_for_a_missing_execute_bit_quotes_the_path(judge, host):
    (found,) = judge(made_up_elf("aarch64"), "a; b", 0o644)
    assert found.fixes[0].commands == (f"chmod +x -- '{host.root}/a; b'",)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\n<!DOCTYPE html><title>404</title>", "web page"),
        (b'{"error_code": 404}', "web page"),
        (b"", "is empty"),
        (made_up_elf("aarch64")[:-20], "cut short"),
        (b"\x7fELF", "cut short"),
        (b"MZ\x90\0", "not a Linux program"),
    ],
)
def test_files_that_are_no_programs(judge, content, words):
    (found,) = judge(content)
    assert found.cause == "not-a-program"
    assert words in word(found.message)


def test_a_pipe_a_folder_and_a_missing_file_are_refused_without_blocking(host):
    os.mkfifo(host.root / "pipe")
    for name in ("pipe", ".", "absent"):
        assert causes(host.probe(binary=str(host.root / name)), "error") == ["not-a-program"]


def test_the_program_is_never_run(host):
    program = script(host.root / "tiling_solver", f"touch {host.root}/ran")
    assert host.probe(binary=str(program)).fields["binary"]["can_run"]
    assert not (host.root / "ran").exists()


def test_a_program_compiled_here_can_run_here(tmp_path):
    program = compiled(tmp_path / "hello", "int main(void) { return 0; }")
    binary = probe(binary=str(program), limits=Limits(cpu=0)).fields["binary"]
    assert (binary["can_run"], binary["arch"], binary["glibc"][:2]) == (True, ARCH, "2.")
