"""A whole operator as `msopgen` lays it out: its definition, tiling struct, tiling function and kernel.

A type's `project.draft(problem, tiling, buckets, name)` gives what is its own, and this puts the files together.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tiling_tui.core.catalogue import t
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.operators.common_rules import Buffers, own_buffer_bytes, select_scratch
from tiling_tui.operators.interface import Bucket
from tiling_tui.operators.listing import comment, filled, indented
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.operators.registry import part

_CPP_TYPES = {
    "float16": "half", "float32": "float", "double": "double", "bool": "uint8_t", "int4": "AscendC::int4b_t",
    "float8_e4m3fn": "fp8_e4m3fn_t", "float8_e5m2": "fp8_e5m2_t", "float4_e2m1": "fp4x2_e2m1_t",
    "float4_e1m2": "fp4x2_e1m2_t", "float8_e8m0": "fp8_e8m0_t",
}  # fmt: skip
_GE_NAMES = {"float32": "float", "bfloat16": "bf16"}
_FUNCTIONS = {"min": "std::min<int64_t>", "max": "std::max<int64_t>", "ceil_div": "CeilDiv", "round_up": "AlignUp"}
_LINE_WIDTH = 120


class DeclaredTensor(NamedTuple):
    name: str
    dtype: str
    format: str = "ND"


class Attribute(NamedTuple):
    name: str
    default: int | float


class ProjectDraft(NamedTuple):
    """C++ comes as text or as lines, with no indent."""

    inputs: Sequence[DeclaredTensor]
    outputs: Sequence[DeclaredTensor]
    tiling_fields: Sequence[tuple[str, str]]
    """Each a C++ type and a name. A type that starts with a capital is a struct, such as TCubeTiling."""
    host: str | Sequence[str]
    """What the tiling function uses. CeilDiv and AlignUp, on int64_t, are there if the host code calls them."""
    tiling: str | Sequence[str]
    """Its body, which has `context` and `platform`. It fills `tiling`, sets the block count, or returns a failure."""
    infer_shape: str | Sequence[str]
    kernel: str
    attributes: Sequence[Attribute] = ()
    workspace: str = "0"
    findings: Sequence[Finding] = ()
    """What the user must know or still do."""


class Project(NamedTuple):
    files: dict[str, str]
    """By path within its folder."""
    findings: tuple[Finding, ...]


class NotWritable(Exception):
    """No correct project can be written for this problem."""

    def __init__(self, variant: str, **facts: Any) -> None:
        self.finding = finding("project-not-written", facts, variant=variant)
        super().__init__(variant)


def project_of(problem: Problem, tiling: Tiling, buckets: Sequence[Bucket] = (), name: str | None = None) -> Project:
    """`name` is the operator's type, such as AddCustom. Raises NotWritable."""
    name = name or f"{problem.title}Custom"
    if not re.fullmatch(r"(?:[A-Z][a-z0-9]+){1,12}", name):
        raise NotWritable("name", name=name[:60])
    if not (config := problem.chip.traits.config_name):
        raise NotWritable("chip", soc=problem.chip.soc)
    draft: ProjectDraft = part(problem, "project").draft(problem, tiling, buckets, name)
    stem = snake_case(name)
    calls = "".join(map("".join, (draft.host, draft.tiling, draft.infer_shape)))
    figures = draft._asdict() | {
        "name": name,
        "stem": stem,
        "guard": f"{stem.upper()}_TILING_H",
        "config": config,
        "aligns": "AlignUp(" in calls,
        "divides": "AlignUp(" in calls or "CeilDiv(" in calls,
        "has_structs": any(kind[0].isupper() for kind, _ in draft.tiling_fields),
        "fields": [
            f"TILING_DATA_FIELD_DEF{'_STRUCT' * kind[0].isupper()}({kind}, {n});" for kind, n in draft.tiling_fields
        ],
        "definition": list(_definition(draft)),
        "output_types": [f"context->SetOutputDataType({i}, {ge_type(y.dtype)});" for i, y in enumerate(draft.outputs)],
    }
    heading = "\n".join(comment(t("vector.code.project", soc=problem.chip.soc))) + "\n"
    files = {
        f"{stem}.json": _prototype(name, draft),
        f"op_host/{stem}_tiling.h": heading + filled(__package__, "tiling_data", **figures),
        f"op_host/{stem}.cpp": heading + _wrapped(filled(__package__, "host", **figures)),
        f"op_kernel/{stem}.cpp": heading + _wrapped(draft.kernel),
    }
    note = finding("project-not-compiled", {"name": name, "prototype": f"{stem}.json", "soc": problem.chip.soc})
    return Project(files, (*draft.findings, note))


def snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def camel_case(name: str) -> str:
    return re.sub(r"_(\w)", lambda letter: letter[1].upper(), name)


def cpp_type(dtype: str) -> str:
    return _CPP_TYPES.get(dtype, f"{dtype}_t")


def ge_type(dtype: str) -> str:
    return f"ge::DT_{_GE_NAMES.get(dtype, dtype).upper()}"


def cpp_expression(formula: int | str, tiling: Mapping[str, int | str] | None = None) -> str:
    """A bucket's formula, with names in camel case. The fields of `tiling` are written out."""

    def translated(word: re.Match[str]) -> str:
        if tiling and word[0] in tiling:
            inner = cpp_expression(tiling[word[0]], tiling)
            is_one_term = not re.search(r"[-+*/%]", re.sub(r"\(.*\)", "", inner)) and not re.search(
                r"\) [-+*/%] ", inner
            )
            return inner if is_one_term else f"({inner})"
        return _FUNCTIONS.get(word[0]) or camel_case(word[0])

    return re.sub(r"[A-Za-z_]\w*", translated, str(formula).replace("//", "/"))


def choice_function(fields: Sequence[str], shape: Sequence[str], buckets: Sequence[Bucket], size: str) -> list[str]:
    """The struct Choice and the function Choose, which goes by `size` and takes the shape fields that it reads."""
    lines = ["struct Choice {", *(f"    int64_t {camel_case(field)};" for field in fields), "};", ""]
    body = []
    for bucket in buckets:
        values = [cpp_expression(bucket.tiling[field], bucket.tiling) for field in fields]
        answer = [f"return {{{', '.join(values)}}};"]
        if len(answer[0]) > _LINE_WIDTH - 8:
            answer = ["return {", *(f"    {value}," for value in values), "};"]
        is_last = bucket is buckets[-1]
        body += answer if is_last else [f"if ({camel_case(size)} <= {bucket.last}) {{", *indented(answer), "}"]
    parameters = ", ".join(
        f"int64_t {name}" for name in map(camel_case, shape) if re.search(rf"\b{name}\b", "".join(body))
    )
    return [*lines, *comment(_provenance(buckets, size)), f"Choice Choose({parameters})", "{", *indented(body), "}"]


def choice_call(function: Sequence[str]) -> str:
    signature = next(line for line in function if line.startswith("Choice Choose("))
    return signature.removeprefix("Choice ").replace("int64_t ", "")


class Size:
    """Stands for a tiling field in a buffer's size, and spells out what is done with it in C++."""

    def __init__(self, code: str, is_sum: bool = False) -> None:
        self._code, self._is_sum = code, is_sum

    def __str__(self) -> str:
        return self._code

    def __add__(self, other: object) -> "Size":
        return Size(f"{self} + {other}", is_sum=True)

    def __sub__(self, other: int) -> "Size":
        return Size(f"{self} - {other}", is_sum=True)

    def __mul__(self, other: object) -> "Size":
        return self if other == 1 else Size(f"{self._factor()} * {other}")

    def __floordiv__(self, other: int) -> "Size":
        return Size(f"{self._factor()} / {other}")

    def _factor(self) -> str:
        return f"({self})" if self._is_sum else self._code


def ub_function(
    problem: Problem, tiling: Tiling, buffers: Buffers, fields: Sequence[str], *, selects: bool
) -> list[str]:
    """Fits(ubSize, FIELDS...), from the same buffers as the solver's budget and the kernel's InitBuffer calls."""
    unit = problem.hardware.UB_ALIGN
    sizes = buffers({field: Size(camel_case(field)) for field in fields})
    terms = [(f"{f'{copies} * ' * (copies != 1)}AlignUp({size}, {unit})", name) for name, size, copies in sizes]
    for own in problem.ub_buffers:
        size = own_buffer_bytes(problem, own, {**problem.shape, **tiling}) * own.copies
        terms.append((str(size), t("vector.code.own_buffer", name=json.dumps(own.name))))
    lines = [f"{term}{';' if index == len(terms) - 1 else ' +'}  // {name}" for index, (term, name) in enumerate(terms)]
    figures = {
        "parameters": ", ".join(f"int64_t {camel_case(field)}" for field in fields),
        "terms": lines,
        "scratch_start": problem.chip.traits.scratch_start if selects and select_scratch(problem) else None,
    }
    return filled(__package__, "fits", **figures).splitlines()


