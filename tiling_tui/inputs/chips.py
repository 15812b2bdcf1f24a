"""What was probably meant by a name that is no chip's."""

import re
from collections.abc import Iterable

from tiling_tui.chips.table import Chip, all_chips, bare_name, named_chip
from tiling_tui.core.findings import Evidence, Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.core.spelling import close_names

MAX_SUGGESTIONS = 8


def similar_chips(name: str) -> list[str]:
    """The chips of a family or product line such as `310P` or `A2`, or else those whose name is nearly this."""
    bare = bare_name(name)
    if chip := named_chip(re.sub(r"^\D+", "", bare)):
        return [chip.soc]  # Only the word Ascend is misspelt.
    in_family = [chip.soc for chip in all_chips() if bare_name(chip.soc).startswith(bare) or _is_line(bare, chip)]
    by_bare_name = {bare_name(chip.soc): chip.soc for chip in all_chips()}
    misspelt = close_names(bare, by_bare_name)
    longer = [soc for other, soc in by_bare_name.items() if bare.startswith(other)][::-1]
    return ((in_family if len(bare) > 1 else []) or [by_bare_name[other] for other in misspelt] or longer)[
        :MAX_SUGGESTIONS
    ]


def unknown_chip(name: str, evidence: Iterable[Evidence] = ()) -> Finding:
    similar = similar_chips(name)
    facts = {"field": "soc", "value": name[:60], "suggestions": similar}
    return finding("soc-unknown", facts, variant="similar" if similar else None, evidence=evidence)


def _is_line(bare: str, chip: Chip) -> bool:
    return bare_name(chip.product_line) == bare
