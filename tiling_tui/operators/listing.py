"""Puts together the code for a tiling on the vector cores: constants, UB budget, index functions and the loop."""

import json
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path

from tiling_tui.core.catalogue import t
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.problems import Problem, Tiling

TEMPLATES = Path(__file__).parent / "templates"
COMMENT_WIDTH = 110

_COMMENT_MARKS = {"cpp": "//", "pyasc": "#"}
_WORDED_COMMENT = re.compile(r"^@(\w+)$", re.MULTILINE)


class Listing:
    def __init__(self, language: str) -> None:
        self._language = language
        self._parts: list[str] = []

    def comment(self, content: str) -> None:
        self._parts.append(self._commented(content))

    def template(self, name: str) -> None:
        """A line such as `@tile_count` becomes the comment `vector.code.tile_count`, in the user's language."""
        content = (TEMPLATES / f"{name}.{self._language}.txt").read_text(encoding="utf-8")
        self._parts.append(_WORDED_COMMENT.sub(lambda line: self._commented(t(f"vector.code.{line[1]}")), content))

    def constants(self, values: Mapping[str, int]) -> None:
        if self._language == "cpp":
            self.template("prelude")
        form = "constexpr uint64_t {} = {};" if self._language == "cpp" else "{} = {}"
        self._parts.append("\n".join(form.format(name.upper(), value) for name, value in values.items()))

    def ub_budget(self, problem: Problem, tiling: Tiling) -> None:
        (use,) = operator_for(problem).memory_use(tiling)
        # Names come from the user. Quoted as JSON, none can end the comment or continue it onto the next line.
        rows = [f"  {json.dumps(name)}: {copies} x {size} B" for name, size, copies in use.allocations]
        self.comment("\n".join([t("vector.code.ub", used=use.used, available=use.available), *rows]))

    def text(self) -> str:
        return "\n\n".join(part.strip("\n") for part in self._parts) + "\n"

    def _commented(self, content: str) -> str:
        lines = (line for whole in content.split("\n") for line in _wrapped(whole))
        return "\n".join(f"{_COMMENT_MARKS[self._language]} {line}" for line in lines)


def _wrapped(line: str) -> list[str]:
    """Indented lines are table rows, and stay whole."""
    return [line] if line.startswith(" ") else textwrap.wrap(line, COMMENT_WIDTH, break_on_hyphens=False)