def buffer_code(
    buffers: Buffers, fields: Sequence[str], inputs: Iterable[str], outputs: Iterable[str]
) -> dict[str, list[str]]:
    """A kernel's members for its buffers, and their InitBuffer calls. Those of the tensors are queues."""
    positions = dict.fromkeys(inputs, "VECIN") | dict.fromkeys(outputs, "VECOUT")
    members, calls = [], []
    for name, size, copies in buffers({field: Size(f"tiling.{camel_case(field)}") for field in fields}):
        if name in positions:
            members.append(f"AscendC::TQue<AscendC::TPosition::{positions[name]}, 1> {camel_case(name)}Queue_;")
            calls.append(f"pipe.InitBuffer({camel_case(name)}Queue_, {copies}, {size});")
        else:
            members.append(f"AscendC::TBuf<AscendC::TPosition::VECCALC> {camel_case(name)}Buf_;")
            calls.append(f"pipe.InitBuffer({camel_case(name)}Buf_, {size});")
    return {"buffer_members": members, "init_buffers": calls}


def size_checks(inputs: int, size: str) -> list[str]:
    """The tiling function refuses unless each input after the first has `size` elements."""
    differs = (f"context->GetInputShape({i})->GetStorageShape().GetShapeSize() != {size}" for i in range(1, inputs))
    return [line for condition in differs for line in (f"if ({condition}) {{", "    return ge::GRAPH_FAILED;", "}")]


def kernel_file(name: str, tensors: Sequence[DeclaredTensor], body: str) -> str:
    """`body` defines the class Kernel, with Init(tensors..., tiling, pipe) and Process()."""
    names = [tensor.name for tensor in tensors]
    figures = {"parameters": ", ".join(f"GM_ADDR {name}" for name in names), "arguments": ", ".join(names)}
    return filled(__package__, "entry", stem=snake_case(name), body=body, **figures)


def _wrapped(code: str) -> str:
    """A long line of code is broken after a comma."""
    lines = []
    for line in code.splitlines():
        indent = " " * (len(line) - len(line.lstrip()) + 4)
        while len(line) > _LINE_WIDTH and "//" not in line and (comma := line.rfind(", ", 0, _LINE_WIDTH)) > 0:
            lines.append(line[: comma + 1])
            line = indent + line[comma + 2 :]
        lines.append(line)
    return "\n".join(lines) + "\n"


def _provenance(buckets: Sequence[Bucket], size: str) -> str:
    first, last = buckets[0].first, buckets[-1].last
    if first == last:
        return t("vector.code.one_size", field=size, size=last)
    return t("vector.code.buckets", field=size, first=first, last=last, over=max(b.worst_ratio for b in buckets) - 1)


def _definition(draft: ProjectDraft) -> Iterable[str]:
    for role, tensors in (("Input", draft.inputs), ("Output", draft.outputs)):
        for name, dtype, layout in tensors:
            kinds = f"DataType({{{ge_type(dtype)}}}).Format({{ge::FORMAT_{layout}}})"
            yield f'this->{role}("{name}").ParamType(REQUIRED).{kinds};'
    for name, default in draft.attributes:
        value = f"Float({default!r}f)" if isinstance(default, float) else f"Int({default})"
        yield f'this->Attr("{name}").AttrType(OPTIONAL).{value};'


def _prototype(name: str, draft: ProjectDraft) -> str:
    """What `msopgen gen -i` takes to make the build files."""

    def described(tensors: Sequence[DeclaredTensor]) -> list[dict[str, Any]]:
        types = [["float" if tensor.dtype == "float32" else tensor.dtype] for tensor in tensors]
        pairs = zip(tensors, types, strict=True)
        return [{"name": x.name, "param_type": "required", "format": [x.format], "type": dtype} for x, dtype in pairs]

    operator = {"op": name, "input_desc": described(draft.inputs), "output_desc": described(draft.outputs)}
    attributes = [
        {"name": name, "param_type": "optional", "type": type(default).__name__, "default_value": default}
        for name, default in draft.attributes
    ]
    return json.dumps([operator | ({"attr": attributes} if attributes else {})], indent=4) + "\n"
