"""What an OpDef and the registrations beside it declare, and the model that collects it as they are followed."""

import itertools
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tiling_tui.cann.project.cases import attr_from, invalid
from tiling_tui.cann.project.discovery import folded
from tiling_tui.cann.project.dtypes import BY_NUMBER
from tiling_tui.cann.project.template_keys import FORMATS
from tiling_tui.chips.table import Chip, usual_member
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import Model
from tiling_tui.interpreter.values import Unknown, plain

MAX_COLUMNS = 64
ROW_MAJOR_FORMATS = ("ND", "NCHW", "NHWC", "NCDHW", "NDHWC")
ATTR_TYPES: dict[str, type] = {"Int": int, "Float": float, "Bool": bool, "String": str}

OPDEF = Model()
_OPTION = OPDEF.enum("Option", ("IGNORE", "OPTIONAL", "REQUIRED", "DYNAMIC", "VIRTUAL"), scoped=False)


@dataclass
class TensorDef:
    name: str
    is_output: bool
    is_optional: bool = False
    is_list: bool = False
    dtypes: list[str | None] = field(default_factory=list)
    """One for each column; None for a type that we do not know."""
    is_free: bool = False
    """Its dtypes go with any column, as DataTypeList says."""
    follows: str | None = None
    depends_on_data: bool = False
    has_init_value: bool = False
    formats: list[int] = field(default_factory=list)


@dataclass
class AttrDef:
    name: str
    type: str = "Int"
    """As the OpDef spells it: Int, ListFloat, ..."""
    default: Any = None

    def value_of(self, given: Any, axes: Container[str]) -> Any:
        """An integer may be given as the name of an axis. Raises UnusableProject."""
        return given if self.type == "Int" and str(given) in axes else _typed(self, given)


@dataclass
class Config:
    """An OpAICoreConfig, which may declare the tensors again for its chips."""

    tensors: list[TensorDef] = field(default_factory=list)


@dataclass
class Definition:
    """The state of the machine that follows the declarations."""

    name: str
    tensors: list[TensorDef] = field(default_factory=list)
    """The inputs, then the outputs."""
    attrs: list[AttrDef] = field(default_factory=list)
    configs: dict[str, Config] = field(default_factory=dict)
    functions: dict[str, Any] = field(default_factory=dict)
    """Tiling, TilingParse and InferShape."""
    tiling_classes: dict[int, Any] = field(default_factory=dict)
    """By priority, the function that tiles with each."""

    def is_input(self, name: str) -> bool:
        return any(tensor.name == name and not tensor.is_output for tensor in self.tensors)

    def format_of(self, name: str) -> str:
        """ND, unless the tensor lacks it and has another format that is stored in the same way."""
        declared = {number for tensor in self.tensors if tensor.name == name for number in tensor.formats}
        return next((plain_one for plain_one in ROW_MAJOR_FORMATS if FORMATS[plain_one] in declared), "ND")

    def columns(self, chip: Chip) -> Iterator[dict[str, str]]:
        """Each combination of dtypes that is declared for the chip."""
        configs = [
            c for name, c in self.configs.items() if (member := usual_member(name)) and member.family == chip.family
        ]
        own = {t.name: t for t in (*self.tensors, *(t for config in configs for t in config.tensors)) if t.dtypes}
        free = [t for t in own.values() if t.is_free]
        count = max((len(t.dtypes) for t in own.values() if not t.is_free), default=1)
        # Where the lists are alike, equal dtypes are what is meant far more often than each mixture.
        is_alike = len({tuple(t.dtypes) for t in free}) == 1
        mixtures = (
            zip(*(t.dtypes for t in free), strict=True) if is_alike else itertools.product(*(t.dtypes for t in free))
        )
        for mixture, index in itertools.islice(((one, i) for one in mixtures for i in range(count)), MAX_COLUMNS):
            column = {name: t.dtypes[min(index, len(t.dtypes) - 1)] for name, t in own.items()}
            column |= {t.name: dtype for t, dtype in zip(free, mixture, strict=True)}
            whole = {t.name: column.get(t.name) or column.get(t.follows or "") for t in self.tensors}
            if all(whole.values()):
                yield {name: dtype for name, dtype in whole.items() if dtype}

    def attr_values(self, given: Mapping[str, Any], axes: Container[str]) -> dict[str, Any]:
        defaults = {attr.name: attr.default for attr in self.attrs if attr.default is not None}
        return defaults | {a.name: a.value_of(given[a.name], axes) for a in self.attrs if a.name in given}


def _typed(attr: AttrDef, given: Any) -> Any:
    kind = ATTR_TYPES.get(attr.type.replace("List", ""), int)
    value = attr_from(given) if isinstance(given, str) and attr.type != "String" else given
    if isinstance(value, str) and attr.type.startswith("List"):
        value = [item.strip() if kind is str else attr_from(item.strip()) for item in value.strip("[]()").split(",")]

    def converted(item: Any, depth: int) -> Any:
        if depth:
            return [converted(inner, depth - 1) for inner in (item if isinstance(item, list) else [item])]
        if kind is float and item in ("inf", "-inf", "nan"):
            return float(item)
        item = int(item) if kind is int and isinstance(item, float) and item.is_integer() else item
        fits = {int: (int, bool), float: (int, float), bool: (bool, int), str: (str,)}[kind]
        if type(item) not in fits or (type(item) is int and not -(2**63) <= item < 2**63):
            raise invalid(f"attrs.{attr.name}", given, "attr", type=attr.type)
        return kind(item)

    return converted(value, attr.type.count("List"))


