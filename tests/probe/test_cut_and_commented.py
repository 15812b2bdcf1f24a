"""A paste that is cut short, or a file with comments, gives the right value or none."""

import pytest

from tests.probe import samples
from tiling_tui.core.source import Source
from tiling_tui.probe.chip_file import read_chip_file
from tiling_tui.probe.npu_smi_output import read_devices


def test_a_table_cut_at_any_column_gives_no_wrong_figure():
    table = samples.a2_info("910B2")
    (whole,) = read_devices(table)
    assert whole.memory_mb
    for width in range(max(map(len, table.splitlines()))):
        for device in read_devices("\n".join(row[:width] for row in table.splitlines())):
            assert device.memory_mb in (None, whole.memory_mb) and (device.soc, device.health) == (whole.soc, "OK")


@pytest.mark.parametrize("comment", ["  # checked", " ; checked", "#checked", " // checked"])
def test_comments_in_a_chip_file_are_no_part_of_it(comment):
    lines = ["[version]", "SoC_version=Ascend910B3", "[AICoreSpec]", "#ub_size=1", "ub_size=131072"]
    chip = read_chip_file(Source("chip.ini", "".join(f"{line}{comment}\n" for line in lines))).chip
    assert (chip.soc, chip.hardware.UB_SIZE) == ("Ascend910B3", 131072 - 256)
