"""Code from templates, and a tiling as code to paste into an operator."""

import json
import re
import textwrap
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

from tiling_tui.core.catalogue import t
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.operators.registry import part

LANGUAGES = ("cpp", "pyasc")
COMMENT_WIDTH = 110

_COMMENT_MARKS = {"cpp": "//", "pyasc": "#"}


def host_code(problem: Problem, tiling: Tiling, language: str) -> str:
    if language not in LANGUAGES:
        raise ValueError(f"language must be one of {', '.join(LANGUAGES)}, not {language!r}")
    return str(part(problem, "emit").code(problem, tiling, language))


def filled(package: str, template: str, language: str = "cpp", /, **figures: Any) -> str:
    """The file `templates/TEMPLATE.LANGUAGE.txt` of a package, in which:

    - a line that starts with `?flag ` or `?!flag ` stays only if that figure is true, or false;
    - a line `@key` becomes the comment `vector.code.key`, in the user's language;
    - `${name}` is a figure. Alone on a line it may be any number of lines, which take its indent.
    """
    lines: list[str] = []
    for line in (files(package) / "templates" / f"{template}.{language}.txt").read_text("utf-8").splitlines():
        flags, indent, rest = re.findall(r"^((?:\?!?\w+ ?)*)( *)(.*)", line)[0]
        if any(bool(figures[flag]) == bool(negated) for negated, flag in re.findall(r"\?(!?)(\w+)", flags)):
            continue
        if rest.startswith("@") and not rest.startswith("@asc."):
            block = comment(t(f"vector.code.{rest[1:]}", **figures), language)
        elif alone := re.fullmatch(r"\$\{(\w+)\}", rest):
            block = figures[alone[1]]
        else:
            block = [re.sub(r"\$\{(\w+)\}", lambda name: str(figures[name[1]]), rest)]
        lines += indented(block.splitlines() if isinstance(block, str) else block, indent)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n") + "\n"


def indented(lines: Iterable[str], indent: str = "    ") -> list[str]:
    return [indent + line if line else "" for line in lines]


def comment(content: str, language: str = "cpp") -> list[str]:
    """Indented lines are table rows, and stay whole."""
    wrapped = (
        [line] if line.startswith(" ") else textwrap.wrap(line, COMMENT_WIDTH, break_on_hyphens=False)
        for line in content.split("\n")
    )
    return [f"{_COMMENT_MARKS[language]} {line}" for lines in wrapped for line in lines]


def preamble(problem: Problem, tiling: Tiling, language: str, title: str, constants: Mapping[str, int]) -> str:
    """For a tiling on the vector cores: what it is, its constants and its UB budget."""
    form = "constexpr uint64_t {} = {};" if language == "cpp" else "{} = {}"
    (use,) = operator_for(problem).memory_use(tiling)
    # Names come from the user. Quoted as JSON, none can end the comment or continue it onto the next line.
    rows = [f"  {json.dumps(name)}: {copies} x {size} B" for name, size, copies in use.allocations]
    qualifier = [*comment(t("vector.code.qualifier")), "#ifndef TILING_FN", "#define TILING_FN inline", "#endif"]
    parts = [
        comment(title, language),
        ["#include <cstdint>", "", *qualifier] if language == "cpp" else ["import asc"],
        [form.format(name.upper(), value) for name, value in constants.items()],
        comment("\n".join([t("vector.code.ub", used=use.used, available=use.available), *rows]), language),
    ]
    return "".join("\n".join(lines) + "\n\n" for lines in parts)
