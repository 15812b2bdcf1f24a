"""Stands in for pyasc's `asc.lib.host`, so that a tiling function can be tried without CANN.

`get_tiling` returns what CANN is predicted to return. The tiling that it fills in is ours wherever our solver has
one; `predicted_tiling` is CANN's.
"""

from tiling_tui.host.records import (
    CubeFormat,
    DataType,
    DequantType,
    MatmulConfigParams,
    MatrixMadType,
    MatrixTraverse,
    PlatformAscendC,
    PlatformAscendCManager,
    RaisesUnderPyasc,
    ScheduleType,
    TCubeTiling,
    TPosition,
    get_ascendc_platform,
)
from tiling_tui.host.tiling_classes import (
    BatchMatmulTiling,
    GetTilingCrash,
    MatmulApiTiling,
    MatmulApiTilingBase,
    MultiCoreMatmulTiling,
    TilingNotFilled,
)

__all__ = [
    "BatchMatmulTiling",
    "CubeFormat",
    "DataType",
    "DequantType",
    "GetTilingCrash",
    "MatmulApiTiling",
    "MatmulApiTilingBase",
    "MatmulConfigParams",
    "MatrixMadType",
    "MatrixTraverse",
    "MultiCoreMatmulTiling",
    "PlatformAscendC",
    "PlatformAscendCManager",
    "RaisesUnderPyasc",
    "ScheduleType",
    "TCubeTiling",
    "TPosition",
    "TilingNotFilled",
    "get_ascendc_platform",
]
