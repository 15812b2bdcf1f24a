"""The system, the installation, and each way in which asking can fail."""

import os
import threading

import pytest

from tests.probe import samples
from tests.probe.stand_ins import (
    ARCH,
    PATIENT,
    all_have_ended,
    causes,
    eventually,
    hangs_with_a_child,
    prints,
    the_finding,
)
from tiling_tui.core.control import Cancelled, Control
from tiling_tui.jobs import probe as probe_job
from tiling_tui.probe import devices, gathering
from tiling_tui.probe.gathering import Limits
from tiling_tui.probe.install import find_cann
from tiling_tui.probe.system import read_cpu, read_resources


def test_a_machine_with_no_npu_is_fine(host):
    host.write("/etc/os-release", 'NAME="openEuler"\nPRETTY_NAME="openEuler 22.03 LTS"\n')
    report = host.probe()
    assert (report.status, report.findings[0].cause) == ("ok", "no-npu")
    assert (report.fields["arch"], report.fields["soc"], report.fields["devices"]) == (ARCH, None, [])
    assert (report.fields["host"]["os"], report.fields["host"]["container"]) == ("openEuler 22.03 LTS", False)


def test_every_check_is_reported_as_it_arrives(host):
    seen = []
    report = host.probe(control=Control(seen.append))
    assert {progress.item.name for progress in seen[1:]} == {check.name for check in report.detail.checks} - {"chip"}
    assert (seen[0].settled, seen[-1].settled) == (0, 1)


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "50000 100000\n", "memory.max": "268435456\n"},
        {"cpu.max": "max 100000\n", "pod/cpu.max": "50000 100000\n", "pod/memory.max": "268435456\n"},
        {
            "cpu/cpu.cfs_quota_us": "50000",
            "cpu/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "268435456",
        },
    ],
)
def test_container_limits(host, files):
    host.write("/proc/self/cgroup", "0::/pod/app\n")
    for name, content in files.items():
        host.write(f"/sys/fs/cgroup/{name}", content)
    resources = read_resources(host.machine)
    assert (resources.core_limit, resources.memory_limit_mb) == (0.5, 256)


def test_no_limit_is_not_a_limit(host):
    host.write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712")
    assert read_resources(host.machine).memory_limit_mb is None


@pytest.mark.parametrize(
    ("cpuinfo", "name"),
    [('print(\'{"brand_raw": "Kunpeng-920"}\')', "Kunpeng-920"), ("print('{}')", "Plain"), ("print('oops')", "Plain")],
)
def test_the_cpu_comes_from_py_cpuinfo_or_else_from_the_kernel(host, cpuinfo, name):
    host.environ["PYTHONPATH"] = str(host.write("/stand-in/cpuinfo.py", cpuinfo).parent)
    host.write("/proc/cpuinfo", "processor\t: 0\nmodel name\t: Plain\n")
    assert read_cpu(host.machine, lambda: False) == name


@pytest.mark.parametrize(
    ("home", "file", "content", "version"),
    [
        (
            "usr/local/Ascend/ascend-toolkit/latest",
            f"{ARCH}-linux/ascend_toolkit_install.info",
            "version=8.1.RC1",
            "8.1.RC1",
        ),
        ("usr/local/Ascend/ascend-toolkit/8.0.0", "version.cfg", "toolkit_running_version=[7.6.0.1:8.0.0]", "8.0.0"),
        ("usr/local/Ascend/cann", "compiler/version.info", "Version=8.5.0", "8.5.0"),
        ("home/Ascend/cann-9.2.0", "share/info/runtime/version.info", "Version=9.1.0", "9.1.0"),
        ("opt/conda/Ascend/cann", "version.cfg", "", None),
    ],
)
def test_cann_layouts(host, home, file, content, version):
    host.write(f"{home}/lib64/libother.so")
    host.write(f"{home}/{file}", content)
    assert find_cann(host.machine) == (str(host.root / home), version)


def test_the_newest_of_several_releases_is_taken(host):
    for release in ("9.2.0", "9.10.0"):
        host.write(f"/usr/local/Ascend/cann-{release}/compiler/version.info", f"Version={release}")
    assert find_cann(host.machine).version == "9.10.0"


def test_a_home_path_without_cann_is_pointed_out_and_passed_over(host):
    host.install_cann()
    host.environ["ASCEND_HOME_PATH"] = "/nowhere"
    report = host.probe()
    assert (report.fields["cann"]["version"], causes(report, "warning")) == ("9.0.0", ["cann-not-found"])
    assert the_finding(report, "cann-not-found").facts["home"] == report.fields["cann"]["home"]


def test_cann_is_found_beside_a_driver_with_a_prefix_of_its_own(host):
    host.write("/etc/ascend_install.info", "Driver_Install_Path_Param=/data/npu\n")
    host.write("/data/npu/driver/version.info", "Version=25.2.0\n")
    host.write("/data/npu/cann-9.0.0/share/info/runtime/version.info", "Version=9.0.0\n")
    fields = host.probe().fields
    assert (fields["cann"]["version"], fields["driver"]["version"]) == ("9.0.0", "25.2.0")


