"""An old name, until its importers have moved to `listing`."""

from tiling_tui.operators.listing import LANGUAGES as LANGUAGES
from tiling_tui.operators.listing import host_code as host_code
