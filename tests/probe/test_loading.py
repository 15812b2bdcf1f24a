"""Another host, from what was saved or pasted there."""

import json

import pytest

from tests.probe import samples
from tests.probe.made_up_elf import made_up_elf
from tests.probe.stand_ins import causes, prints, the_finding
from tiling_tui.chips.table import all_chips, find_chip
from tiling_tui.core.source import Source
from tiling_tui.jobs.probe import probe
from tiling_tui.render.documents import json_text, report_document


def load(content, **options):
    return probe(Source("pasted", content), **options)


def saved(report):
    return json_text(report_document(report))


def test_a_saved_probe_loads_as_it_was(host):
    host.install_chip_file("Ascend910B3", samples.chip_file(l1_size=262144))
    host.npu_smi({"info": prints(samples.a2_info("910B3vir05_1c_16g", "910B4"))})
    there = host.probe()
    here = load(f"$ tiling-tui probe --json\n{saved(there)}\n$")
    assert here.detail.chip == there.detail.chip
    assert here.fields == {**there.fields, "loaded_from": "pasted"}
    assert load(saved(there), device=1).fields["soc"] == "Ascend910B4"


def test_every_chip_survives_saving(host):
    for chip in all_chips():
        document = saved(probe(Source("pasted", samples.CARD_LIST), chip=chip))
        assert load(document).detail.chip.hardware == chip.hardware


def test_another_die_of_a_saved_a3_has_the_same_model():
    document = saved(load(samples.A3_INFO + samples.A3_CHIP_BOARD))
    assert load(document, device=2).fields["soc"] == "Ascend910_9392"


def test_a_saved_failure_is_told_but_its_commands_are_not_offered(host):
    host.npu_smi({"*": prints(samples.IN_USE, 172)})
    found = the_finding(load(saved(host.probe())), "found-on-saved-host")
    assert [fix.commands for fix in found.fixes] == [("tiling-tui explain npu-in-use",)]


def test_a_program_is_judged_for_the_saved_host(tmp_path):
    program = tmp_path / "tiling_solver"
    program.write_bytes(made_up_elf("aarch64", ("GLIBC_2.34",)))
    program.chmod(0o755)
    document = {"arch": "aarch64", "glibc": "2.28", "soc": None, "devices": [], "hardware": None}
    assert causes(load(json.dumps(document), binary=str(program))) == ["glibc-too-old"]
    assert causes(load(json.dumps(document | {"glibc": "2.34"}), binary=str(program))) == []


@pytest.mark.parametrize(
    ("content", "soc"),
    [
        (samples.a2_info("910B2"), "Ascend910B2"),
        (samples.A2_MAP, "Ascend910B2"),
        (samples.A3_INFO, None),
        (samples.A3_CARD_BOARD + samples.A3_CHIP_BOARD, "Ascend910_9392"),
        (samples.A3_INFO + samples.A3_CHIP_BOARD, "Ascend910_9392"),
        (samples.A950_BOARD, "Ascend950PR_957b"),
        ("$ cat Ascend910B3.ini\n" + samples.chip_file(), "Ascend910B3"),
        ("SoC version: Ascend910B1\nUB_SIZE: 196352", "Ascend910B1"),
    ],
)
def test_pasted_output(content, soc):
    report = load(content)
    assert (report.status, report.fields["soc"], report.fields["arch"]) == ("ok", soc, None)


def test_a_pasted_failure_is_explained():
    assert (load(samples.IN_USE).exit_status, causes(load(samples.IN_USE))) == (1, ["npu-in-use"])


def test_coupled_chips_count_ai_cores_and_reserve_nothing():
    hardware = load(samples.chip_file("Ascend310P3", "Ascend310P", "AICore,VectorCore")).detail.chip.hardware
    assert (hardware.aic_core_num, hardware.aiv_core_num, hardware.UB_SIZE) == (8, 8, 196608)


@pytest.mark.parametrize(
    "content",
    [
        '{"platform": {"aic_core_num": 24, "UB_SIZE": 196352, "L2_SIZE": 201326592}}',
        "=== Platform ===\nAIC core num : 24\nUB size (bytes): 196,352\nL2 Size = 192 MB\n",
        "aic_core_num=24, ub_size=196352 B, l2_size=201326592",
        "| aic_core_num | 24 |\n| UB_SIZE | 196352 |\n| L2_SIZE | 201326592 |",
        "aic_core_num    24\nUB_SIZE\t196352\nL2_SIZE：201326592",
    ],
)
def test_platform_info_gives_figures_but_no_name(content):
    report = load(content)
    assert (report.fields["soc"], causes(report)) == (None, ["chip-not-identified"])
    assert report.detail.chip.hardware == find_chip("910B1").hardware
    pasted = [field for field, source in report.fields["hardware_sources"].items() if source == "pasted"]
    assert pasted == ["aic_core_num", "UB_SIZE", "L2_SIZE"]


@pytest.mark.parametrize(
    ("content", "key"),
    [
        ("", None),
        ("just words", None),
        ("x" * (2**20 + 1), None),
        ("aic_core_num: 0", "aic_core_num"),
        ("[SoCInfo]\nl2_size=1", "ai_core_cnt"),
        ('{"soc": 7, "devices": [], "hardware": null}', "soc"),
        ('{"soc": null, "devices": [{"memory_mb": "lots"}], "hardware": null}', "devices.memory_mb"),
        ('{"soc": "910B3", "devices": [], "hardware": {"UB_SIZE": 1.5}}', "hardware.UB_SIZE"),
    ],
    ids=range(8),
)
def test_unusable_text_names_the_field(content, key):
    report = load(content)
    assert (report.exit_status, report.findings[0].facts.get("key")) == (2, key)
