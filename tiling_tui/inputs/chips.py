"""Chip names, as users and their tools write them."""

import re
from collections.abc import Iterable

from tiling_tui.chips.table import Chip, all_chips, find_chip
from tiling_tui.core.findings import Evidence, Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.inputs.spelling import close_names, plain_name

MAX_SUGGESTIONS = 8


def named_chip(name: str) -> Chip | None:
    """As `find_chip`, and also with other separators or full-width letters: `昇腾 910b4_1`."""
    bare = _bare(name)
    return find_chip(name) or next((chip for chip in all_chips() if _bare(chip.soc) == bare), None)


def similar_chips(name: str) -> list[str]:
    """The chips of a family or product line such as `310P` or `A2`, or else those whose name is nearly this."""
    bare = _bare(name)
    if chip := named_chip(re.sub(r"^\D+", "", bare)):
        return [chip.soc]  # Only the word Ascend is misspelt.
    in_family = [chip.soc for chip in all_chips() if _bare(chip.soc).startswith(bare) or _is_line(bare, chip)]
    by_bare_name = {_bare(chip.soc): chip.soc for chip in all_chips()}
    misspelt = close_names(bare, by_bare_name)
    longer = [soc for other, soc in by_bare_name.items() if bare.startswith(other)][::-1]
    return ((in_family if len(bare) > 1 else []) or [by_bare_name[other] for other in misspelt] or longer)[
        :MAX_SUGGESTIONS
    ]


def unknown_chip(name: str, evidence: Iterable[Evidence] = ()) -> Finding:
    similar = similar_chips(name)
    facts = {"field": "soc", "value": name[:60], "suggestions": similar}
    return finding("soc-unknown", facts, variant="similar" if similar else None, evidence=evidence)


def _bare(name: str) -> str:
    return plain_name(name).removeprefix("ascend").removeprefix("昇腾").removeprefix("atlas")


def _is_line(bare: str, chip: Chip) -> bool:
    return _bare(chip.product_line) == bare
