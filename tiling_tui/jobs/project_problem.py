"""A project's case as a problem for the solver, with the buffers that its kernel really takes."""

from typing import Any

from tiling_tui.cann.kernel.outcome import BufferLayout
from tiling_tui.cann.project.detail import OperatorDetail
from tiling_tui.chips.dtypes import BYTES


def vector_problem(operator: OperatorDetail) -> dict[str, Any] | None:
    """Only where all tensors have one shape, and a queue for the inputs shows the tile's length."""
    if not (case := operator.case) or len({tensor.shape for tensor in case.tensors.values()}) > 1:
        return None
    written = {share.tensor for share in operator.shares}
    inputs = [tensor.dtype for name, tensor in case.tensors.items() if name not in written]
    outputs = [tensor.dtype for name, tensor in case.tensors.items() if name in written]
    if not (inputs and outputs and {*inputs, *outputs} <= BYTES.keys()):
        return None
    queues = [buffer for buffer in operator.layout if buffer.position == "VECIN"][: len(inputs)]
    if not queues or any(buffer.memory != "UB" for buffer in operator.layout):
        return None
    tile = max(min(buffer.size for buffer in queues) // min(BYTES[dtype] for dtype in inputs), 1)
    others = list(operator.layout)
    for position, dtypes in (("VECIN", inputs), ("VECOUT", outputs)):
        for dtype in dtypes:  # The solver counts a queue of one tile for each tensor.
            if queue := next((b for b in others if b.position == position and b.size <= tile * BYTES[dtype]), None):
                others.remove(queue)
    problem = {"type": "vector", "soc": case.soc, "total_length": case.size}
    problem |= {"input_dtypes": inputs, "output_dtypes": outputs}
    return problem | ({"ub_buffers": [_grown_with(tile, buffer) for buffer in others]} if others else {})


def _grown_with(tile: int, buffer: BufferLayout) -> dict[str, Any]:
    """One case cannot tell a fixed size from a growing one, so a size that is no multiple of the tile is both."""
    each, rest = divmod(buffer.size, tile)
    size = f"max({buffer.size}, ceil_div(tile_length * {buffer.size}, {tile}))" if rest else f"tile_length * {each}"
    return {"name": buffer.name, "bytes": size, "count": buffer.copies}
