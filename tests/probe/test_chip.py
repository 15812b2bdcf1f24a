"""Finding the chip and its figures on a live host."""

import pytest

from tests.probe import samples
from tests.probe.stand_ins import ARCH, causes, prints, the_finding
from tiling_tui.chips.table import find_chip
from tiling_tui.jobs.probe import probed_chip


def lists(host, output):
    host.npu_smi({"info": prints(output)})
    return host


def test_a2_needs_one_query_and_takes_its_memory_from_the_card(host):
    report = lists(host, samples.a2_info("910B4-1")).probe()
    assert (report.status, report.fields["soc"], report.fields["soc_source"]) == ("ok", "Ascend910B4-1", "npu-smi")
    assert report.detail.chip.hardware == find_chip("910B4-1").hardware._replace(HBM_SIZE=64 * 2**30)
    sources = report.fields["hardware_sources"]
    assert (sources["HBM_SIZE"], sources["UB_SIZE"], sources["UB_ALIGN"]) == ("npu-smi", "table", "default")
    assert host.calls == ["info"]


def test_a3_needs_the_board_query_with_the_chip(host):
    host.npu_smi(
        {
            "info": prints(samples.A3_INFO),
            "info -t board -i 1 -c 1": prints(samples.A3_CHIP_BOARD),
            "info -t board -i 1": prints(samples.A3_CARD_BOARD),
        }
    )
    assert host.probe(device=3).fields["soc"] == "Ascend910_9392"


def test_950_is_never_asked_with_the_chip(host):
    host.npu_smi({"info": prints(samples.A950_INFO), "info -t board -i 2": prints(samples.A950_BOARD)})
    assert host.probe().fields["soc"] == "Ascend950PR_957b"
    assert host.calls == ["info", "info -t board -i 2"]


def test_no_model_is_guessed_and_soc_version_is_not_trusted(host):
    host.environ["SOC_VERSION"] = "ascend910_9391"
    report = lists(host, samples.A3_INFO).probe()
    assert (report.fields["soc"], report.fields["hardware"], report.fields["family"]) == (None, None, "Ascend910_93")
    assert "chip-not-identified" in causes(report)


def test_a_wrong_soc_version_is_pointed_out(host):
    host.environ["SOC_VERSION"] = "ascend910b1"
    report = lists(host, samples.a2_info("910B3")).probe()
    assert the_finding(report, "soc-name-conflict").fixes[0].commands == ("export SOC_VERSION=Ascend910B3",)


def test_pci_ids_give_the_family(host):
    host.write("/sys/bus/pci/devices/0000:c1:00.0/vendor", "0x19e5\n")
    host.write("/sys/bus/pci/devices/0000:c1:00.0/device", "0xd802\n")
    report = host.probe()
    assert (report.fields["soc"], report.fields["family"]) == (None, "Ascend910B")
    assert causes(report, "error") == ["npu-driver-not-started"]


def test_a_vnpu_has_its_own_cores(host):
    report = lists(host, samples.a2_info("910B3vir05_1c_16g")).probe()
    assert report.detail.chip.hardware[:2] == (5, 10)
    assert report.fields["hardware_sources"]["aiv_core_num"] == "vnpu"
    assert "virtual-npu" in causes(report)


@pytest.mark.parametrize("folder", [f"{ARCH}-linux/data", "compiler/data"])
def test_the_installed_chip_file_wins_over_the_table(host, folder):
    file = host.write(f"/sdk/{folder}/platform_config/Ascend910B3.ini", samples.chip_file(l1_size=262144))
    host.environ["ASCEND_HOME_PATH"] = str(host.root / "sdk")
    fields = lists(host, samples.a2_info("910B3")).probe().fields
    assert (fields["hardware"]["L1_SIZE"], fields["hardware"]["UB_SIZE"]) == (262144 - 256, 196608 - 256)
    assert (fields["hardware_sources"]["L1_SIZE"], fields["hardware_sources"]["BT_SIZE"]) == ("chip-file", "table")
    assert fields["chip_file"] == str(file)


