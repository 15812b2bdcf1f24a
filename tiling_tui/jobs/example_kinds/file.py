"""An example that is the path of a file to open."""

from collections.abc import Sequence

from tiling_tui.base.findings import Finding
from tiling_tui.reading.files import UnusableFile, read_file


def run(content: str) -> Sequence[Finding]:
    try:
        read_file(content)
    except UnusableFile as unusable:
        return [unusable.finding]
    return []
