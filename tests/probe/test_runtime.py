"""Asking a compiled stand-in for libascendcl.so."""

import pytest

from tests.probe import samples
from tests.probe.stand_ins import PATIENT, causes, compiled, prints, the_finding

LIBRARY = r"""
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int acts(const char *way) { const char *set = getenv("STAND_IN"); return set && !strcmp(set, way); }

const char *aclrtGetSocName(void) {
    const char *visible = getenv("ASCEND_RT_VISIBLE_DEVICES");
    printf("[EVENT] the driver prints {with no newline");
    fflush(stdout);
    if (acts("hangs")) pause();
    if (acts("crashes")) abort();
    if (acts("no device")) return NULL;
    return visible && !strcmp(visible, "1") ? "Ascend910_9362" : "Ascend910_9382";
}

int aclrtGetDeviceInfo(uint32_t device, int attribute, int64_t *value) {
    if (acts("crashes later")) abort();
    if (!acts("virtual")) return 107000;
    *value = attribute == 102 ? 6 : attribute == 201 ? 12 : attribute == 301 ? 16LL << 30 : attribute == 501;
    return 0;
}
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("acl") / "libascendcl.so", LIBRARY, "-shared", "-fPIC")


@pytest.fixture
def host(host, library):
    (host.install_cann() / "lib64").symlink_to(library.parent)
    return host


@pytest.mark.parametrize("way", ["plain", "crashes later"])
def test_the_runtime_names_the_chip(host, way):
    host.environ["STAND_IN"] = way
    report = host.probe()
    assert (report.fields["soc"], report.fields["soc_source"]) == ("Ascend910_9382", "runtime")
    assert causes(report, "warning") == ["npu-smi-missing"]


def test_it_settles_what_npu_smi_cannot_for_the_chosen_device(host):
    host.npu_smi({"info": prints(samples.A3_INFO)})
    assert host.probe(device=1).fields["soc"] == "Ascend910_9362"


def test_live_counts_replace_those_of_the_table(host):
    host.environ["STAND_IN"] = "virtual"
    report = host.probe()
    hardware = report.detail.chip.hardware
    assert (hardware.aic_core_num, hardware.aiv_core_num, hardware.HBM_SIZE) == (6, 12, 16 * 2**30)
    assert report.fields["hardware_sources"]["aic_core_num"] == "runtime"
    assert "virtual-npu" in causes(report)


def test_counts_for_another_chip_are_not_used(host):
    host.environ["STAND_IN"] = "virtual"
    host.npu_smi({"info": prints(samples.a2_info("910B3"))})
    report = host.probe()
    assert (report.fields["soc"], report.fields["hardware"]["aic_core_num"]) == ("Ascend910B3", 20)
    assert causes(report, "warning") == ["soc-name-conflict"]


def test_a_failing_npu_smi_is_only_a_warning_when_the_runtime_answers(host):
    host.npu_smi({"*": prints(samples.INIT_FAILED, 187)})
    report = host.probe()
    assert (report.status, causes(report, "warning")) == ("ok", ["npu-driver-not-started"])


def test_a_library_that_loads_does_not_prove_an_npu(host):
    host.environ["STAND_IN"] = "no device"
    report = host.probe()
    assert (report.fields["soc"], report.findings[0].cause) == (None, "no-npu")


def test_a_crash_in_the_library_is_a_finding(host):
    host.environ["STAND_IN"] = "crashes"
    assert the_finding(host.probe(), "command-failed").facts["signal"] == "SIGABRT"


def test_a_hang_in_the_library_is_a_finding(host):
    host.environ["STAND_IN"] = "hangs"
    assert "command-timeout" in causes(host.probe(PATIENT._replace(commands=0.5)))


def test_a_library_whose_driver_is_missing(host, tmp_path):
    hal = compiled(tmp_path / "gone/libascend_hal.so", "int hal;", "-shared", "-fPIC")
    source = "extern int hal; int *use = &hal;"
    compiled(tmp_path / "sdk/lib64/libascendcl.so", source, "-shared", "-fPIC", f"-L{hal.parent}", "-lascend_hal")
    host.environ["ASCEND_HOME_PATH"] = str(tmp_path / "sdk")
    assert the_finding(host.probe(), "missing-library").facts["library"] == "libascend_hal.so"


def test_its_name_beats_one_from_npu_smi_that_no_table_has(host):
    host.npu_smi({"info": prints(samples.a2_info("910X"))})
    assert host.probe().detail.chip.soc == "Ascend910_9382"
