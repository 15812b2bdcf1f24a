"""A tiling as code to paste into an operator. For the vector cores: constants, UB budget, index functions and loop."""

import json
import re
import textwrap
from collections.abc import Mapping
from importlib.resources import files

from tiling_tui.core.catalogue import t
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.operators.registry import part

LANGUAGES = ("cpp", "pyasc")
COMMENT_WIDTH = 110

_COMMENT_MARKS = {"cpp": "//", "pyasc": "#"}
_WORDED_COMMENT = re.compile(r"^@(\w+)$", re.MULTILINE)


def host_code(problem: Problem, tiling: Tiling, language: str) -> str:
    if language not in LANGUAGES:
        raise ValueError(f"language must be one of {', '.join(LANGUAGES)}, not {language!r}")
    emit = part(problem, "emit")
    return str((getattr(emit, "code", None) or emit.matmul_code)(problem, tiling, language))


class Listing:
    def __init__(self, problem: Problem, language: str) -> None:
        self._problem, self._language = problem, language
        self._parts: list[str] = []

    def comment(self, content: str) -> None:
        self._parts.append(self._commented(content))

    def template(self, name: str) -> None:
        """A line such as `@tile_count` becomes the comment `vector.code.tile_count`, in the user's language."""
        content = (files(self._problem.package) / "templates" / f"{name}.{self._language}.txt").read_text("utf-8")
        self._parts.append(_WORDED_COMMENT.sub(lambda line: self._commented(t(f"vector.code.{line[1]}")), content))

    def constants(self, values: Mapping[str, int]) -> None:
        if self._language == "cpp":
            qualifier = self._commented(t("vector.code.qualifier"))
            self._parts += ["#include <cstdint>", f"{qualifier}\n#ifndef TILING_FN\n#define TILING_FN inline\n#endif"]
        form = "constexpr uint64_t {} = {};" if self._language == "cpp" else "{} = {}"
        self._parts.append("\n".join(form.format(name.upper(), value) for name, value in values.items()))

    def ub_budget(self, tiling: Tiling) -> None:
        (use,) = operator_for(self._problem).memory_use(tiling)
        # Names come from the user. Quoted as JSON, none can end the comment or continue it onto the next line.
        rows = [f"  {json.dumps(name)}: {copies} x {size} B" for name, size, copies in use.allocations]
        self.comment("\n".join([t("vector.code.ub", used=use.used, available=use.available), *rows]))

    def text(self) -> str:
        return "\n\n".join(piece.strip("\n") for piece in self._parts) + "\n"

    def _commented(self, content: str) -> str:
        lines = (line for whole in content.split("\n") for line in _wrapped(whole))
        return "\n".join(f"{_COMMENT_MARKS[self._language]} {line}" for line in lines)


def _wrapped(line: str) -> list[str]:
    """Indented lines are table rows, and stay whole."""
    return [line] if line.startswith(" ") else textwrap.wrap(line, COMMENT_WIDTH, break_on_hyphens=False)
