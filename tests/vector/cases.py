"""Seeded problems on chips small enough to enumerate, and slow enough that the tiling matters."""

from types import SimpleNamespace

from tiling_tui.core.control import Control
from tiling_tui.inputs.problem import read_problem
from tiling_tui.operators.interface import operator_for

CONDITIONS = {
    "vector": [
        "block_length % tile_length == 0",
        "tile_num % 2 == 0",
        "last_block_length * 2 >= block_length",
        "tile_length % 24 == 0 or block_dim == 3",
        "total_length % block_length == 0",
        "not (tile_length * buf_num > 40 - block_dim * 4)",
        "(block_length - 50) // (tile_num - 2) == 7",
        "block_length % 7 == 3",
    ],
    "rows": [
        "tile_rows % 3 == 0",
        "cols % tile_cols == 0",
        "tile_rows * tile_cols <= 48",
        "rows % block_dim == 0 and tile_rows != 2",
        "tile_cols >= cols or buf_num == 2",
    ],
}
PINS = {
    "vector": {
        "block_dim": 5,
        "tile_num": 6,
        "buf_num": 2,
        "tile_length": 32,
        "block_length": 64,
        "last_block_length": 40,
    },
    "rows": {"block_dim": 5, "buf_num": 2, "tile_rows": 6, "tile_cols": 32},
}
ROW_CHOICES = {"reduce": {"op": ["sum", "max", "min"]}, "pdist": {"p": [0, 1, 2, 3.5, "inf"]}}
OWN_BYTES = {
    "vector": [96, "tile_length * 2", "300 - tile_length * 8", "tile_num * 16", "tile_length % 16 * 30"],
    "rows": [96, "tile_rows * 32", "700 - tile_cols * 16", "cols * 4"],
}


def problem_of(document):
    reading = read_problem(document, with_fixes=False)
    assert reading.problem, reading.findings
    return reading.problem


def searched(problem, **options):
    return operator_for(problem).search(Control(), **options)


def small_chip(rng, ub_size):
    return {
        "UB_SIZE": ub_size,
        "aiv_core_num": rng.randint(1, 5),
        "L2_SIZE": rng.choice([256, 1 << 20]),
        "L2_BW": rng.choice([1, 1, 4]),
        "HBM_BW": 1,
        "GM_TRANSFER_GRANULARITY": rng.choice([32, 64, 128]),
        "MIN_TRANSFER_FOR_PEAK_BW": rng.choice([256, 2048, 16384]),
    }


def small_vector(rng):
    return small_chip(rng, rng.randint(200, 900)) | {
        "type": "vector",
        "total_length": rng.choice([rng.randint(1, 250), 8 * rng.randint(1, 30), 96, 192]),
        "dtype": rng.choice(["float16", "float32", "float32", "int64"]),
        "num_inputs": rng.randint(1, 3),
        "num_outputs": rng.randint(1, 2),
        "temp_buf_dtypes": rng.choices(["int8", "float32"], k=rng.randint(0, 1)),
    }


def small_rows(rng, kind):
    choice = {field: rng.choice(values) for field, values in ROW_CHOICES.get(kind, {}).items()}
    shape = {"rows": rng.randint(2, 24), "cols": rng.choice([rng.randint(1, 100), 32, 96])}
    dtype = rng.choice(["float16", "float32"])
    return small_chip(rng, rng.randint(400, 1800)) | {"type": kind, "dtype": dtype} | shape | choice


def small_document(rng, kind):
    return small_vector(rng) if kind == "vector" else small_rows(rng, kind)


def with_demands(rng, document):
    """Adds some of what a user may ask for."""
    family, demands = "vector" if document["type"] == "vector" else "rows", {}
    if rng.random() < 0.4:
        demands["require"] = [rng.choice(CONDITIONS[family])]
    if rng.random() < 0.3:
        field, most = rng.choice(sorted(PINS[family].items()))
        demands["fixed"] = {field: rng.choice([most, rng.randint(1, most)])}
    if rng.random() < 0.3:
        demands["ub_buffers"] = [{"name": "own", "bytes": rng.choice(OWN_BYTES[family]), "count": rng.randint(1, 2)}]
    if rng.random() < 0.2:
        demands["handles_tails"] = False
    return document | demands


def as_python(code):
    """The names that emitted pyasc code defines, as plain functions."""
    names = {"asc": SimpleNamespace(jit=lambda function: function, number=lambda value, dtype: dtype(value), int64=int)}
    exec(code.replace("import asc\n", ""), names)
    return names
