"""pyasc's enums, made from the table that the rest of the product reads."""

from enum import Enum
from typing import Any

from tiling_tui.gettiling.enums import ENUMS, cann_name


def _enum(kind: str, **other_names: str) -> Any:
    members = {cann_name(kind, member): member for member in ENUMS[kind]}
    return Enum(kind, members | other_names, module=__name__)


TPosition = _enum("TPosition", LCM="VECCALC", SHM="SPM")
CubeFormat = _enum("CubeFormat")
DataType = _enum("DataType", DT_BFLOAT16="bfloat16")
MatrixTraverse = _enum("MatrixTraverse")
ScheduleType = _enum("ScheduleType")
DequantType = _enum("DequantType")
MatrixMadType = _enum("MatrixMadType")
