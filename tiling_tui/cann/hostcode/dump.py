"""Reads a printed TCubeTiling: CANN's own log lines, PrintTilingData, JSON, or a user's printf."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tiling_tui.cann.gettiling.calls import plain_spelling
from tiling_tui.cann.hostcode.writes import RESULT_FIELDS
from tiling_tui.chips.table import Chip, chips_with, default_chip, find_chip
from tiling_tui.core.findings import Evidence
from tiling_tui.core.source import Source
from tiling_tui.interpreter.places import CodeFile, Place
from tiling_tui.operators.matmul.dtype_rules import default_c_dtype
from tiling_tui.terms.arithmetic import ceil_div

_SHAPE = {"m": "M", "n": "N", "k": "K", "ka": "K"}
_OPTIONS = ("soc", "a_dtype", "b_dtype", "c_dtype", "bias_dtype", "trans_a", "trans_b", "dequant", "kernel")
_OPTION_NAMES = {plain_spelling(name): name for name in _OPTIONS}
_CHIP_SIZES = {"l1size": "L1_SIZE", "l0csize": "L0C_SIZE", "ubsize": "UB_SIZE"}
_L1_USED = ("usedl1size", "sharel1size")
_KNOWN = {*RESULT_FIELDS, *_SHAPE, *_OPTION_NAMES, *_CHIP_SIZES, *_L1_USED, "isbias"}
_PAIR = re.compile(
    r"""(?<![A-Za-z0-9_])(?:set_|get_)?([A-Za-z]\w{0,24})(?:\(\))?["']?"""
    r"""(?:[ \t]{0,20}[:=：(][ \t]{0,20}["']?|[ \t]{1,20}(?:is )?(?=-?[0-9]))(?=([\w.-]{1,40}))"""
)
_CANN_BUFFERING = {"db_l0a": 2, "db_l0b": 2, "db_l0c": 1}
_DTYPE_OF_BYTES = {2: "float16", 4: "float32", 1: "int8"}


class Dump(NamedTuple):
    document: dict[str, Any]
    """A problem with its `tiling`."""
    evidence: dict[str, Evidence]
    assumed: dict[str, Any]
    """What the dump leaves out and the user did not supply."""
    tilings: int
    """How many tilings the text holds. The last is read."""
    unused: list[str]


def read_dump(source: Source, chip: Chip | None, settings: Mapping[str, Any]) -> Dump:
    printed, count = _last_tiling(source)
    supplied = {plain_spelling(name): value for name, value in settings.items()}
    values = {name: value for name, (value, _) in printed.items()} | supplied
    tiling = {field: values[name] for name, field in RESULT_FIELDS.items() if name in values}
    stated = {field: values[name] for name, field in (_SHAPE | _OPTION_NAMES).items() if name in values}
    if "isbias" in values:
        stated["has_bias"] = values["isbias"] not in (0, "false", "False")
    chip = chip or find_chip(str(stated.get("soc", ""))) or _chip_of(values)
    options = {name: value for name, value in _guessed_options(values, stated, tiling, chip) if name not in stated}
    buffering = {field: value for field, value in _CANN_BUFFERING.items() if field not in tiling}
    document = {"type": "matmul", **({"soc": chip.soc} if chip else {}), **stated, **options}
    fields = RESULT_FIELDS | _SHAPE
    evidence = {fields[name]: _quoted(place) for name, (_, place) in printed.items() if name in fields}
    unused = [name for name in settings if plain_spelling(name) not in _KNOWN]
    return Dump(document | {"tiling": tiling | buffering}, evidence, options | buffering, count, unused)


def _quoted(pair: Place) -> Evidence:
    """Without the prefix of its line, which in a log is longer than the screen."""
    return Evidence(pair.file.name, pair.line, pair.excerpt)


def _last_tiling(source: Source) -> tuple[dict[str, tuple[Any, Place]], int]:
    """In a log, only CANN's own dump counts. A later value of a field replaces an earlier one."""
    file, found, count = CodeFile(source), {}, 0
    is_log = "MatmulTiling:" in source.text
    for pair in _PAIR.finditer(source.text):
        name, value = plain_spelling(pair[1]), pair[2].rstrip(".")
        is_number = re.fullmatch(r"-?[0-9]+", value)
        if name not in _KNOWN or not (is_number or name in _OPTION_NAMES or name in ("schedule", "isbias")):
            continue
        if is_log and name not in _CHIP_SIZES and not source.text.endswith("MatmulTiling: ", 0, pair.start()):
            continue
        found[name] = int(value) if is_number else value, Place(file, pair.start(), pair.end(2))
        count += name == "basem"
    return found, count


def _chip_of(values: Mapping[str, Any]) -> Chip | None:
    """A log's buffer sizes tell the family. It matters only where that is not the default chip's."""
    sizes = {field: values[name] for name, field in _CHIP_SIZES.items() if name in values}
    chips = [chip for chip in chips_with(sizes) if chip.traits.rules_verified]
    return max(chips, key=lambda chip: chip.hardware.aic_core_num) if chips and default_chip() not in chips else None


def _guessed_options(
    values: Mapping[str, Any], stated: Mapping[str, Any], tiling: Mapping[str, Any], chip: Chip | None
) -> Iterator[tuple[str, Any]]:
    dtype = stated.get("a_dtype") or stated.get("b_dtype") or _DTYPE_OF_BYTES.get(_element_bytes(values), "float16")
    yield from (("a_dtype", dtype), ("b_dtype", dtype), ("c_dtype", default_c_dtype(str(dtype))))
    yield from (("trans_a", False), ("trans_b", False))
    hardware = (chip or default_chip()).hardware
    if hardware.aic_core_num < _cores(stated, tiling) <= hardware.aiv_core_num:
        yield "kernel", "mix"


def _element_bytes(values: Mapping[str, Any]) -> int:
    """The bytes of L1 that CANN reports are its blocks of A and B, and at most a row of bias and of scales."""
    numbers = {name: value for name, value in values.items() if isinstance(value, int)}
    m, n, k, depth_a, depth_b = (numbers.get(name, 0) for name in ("basem", "basen", "basek", "deptha1", "depthb1"))
    elements = (depth_a * m + depth_b * n) * k
    return max(numbers.get(name, 0) for name in _L1_USED) // elements if elements > 0 else 0


def _cores(stated: Mapping[str, Any], tiling: Mapping[str, Any]) -> int:
    if isinstance(used := tiling.get("used_core_num"), int):
        return used
    sizes = stated.get("M"), tiling.get("single_core_m"), stated.get("N"), tiling.get("single_core_n")
    m, share_m, n, share_n = (size if isinstance(size, int) and size > 0 else 1 for size in sizes)
    return int(ceil_div(m, share_m) * ceil_div(n, share_n))
