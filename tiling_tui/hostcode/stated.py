"""What the user states beside the code itself: a chip or a schedule in its text, and values with `--set`."""

import re
import unicodedata
from contextlib import suppress
from functools import partial
from typing import Any

from tiling_tui.base.chips import Chip, all_chips, find_chip
from tiling_tui.base.source import Source
from tiling_tui.gettiling.enums import enum_member

_CHIP_NAME = re.compile(r"\bascend[0-9][\w-]{2,20}", re.IGNORECASE)
# As `solve --emit` words it in either language, where the comment may wrap.
_STATED_SCHEDULE = re.compile(r"(?:\bschedule|调度方式) ?[:=：]?[\s/#]{0,16}(round_robin)\b")


def chip_named_in(source: Source) -> Chip | None:
    """The one chip that the code or its comments name. `ascend910b` in an OpDef means the family, not that old chip."""
    families = {chip.family.lower() for chip in all_chips()}
    names = list(dict.fromkeys(name.lower() for name in _CHIP_NAME.findall(source.text)))[:32]
    chips = {chip.soc: chip for name in names if name not in families and (chip := find_chip(name))}
    return next(iter(chips.values())) if len(chips) == 1 else None


def schedule_stated_in(source: Source) -> str:
    stated = _STATED_SCHEDULE.search(source.text)
    return stated[1] if stated else "static"


def setting_value(given: Any) -> Any:
    """A value as typed after `--set NAME=`: a number, true or false, or an enum's member."""
    if not isinstance(given, str):
        return given
    spelling = unicodedata.normalize("NFKC", given).strip().strip("\"'")[:64]
    if spelling.lower() in ("true", "false"):
        return spelling.lower() == "true"
    for parse in (int, partial(int, base=0), float):
        with suppress(ValueError):
            return parse(spelling.replace(",", ""))
    name = spelling.replace("::", ".").rpartition(".")[2]
    return (enum_member("DataType", name) if name != spelling or name.startswith("DT_") else None) or name
