"""Chips, dtypes, encodings and the control of a job."""

import pytest

from tiling_tui.chips.dtypes import canonical_dtype
from tiling_tui.chips.table import all_chips, default_chip, find_chip
from tiling_tui.core.control import Cancelled, Control, Progress
from tiling_tui.core.source import source_from


def test_every_chip_is_found_by_its_own_name():
    assert all(find_chip(chip.soc.lower().removeprefix("ascend")) == chip for chip in all_chips())
    assert find_chip("910") is None


def test_only_a2_and_a3_hold_back_bytes():
    assert all(chip.reserved_bytes == (256 if chip.traits.original_fields_suffice else 0) for chip in all_chips())
    assert (default_chip().hardware.UB_SIZE, find_chip("910B").traits.original_fields_suffice) == (
        192 * 1024 - 256,
        False,
    )


def test_dtype_spellings():
    spellings = ["float", "np.float32", "ge::DT_FLOAT", "ACL_FLOAT", "FP32"]
    assert set(map(canonical_dtype, spellings)) == {"float32"}
    assert canonical_dtype("float8") is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "gbk"])
def test_a_source_has_plain_newlines_in_any_encoding(encoding):
    source = source_from("a.json", "the first line\r\n  第二行 \rthird".encode(encoding))
    assert source.text == "the first line\n  第二行 \nthird"
    assert [source.evidence(line).text for line in (2, 3, 4)] == ["第二行", "third", ""]


def test_a_stop_keeps_the_best_and_a_cancel_reaches_side_jobs():
    control = Control()
    side = control.side_job(0)
    assert not control.should_stop()
    control.stop()
    assert control.should_stop() and not side.should_stop()
    control.cancel()
    with pytest.raises(Cancelled):
        side.should_stop()


def test_a_limit_chosen_by_the_user_outlasts_the_next_start():
    control = Control()
    control.set_limit(0)
    control.start(5)
    assert control.limit_ms == 0


def test_finished_items_and_new_phases_are_never_dropped():
    heard = []
    control = Control(heard.append)
    sent = [Progress("reading"), Progress("searching", item=1), Progress("searching", item=2), Progress("searching", 1)]
    for progress in sent:
        control.report(progress)
    assert heard == sent
