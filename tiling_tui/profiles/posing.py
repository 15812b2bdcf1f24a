"""A profiled kernel as a problem that the solver can estimate, where its type and shapes say what it does."""

import re
from itertools import product
from math import prod
from typing import Any

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.profiles.kernels import Kernel, ProfiledTensor

PosedProblem = dict[str, Any]

ELEMENTWISE_OPS = {
    "abs": "Abs", "add": "Add", "adds": "Adds", "cast": "Cast", "div": "Div", "exp": "Exp", "gelu": "Gelu",
    "leakyrelu": "LeakyRelu", "log": "Ln", "maximum": "Max", "minimum": "Min", "mul": "Mul", "muls": "Muls",
    "neg": "Muls", "realdiv": "Div", "reciprocal": "Reciprocal", "relu": "Relu", "rsqrt": "Rsqrt", "sigmoid": "Sigmoid",
    "sqrt": "Sqrt", "square": "Mul", "sub": "Sub", "tanh": "Tanh", "tensormove": "Adds",
}  # fmt: skip
"""By operator type, in lower case and without its version or `Custom`."""
ROW_TYPES = {"softmax": "softmax", "rmsnorm": "rms_norm", "layernorm": "layer_norm"}
REDUCTIONS = {"reducesum": "sum", "reducemax": "max", "reducemin": "min"}
MATMULS = ("matmul", "batchmatmul", "quantbatchmatmul", "quantmatmul")
FRACTAL_SIDE = 32
"""A side in NZ format is padded to at most this."""


def problem_of(kernel: Kernel) -> PosedProblem | None:
    return posed(kernel.op_type, kernel.inputs, kernel.outputs)


def posed(op_type: str, inputs: tuple[ProfiledTensor, ...], outputs: tuple[ProfiledTensor, ...]) -> PosedProblem | None:
    kind = re.sub(r"(?:v\d+|custom|(?<=sum|max|min)d)+$", "", op_type.lower().replace("_", ""))
    if not (inputs and outputs and inputs[0].dtype and outputs[0].dtype):
        return None
    if kind in MATMULS:
        return _matmul(inputs, outputs)
    if kind in ELEMENTWISE_OPS:
        return _elementwise(inputs, outputs[0], ELEMENTWISE_OPS[kind])
    x, y = inputs[0], outputs[0]
    rows = {"rows": prod(x.shape[:-1]), "cols": x.shape[-1], "dtype": x.dtype}
    # The axis is not recorded. A norm's weight shows it, and so does what a reduction leaves; a softmax's is assumed.
    if kind in ROW_TYPES and all(prod(weight.shape) == x.shape[-1] for weight in inputs[1:2]):
        return {"type": ROW_TYPES[kind], **rows}
    if kind in REDUCTIONS and y.shape in (x.shape[:-1], (*x.shape[:-1], 1)):
        return {"type": "reduce", "op": REDUCTIONS[kind], **rows}
    return None


def _elementwise(inputs: tuple[ProfiledTensor, ...], output: ProfiledTensor, op: str) -> PosedProblem | None:
    """An input that is broadcast costs next to nothing. With no input of the full size, the kernel is another kind."""
    length = prod(output.shape)
    streamed = [tensor.dtype for tensor in inputs if prod(tensor.shape) == length]
    if not streamed or None in streamed or any(prod(tensor.shape) > length for tensor in inputs):
        return None
    dtypes = {"input_dtypes": streamed, "output_dtypes": [output.dtype]}
    return {"type": "vector", "total_length": length, **dtypes, "ops": [op], "handles_tails": True}


def tensor_bytes(tensors: tuple[ProfiledTensor, ...]) -> float:
    return sum(prod(tensor.shape) * BYTES[tensor.dtype] for tensor in tensors if tensor.dtype)


def _matmul(inputs: tuple[ProfiledTensor, ...], outputs: tuple[ProfiledTensor, ...]) -> PosedProblem | None:
    if len(inputs) < 2:
        return None
    a, b, c = *inputs[:2], outputs[0]
    shapes = [_matrices(tensor) for tensor in (a, b, c)]
    if not (shapes[0] and shapes[1] and shapes[2] and b.dtype):
        return None
    (_, *a_sides), (b_count, *b_sides), (batch, m, n) = shapes[0], shapes[1], shapes[2]
    slack = FRACTAL_SIDE if any("NZ" in tensor.format for tensor in (a, b, c)) else 1
    # Transposition is not recorded. Where two sides are equal, a layer's usual form is taken: B transposed.
    for trans_a, trans_b in product((False, True), (True, False)):
        (a_m, a_k), (b_k, b_n) = a_sides[:: -1 if trans_a else 1], b_sides[:: -1 if trans_b else 1]
        if max(abs(a_m - m), abs(b_n - n), abs(a_k - b_k)) < slack:
            if b_count == 1 and not trans_a:
                batch, m = 1, batch * m
            document = {"type": "matmul", "M": m, "N": n, "K": min(a_k, b_k), "extended": True}
            document |= {"a_dtype": a.dtype, "b_dtype": b.dtype, "c_dtype": c.dtype}
            document |= {"trans_a": trans_a, "trans_b": trans_b}
            if a.dtype == "int8" and c.dtype != "int32":
                document |= {"dequant": "tensor", "c_dtype": "int8" if c.dtype == "int8" else "float16"}
            return document | ({"batch": batch} if batch > 1 else {})
    return None


def _matrices(tensor: ProfiledTensor) -> tuple[int, int, int] | None:
    """How many, with their rows and columns. NZ stores columns of fractals: [columns, rows, height, width]."""
    shape = tensor.shape
    if "NZ" in tensor.format:
        return (prod(shape[:-4]), shape[-3] * shape[-2], shape[-4] * shape[-1]) if len(shape) >= 4 else None
    return (prod(shape[:-2]), shape[-2], shape[-1]) if len(shape) >= 2 else None