def test_the_driver_version_comes_from_its_file_or_else_from_npu_smi(host):
    host.npu_smi({"info": prints(samples.a2_info("910B3"))}, folder="/usr/local/sbin")
    assert host.probe().fields["driver"] == {"home": None, "version": "24.1.0"}
    host.write("/etc/ascend_install.info", "Driver_Install_Path_Param=/data/npu\n")
    host.write("/data/npu/driver/version.info", "Version=25.0.rc1.1\n")
    assert host.probe().fields["driver"]["version"] == "25.0.rc1.1"


def test_device_nodes_that_this_user_may_not_open(host, monkeypatch):
    host.write("/dev/davinci7")
    host.npu_smi({"*": prints(samples.INIT_FAILED, 187)})
    real_access = os.access
    monkeypatch.setattr(
        devices.os, "access", lambda path, mode: "davinci7" not in str(path) and real_access(path, mode)
    )
    report = host.probe()
    assert causes(report, "error") == ["npu-no-permission", "npu-driver-not-started"]
    assert report.fields["device_nodes"] == [{"path": "/dev/davinci7", "accessible": False}]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (prints(samples.IN_USE, 172), "npu-in-use"),
        (prints(samples.INIT_FAILED, 187), "npu-driver-not-started"),
        (prints(samples.BOARD_UNKNOWN, 211), "npu-board-unknown"),
        (prints(samples.NO_LIBRARY, 127, stream=2), "missing-library"),
        (prints("There is no NPU card on this server."), "no-npu"),
        (prints("something new", 3), "command-failed"),
        ("exit 0", "command-failed"),
        ("kill -SEGV $$", "command-failed"),
        ("exec yes 'a line that is printed again and again'", "command-failed"),
    ],
)
def test_npu_smi_failures(host, reply, cause):
    host.npu_smi({"*": reply})
    report = host.probe()
    assert (report.fields["soc"], report.findings[0].cause) == (None, cause)
    assert report.findings[0].fixes


def test_npu_smi_without_an_execute_bit(host):
    host.npu_smi({}).chmod(0o644)
    assert causes(host.probe(), "error") == ["npu-no-permission"]


def test_npu_smi_is_tried_again_with_the_drivers_libraries(host):
    host.write("/usr/local/Ascend/driver/version.info")
    works, fails = prints(samples.a2_info("910B3")), prints(samples.NO_LIBRARY, 127, stream=2)
    host.npu_smi({"info": f'case "$LD_LIBRARY_PATH" in *lib64/common*) {works};; esac; {fails}'})
    report = host.probe()
    assert (report.status, report.fields["soc"], report.findings[0].cause) == ("ok", "Ascend910B3", "missing-library")


def test_the_map_stands_in_for_a_table_that_fails(host):
    host.npu_smi({"info": prints("broken", 1), "info -m": prints(samples.A2_MAP)})
    report = host.probe()
    assert (report.status, report.fields["soc"]) == ("ok", "Ascend910B2")


def test_a_hanging_npu_smi_is_given_up(host):
    host.npu_smi({"*": "sleep 300"})
    assert causes(host.probe(PATIENT._replace(commands=0.3)), "error") == ["command-timeout"]


def test_cancelling_ends_a_hanging_npu_smi_and_its_child(host):
    pids, control = host.root / "pids", Control()
    host.npu_smi({"*": hangs_with_a_child(pids)})
    threading.Thread(target=lambda: eventually(pids.exists) and control.cancel()).start()
    with pytest.raises(Cancelled):
        host.probe(control=control)
    assert all_have_ended(pids)


@pytest.fixture
def dead_mount():
    released = threading.Event()
    yield released.wait
    released.set()


def test_a_hanging_file_system_is_given_up(host, monkeypatch, dead_mount):
    monkeypatch.setattr(gathering, "find_cann", lambda _: dead_mount())
    report = host.probe(Limits(commands=0.2, cpu=0, grace=0.1))
    assert "cann" in [finding.facts["check"] for finding in report.findings if finding.cause == "check-unanswered"]


def test_a_hanging_chip_file_gives_way_to_the_table(host, monkeypatch, dead_mount):
    host.install_cann()
    host.npu_smi({"info": prints(samples.a2_info("910B3"))})
    identify = probe_job.identify_chip
    monkeypatch.setattr(
        probe_job, "identify_chip", lambda survey, device: dead_mount() if survey.cann else identify(survey, device)
    )
    report = host.probe(PATIENT._replace(grace=0.1))
    assert (report.fields["hardware_sources"]["UB_SIZE"], causes(report, "warning")) == ("table", ["check-unanswered"])


def test_the_limits_leave_room_within_ten_seconds():
    limits = Limits()
    assert limits.commands + 2 * limits.grace < 9
