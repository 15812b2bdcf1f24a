"""How long problems for the vector cores take to solve and prove.

Method: CPU time of one whole `solve` call in this process, after one call to load the modules. The problems are seeded:
lengths are spread evenly over the orders of magnitude up to each limit, on four chips. One set adds a `require`.
"""

import random
import statistics
import time
from collections.abc import Callable
from typing import Any

from tiling_tui.jobs.solve import solve

Document = dict[str, Any]

SEED = 1
PROBLEMS = 100
CHIPS = ("Ascend910B1", "Ascend910B3", "Ascend310P3", "Ascend310B1")
CONDITIONS = (
    "block_length % tile_length == 0",
    "block_length % 4096 == 0",
    "tile_length % 1000 == 0",
    "block_dim <= 8",
)


def length(rng: random.Random, bits: int) -> int:
    return rng.randint(2, 2 ** rng.randint(4, bits) - 1)


def vector(rng: random.Random) -> Document:
    dtype = rng.choice(["float16", "float32", "int8"])
    return {"type": "vector", "total_length": length(rng, 48), "dtype": dtype, "num_inputs": rng.randint(1, 4)}


def vector_with_condition(rng: random.Random) -> Document:
    return vector(rng) | {"require": [rng.choice(CONDITIONS)]}


def reduce(rng: random.Random) -> Document:
    return {"type": "reduce", "rows": length(rng, 31), "cols": length(rng, 31), "dtype": rng.choice(["half", "float"])}


def pdist(rng: random.Random) -> Document:
    return reduce(rng) | {"type": "pdist", "p": rng.choice([0, 1, 2, 3, "inf"])}


def normalising(rng: random.Random) -> Document:
    return reduce(rng) | {"type": rng.choice(["softmax", "rms_norm", "layer_norm"])}


def print_rows(name: str, make: Callable[[random.Random], Document]) -> None:
    rng = random.Random(SEED)
    documents = [make(rng) | {"soc": rng.choice(CHIPS)} for _ in range(PROBLEMS)]
    solve(documents[0])
    times_ms, proved = [], 0
    for document in documents:
        started = time.process_time()
        proved += solve(document).fields.get("optimal", False)
        times_ms.append((time.process_time() - started) * 1000)
    print(f"| {name}: proved optimal | {proved} of {PROBLEMS} | all |")
    print(f"| {name}: median, worst | {statistics.median(times_ms):.0f} ms, {max(times_ms):.0f} ms | |")


def main() -> None:
    print_rows("Vector", vector)
    print_rows("Vector with a condition", vector_with_condition)
    print_rows("Reduce", reduce)
    print_rows("Pdist", pdist)
    print_rows("Softmax and the norms", normalising)


if __name__ == "__main__":
    main()
