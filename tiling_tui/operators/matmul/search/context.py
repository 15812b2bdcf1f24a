"""What every level of the search shares."""

from typing import NamedTuple

from tiling_tui.operators.matmul.cost import CostModel
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.operators.matmul.search.conditions import Domain
from tiling_tui.operators.matmul.search.podium import Podium


class Context(NamedTuple):
    layout: Layout
    model: CostModel
    domain: Domain
    podium: Podium

    def holds(self, *fields: str) -> bool:
        """Whether the user may need one of these fields to be larger than it has to be."""
        return not self.domain.held.isdisjoint(fields)
