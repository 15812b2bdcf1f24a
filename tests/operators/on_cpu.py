"""Builds written projects against cann_on_cpu.h, and runs them on NumPy arrays."""

import ctypes
import json
import re
import subprocess
from pathlib import Path

import numpy as np

from tiling_tui.operators.project import project_of

_MOST = 20
_RUNNER = """
namespace project{index} {{
namespace ge {{ using namespace ::ge; }}
{host}
using namespace optiling;
{kernel}
extern "C" const char* run{index}(Launch* given)
{{
    static char failure[200];
    launch = given;
    gert::TilingContext context;
    if (TilingFunc(&context) != ge::GRAPH_SUCCESS) return "refused";
    ge::InferShape(&context);
    try {{
        REQUIRE(context.output.GetShapeSize() == launch->dims[launch->tensorCount - 1][0]);
        // Last core first, so that a write past a core's share is not mended by the next.
        for (launch->core = launch->blockDim - 1; launch->core >= 0; --launch->core)
            {stem}({arguments}, nullptr, launch->tiling);
    }} catch (const std::exception& error) {{
        return strncpy(failure, error.what(), 199);
    }}
    return nullptr;
}}
}}
"""


class Launch(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int64) for name in ("ub_size", "cores", "tensor_count", "block_dim", "ub_bytes", "core")),
        ("data", ctypes.c_void_p * _MOST),
        ("bytes", ctypes.c_int64 * _MOST),
        ("rank", ctypes.c_int64 * _MOST),
        ("dims", ctypes.c_int64 * 2 * _MOST),
        ("floats", ctypes.c_float * 8),
        ("integers", ctypes.c_int64 * 8),
        ("tiling", ctypes.c_uint8 * 256),
    ]


def build(solutions, folder):
    """An Operator for each (problem, tiling, buckets). One translation unit, since the headers cost the most."""
    source, prototypes = [Path(__file__).with_name("cann_on_cpu.h").read_text()], []
    for index, solution in enumerate(solutions):
        files = project_of(*solution, name=f"Op{index}").files
        prototype, header, host, kernel = (re.sub(r"#include.*", "", content) for content in files.values())
        prototypes += json.loads(prototype)
        arguments = ", ".join(f"launch->data[{i}]" for i in range(len(prototypes[-1]["input_desc"]) + 1))
        source.append(
            _RUNNER.format(index=index, host=header + host, kernel=kernel, stem=f"op{index}", arguments=arguments)
        )
    (folder / "projects.cpp").write_text("".join(source))
    flags = ["-std=c++17", "-shared", "-fPIC", "-Wall", "-Werror", "-Wno-class-memaccess"]
    subprocess.run(["g++", *flags, "projects.cpp", "-o", "projects.so"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "projects.so"))
    return [Operator(library[f"run{index}"], prototype) for index, prototype in enumerate(prototypes)]


class Operator:
    def __init__(self, function, prototype):
        self._function, self._prototype = function, prototype
        function.restype = ctypes.c_char_p

    def run(self, hardware, inputs, output_size, scalar=None):
        """The output as doubles, and the launch. Raises RuntimeError when it is refused or faults."""
        dtypes = [tensor["type"][0] for tensor in self._prototype["input_desc"] + self._prototype["output_desc"]]
        arrays = [stored(array, dtype) for array, dtype in zip([*inputs, np.zeros(output_size)], dtypes, strict=True)]
        launch = Launch(hardware.UB_SIZE, hardware.aiv_core_num, len(arrays))
        memories = [np.frombuffer(bytearray(array.tobytes() + b"\xff" * 64), np.uint8) for array in arrays]
        memories[-1][:] = 0xFF
        for index, (array, memory) in enumerate(zip(arrays, memories, strict=True)):
            launch.data[index], launch.bytes[index], launch.rank[index] = memory.ctypes.data, array.nbytes, array.ndim
            launch.dims[index][: array.ndim] = array.shape
        for index, attribute in enumerate(self._prototype.get("attr", [])):
            launch.floats[index] = value = attribute["default_value"] if scalar is None else scalar
            launch.integers[index] = int(value)
        if failure := self._function(ctypes.byref(launch)):
            raise RuntimeError(failure.decode())
        output = memories[-1][: arrays[-1].nbytes].view(arrays[-1].dtype)
        return ((output.astype(np.uint32) << 16).view(np.float32) if dtypes[-1] == "bfloat16" else output).astype(
            float
        ), launch


def stored(array, dtype):
    """NumPy has no bfloat16, so that is the upper half of a float32."""
    if dtype == "bfloat16":
        return (array.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return array.astype({"float": "float32", "bool": "uint8"}.get(dtype, dtype))