def test_a_damaged_chip_file_gives_way_to_the_table(host):
    host.install_chip_file("Ascend910B3", samples.chip_file(l1_size="big"))
    report = lists(host, samples.a2_info("910B3")).probe()
    assert report.fields["hardware"]["L1_SIZE"] == 524032
    assert the_finding(report, "chip-file-unusable").facts["key"] == "l1_size"


def test_a_chip_newer_than_the_table_is_known_only_from_its_file(host):
    lists(host, samples.a2_info("910B9"))
    assert (host.probe().fields["soc"], host.probe().fields["hardware"]) == ("Ascend910B9", None)
    host.install_chip_file("Ascend910B9", samples.chip_file("Ascend910B9"))
    chip = host.probe().detail.chip
    assert (chip.soc, chip.traits.original_fields_suffice, chip.clock_mhz, chip.hardware.aiv_core_num) == (
        "Ascend910B9",
        True,
        1800,
        40,
    )


@pytest.mark.parametrize(
    ("setting", "visible", "device", "is_cut_short"),
    [
        ("", [], 0, True),
        ("1,2", [1, 2], 1, False),
        ("2,1", [], 0, True),
        ("0,0", [], 0, True),
        ("1;2", [1], 1, True),
        ("1,5,0", [1], 1, True),
        ("1, 2", [1], 1, True),
        ("5", [], 0, True),
    ],
)
def test_visible_devices(host, setting, visible, device, is_cut_short):
    host.environ["ASCEND_RT_VISIBLE_DEVICES"] = setting
    report = lists(host, samples.a2_info("910B1", "910B2", "910B3")).probe()
    assert [each["id"] for each in report.fields["devices"] if each["visible"]] == visible
    assert (report.fields["device"], report.fields["soc"]) == (device, f"Ascend910B{device + 1}")
    assert ("visible-devices-cut-short" in causes(report)) == is_cut_short


def test_choosing_a_device(host):
    lists(host, samples.a2_info("910B1", "910B4"))
    assert host.probe(device=1).fields["soc"] == "Ascend910B4"
    refused = host.probe(device=2)
    assert (refused.exit_status, causes(refused)) == (2, ["no-such-device"])


def test_a_critical_card_is_an_error_only_when_it_is_the_chosen_one(host):
    lists(host, samples.info_table([samples.chip_rows(4, "910B3"), samples.chip_rows(5, "910B3", "Critical")]))
    assert (host.probe().status, host.probe(device=1).status) == ("ok", "fault")
    commands = [fix.commands[0] for fix in the_finding(host.probe(), "npu-unhealthy").fixes]
    assert commands == ["npu-smi info -t health -i 5", "export ASCEND_RT_VISIBLE_DEVICES=0"]


def test_a_named_chip_stands_in_on_a_machine_with_no_npu(host):
    report = host.probe(chip=find_chip("310P3"))
    assert (report.fields["soc"], report.fields["soc_source"]) == ("Ascend310P3", "option")


def test_probed_chip(host):
    assert probed_chip(host.machine) is None
    assert probed_chip(lists(host, samples.a2_info("910B2")).machine).soc == "Ascend910B2"


@pytest.mark.parametrize("soc", ["310P3", "910B1"])
def test_a_named_chip_takes_nothing_from_a_device_of_another(host, soc):
    report = lists(host, samples.a2_info("910B3vir05_1c_16g")).probe(chip=find_chip(soc))
    assert report.detail.chip.hardware == find_chip(soc).hardware
    assert "virtual-npu" not in causes(report)


def test_a_vnpu_of_an_unknown_model_keeps_its_share_once_the_model_is_named(host):
    lists(host, samples.a2_info("310Pvir02"))
    assert the_finding(host.probe(), "virtual-npu").facts == {"cube_cores": 2}
    assert host.probe(chip=find_chip("310P3")).detail.chip.hardware[:2] == (2, 2)


def test_no_healthy_device_is_offered_where_there_is_none(host):
    report = lists(host, samples.info_table([samples.chip_rows(0, "910B3", "Alarm")])).probe()
    assert [fix.commands for fix in the_finding(report, "npu-unhealthy").fixes] == [("npu-smi info -t health -i 0",)]
