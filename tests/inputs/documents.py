"""Small problems, and ways to read them."""

from tiling_tui.core.catalogue import word
from tiling_tui.core.source import source_from
from tiling_tui.inputs.problem import read_problem

MATMUL = {"type": "matmul", "M": 1024, "N": 640, "K": 256}
VECTOR = {"type": "vector", "total_length": 16384}


def read_text(content):
    return read_problem(source_from("input.json", content))


def causes(reading):
    """Without the notes."""
    return [found.cause for found in reading.findings if found.severity != "note"]


def main_message(reading):
    return word(reading.findings[0].message)
