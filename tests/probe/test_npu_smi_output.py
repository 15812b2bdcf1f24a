import pytest

from tests.probe import samples
from tiling_tui.probe.npu_smi_output import identify, read_devices, read_driver_version


@pytest.mark.parametrize(
    ("names", "soc", "family", "virtual_cores"),
    [
        (["910B4-1"], "Ascend910B4-1", "Ascend910B", None),
        (["Ascend 910B2C"], "Ascend910B2C", "Ascend910B", None),
        (["910B"], "Ascend910B", "Ascend910", None),
        (["910PremiumA"], "Ascend910PremiumA", "Ascend910", None),
        (["Ascend910"], None, "Ascend910_93", None),
        (["Ascend910", "NA"], None, "Ascend910_93", None),
        (["Ascend910", "9362"], "Ascend910_9362", "Ascend910_93", None),
        (["Ascend950DT"], None, "Ascend950", None),
        (["Ascend950DT", "95a1"], "Ascend950DT_95A1", "Ascend950", None),
        (["Alan A2G4"], "Ascend910B4", "Ascend910B", None),
        (["I23"], "Ascend310P3", "Ascend310P", None),
        (["310Pvir02"], None, "Ascend310P", 2),
        (["910B3vir10_3c_32g"], "Ascend910B3", "Ascend910B", 10),
        (["910B9"], "Ascend910B9", None, None),
        (["../../etc"], None, None, None),
    ],
)
def test_names(names, soc, family, virtual_cores):
    assert identify(*names) == (soc, family, virtual_cores)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (samples.a2_info("910B3"), [(0, 0, 0, 65536, "OK")]),
        (samples.A3_INFO, [(n, n // 2, n % 2, 65536, "OK") for n in range(4)]),
        (samples.A950_INFO, [(0, 2, 0, 114688, "OK")]),
        (samples.DUO_INFO, [(0, 8, 0, 44280, "OK"), (1, 8, 1, 43693, "Warning")]),
        (samples.info_table([samples.chip_rows(1, "910A", memory="9 / 15000  0 / 32768")]), [(0, 1, 0, 32768, "OK")]),
        (
            samples.info_table([samples.chip_rows(1, "910B3", "UNKNOWN", "NA / NA", bus="NA")]),
            [(0, 1, 0, None, "UNKNOWN")],
        ),
        (samples.A2_MAP, [(0, 3, 0, None, None)]),
        (samples.A3_MAP, [(0, 2, 0, None, None), (1, 2, 1, None, None)]),
        (samples.A950_MAP, [(0, 1, 0, None, None)]),
        (samples.CARD_LIST, [(0, 3, 0, None, None), (1, 3, 1, None, None)]),
        (samples.IN_USE, []),
        (samples.A3_CHIP_BOARD, []),
    ],
)
def test_layouts(output, expected):
    assert [(d.id, d.card, d.chip, d.memory_mb, d.health) for d in read_devices(output)] == expected


def test_a_paste_with_a_prompt_colours_and_quoting_reads_the_same():
    table = samples.a2_info("910B3", "910B3")
    pasted = "(base) me@npu:~$ npu-smi info\r\n" + "".join(
        f"> \x1b[32m{line}\x1b[0m\r\n" for line in table.splitlines()
    )
    assert read_devices(pasted) == read_devices(table)


def test_a_table_pasted_twice_counts_once():
    table = samples.a2_info("910B3").replace(samples.PROCESSES, "")
    assert len(read_devices(table * 2)) == 1


def test_a_table_cut_after_a_first_row_keeps_the_device():
    table = samples.a2_info("910B3", "910B4")
    devices = read_devices(table[: table.rindex("| 0   ", 0, table.index("Process id") - 30)])
    assert [(device.soc, device.memory_mb) for device in devices] == [("Ascend910B3", 65536), ("Ascend910B4", None)]


def test_driver_version():
    assert read_driver_version(samples.A3_INFO) == "24.1.0"
    assert read_driver_version(samples.board(Software_Version="25.0.rc1", Firmware_Version="7.1")) == "25.0.rc1"