def _inputs_first(tensor: TensorDef) -> bool:
    return tensor.is_output


class _Registration:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition


@OPDEF.function("__register")
def _register(m: Machine, op: str, quoted: Any = None) -> _Registration:
    """Another operator's registration, in a file that both share, goes nowhere."""
    op = quoted if isinstance(quoted, str) else op
    return _Registration(m.state if not op or folded(op) == folded(m.state.name) else Definition(op))


@OPDEF.function("__declare")
def _declare(m: Machine, kind: str, name: str) -> Any:
    definition: Definition = m.state
    name = name if isinstance(name, str) else f"{kind}{len(definition.tensors) + len(definition.attrs)}"
    if kind == "attr":
        definition.attrs.append(AttrDef(name))
        return definition.attrs[-1]
    if not kind:
        return Config()
    tensor = next((t for t in definition.tensors if (t.name, t.is_output) == (name, kind == "output")), None)
    if tensor is None:
        definition.tensors.append(tensor := TensorDef(name, kind == "output"))
        definition.tensors.sort(key=_inputs_first)
    return tensor


@OPDEF.type("OpAICoreConfig")
def _config(m: Machine, _: Any, *arguments: Any) -> Config:
    return next((given for given in arguments if isinstance(given, Config)), Config())


@OPDEF.method(Config, "Input", "Output")
def _declare_again(m: Machine, config: Config, name: str) -> TensorDef:
    config.tensors.append(TensorDef(str(name), m.callee == "Output"))
    return config.tensors[-1]


@OPDEF.method(_Registration, "AddConfig")
def _add_config(m: Machine, registration: _Registration, name: Any, config: Any = None) -> _Registration:
    if isinstance(name, str):
        registration.definition.configs[name] = config if isinstance(config, Config) else Config()
        if not registration.definition.tensors:  # Some operators declare their tensors in a config alone.
            registration.definition.tensors = sorted(registration.definition.configs[name].tensors, key=_inputs_first)
    return registration


@OPDEF.method(_Registration, "SetTiling", "Tiling", "TilingParse", "SetInferShape", "InferShape")
def _set_function(m: Machine, registration: _Registration, function: Any, *_: Any) -> _Registration:
    if not isinstance(function, Unknown):
        registration.definition.functions.setdefault(m.callee.removeprefix("Set"), function)
    return registration


@OPDEF.method(_Registration, "TilingClass")
def _add_tiling_class(m: Machine, registration: _Registration, priority: int, function: Any) -> _Registration:
    registration.definition.tiling_classes[int(priority)] = function
    return registration


@OPDEF.method(TensorDef, "ParamType")
def _param_type(m: Machine, tensor: TensorDef, option: Any) -> TensorDef:
    tensor.is_optional, tensor.is_list = (option == _OPTION.members[name] for name in ("OPTIONAL", "DYNAMIC"))
    return tensor


@OPDEF.method(TensorDef, "DataType", "DataTypeList")
def _data_types(m: Machine, tensor: TensorDef, listed: Any) -> TensorDef:
    numbers = plain(listed) if isinstance(plain(listed), list) else []
    tensor.dtypes = [BY_NUMBER.get(number) if isinstance(number, int) else None for number in numbers]
    tensor.is_free = m.callee == "DataTypeList"
    return tensor


@OPDEF.method(TensorDef, "Format", "FormatList")
def _formats(m: Machine, tensor: TensorDef, listed: Any) -> TensorDef:
    tensor.formats = (
        [number for number in plain(listed) if isinstance(number, int)] if isinstance(plain(listed), list) else []
    )
    return tensor


@OPDEF.method(TensorDef, "OutputShapeDependOnCompute")
def _depends_on_data(m: Machine, tensor: TensorDef, *_: Any) -> TensorDef:
    tensor.depends_on_data = True
    return tensor


@OPDEF.method(TensorDef, "InitValue")
def _init_value(m: Machine, tensor: TensorDef, *_: Any) -> TensorDef:
    tensor.has_init_value = True
    return tensor


@OPDEF.method(TensorDef, "Follow")
def _follow(m: Machine, tensor: TensorDef, name: str, *_: Any) -> TensorDef:
    tensor.follows = str(name)
    return tensor


@OPDEF.method(AttrDef, *ATTR_TYPES, "ListInt", "ListFloat", "ListBool", "ListString", "ListListInt")
def _attr_type(m: Machine, attr: AttrDef, *default: Any) -> AttrDef:
    attr.type = m.callee
    kind = ATTR_TYPES[attr.type.replace("List", "")]

    def untyped(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(untyped, value))
        return kind(value) if isinstance(value, str) == (kind is str) else None

    attr.default = untyped(plain(default[0])) if default and not isinstance(default[0], Unknown) else None
    return attr


for _chained in (TensorDef, AttrDef, Config, _Registration):
    OPDEF.method(_chained, "*")(lambda m, declared, *_: declared)
