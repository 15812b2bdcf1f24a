"""Seeded problems with the pins, conditions and slips that people make. Most of them have no tiling."""

import random
from collections.abc import Iterator
from typing import Any

Document = dict[str, Any]

CHIPS = ("Ascend910B1", "Ascend910B3", "Ascend310P3", "Ascend310B1")
MATMUL_PINS = {
    "base_m": (64, 100, 128, 256, 512), "base_n": (72, 128, 256, 512), "base_k": (24, 64, 256, 1024),
    "single_core_m": (32, 128, 500), "single_core_n": (32, 256), "step_ka": (3, 4), "step_kb": (2, 4),
    "depth_a1": (6, 8, 64), "db_l0a": (2,), "db_l0c": (2, 3), "used_core_num": (8, 40), "step_n": (2,),
}  # fmt: skip
MATMUL_CONDITIONS = (
    "M % base_m == 0", "N % base_n == 0", "base_m * base_n >= 65536", "base_m == base_n", "base_n >= 64",
    "single_core_m % base_m == 0", "base_k >= 512", "used_core_num <= 4",
)  # fmt: skip
VECTOR_PINS = {"tile_length": (100, 4096, 32768, 65536), "buf_num": (2, 3), "block_dim": (7, 8, 64), "tile_num": (1, 8)}
VECTOR_CONDITIONS = ("tile_length >= 50000", "tile_length % 1024 == 0", "total_length % block_dim == 0")
ROW_PINS = {"tile_rows": (3, 64, 5000), "tile_cols": (100, 1024, 65536), "buf_num": (2, 4), "block_dim": (8, 64)}
ROW_CONDITIONS = ("tile_cols >= cols", "tile_rows * tile_cols >= 100000", "rows % tile_rows == 0")


def broken_problems(seed: int) -> Iterator[Document]:
    rng = random.Random(seed)
    while True:
        document = rng.choice((_matmul, _matmul, _vector, _rows))(rng) | {"soc": rng.choice(CHIPS)}
        if rng.random() < 0.15:
            document["handles_tails"] = False
        if rng.random() < 0.1:
            document |= {"L0C_SIZE": 128} if document["type"] == "matmul" else {"UB_SIZE": 192}
        yield document


def _matmul(rng: random.Random) -> Document:
    shape = {axis: rng.choice((96, 256, 640, 1000, 1024, 4096)) for axis in "MNK"}
    document = {"type": "matmul", **shape, "has_bias": rng.random() < 0.3}
    if rng.random() < 0.2:
        document |= {"kernel": "mix", "ub_buffers": [{"name": "c", "bytes": "base_m * base_n * 4", "count": 2}]}
    return document | _wishes(rng, MATMUL_PINS, MATMUL_CONDITIONS)


def _vector(rng: random.Random) -> Document:
    length = rng.choice((rng.randint(1, 10**6), 2 ** rng.randint(10, 28), 16 * rng.randint(1, 10**5)))
    document = {"type": "vector", "total_length": length, "dtype": rng.choice(("float16", "float32"))}
    if rng.random() < 0.2:
        document["ub_buffers"] = [{"name": "table", "bytes": rng.choice((65536, 300000)), "count": 1}]
    return document | _wishes(rng, VECTOR_PINS, VECTOR_CONDITIONS)


def _rows(rng: random.Random) -> Document:
    shape = {"rows": rng.choice((10, 100, 512)), "cols": rng.choice((100, 1024, 100000))}
    return {"type": rng.choice(("reduce", "pdist")), **shape, **_wishes(rng, ROW_PINS, ROW_CONDITIONS)}


def _wishes(rng: random.Random, pins: dict[str, tuple[int, ...]], conditions: tuple[str, ...]) -> Document:
    fixed = {field: rng.choice(pins[field]) for field in rng.sample(list(pins), rng.randint(1, 3))}
    require = rng.sample(conditions, rng.choice((0, 0, 1, 2)))
    return {"fixed": fixed, "require": require} if require else {"fixed": fixed}
