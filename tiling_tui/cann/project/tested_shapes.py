"""Reads the shapes that a test or example of the project's own gives its operator."""

import itertools
import posixpath
import re

from tiling_tui.cann.project.discovery import folded
from tiling_tui.cann.project.follower import Follower
from tiling_tui.inputs.operator_folders import UNIT_SUFFIXES, code_of

_SHAPE_LITERAL = re.compile(r"vector\s*<\s*int64_t\s*>\s*(\w+)\s*=?\s*\(?\{([\d\s,*]*)\}")
_TENSOR_MADE = re.compile(
    r"CreateAclTensor\w*(?:<\w+>)?\s*\(\s*\w+\s*,\s*(\w+)|Add(?:In|Out)putTensorDesc\s*\([^,;]+,\s*(\w+)\."
)


def tested_shapes(follower: Follower, names: list[str]) -> tuple[str, dict[str, tuple[int, ...]]]:
    """The file, and the shapes with which it makes these tensors. It may leave out optional ones."""
    required = [t.name for t in follower.definition.tensors if t.name in names and not t.is_optional]
    required = list(dict.fromkeys(required))
    files, operator = follower.files, follower.operator
    near = (n for n in files.names if n.endswith(UNIT_SUFFIXES) and n.startswith(posixpath.join(operator.folder, "")))
    for name in itertools.islice((n for n in near if re.search("(?i)test|example|main|invocation", n)), 20):
        code = code_of(files.source(name).text)
        literals = dict(reversed(_SHAPE_LITERAL.findall(code)))
        made = [variable for found in _TENSOR_MADE.findall(code) if (variable := "".join(found)) in literals]
        by_name = {re.sub("(?:shape|dims)$", "", folded(variable)): variable for variable in made}
        named = {n: by_name[folded(n)] for n in names if folded(n) in by_name}
        # A hand-written aclnn may take its tensors in another order than the OpDef, so names come first.
        wanted = next((order for order in (names, required) if len(order) == len(made)), list(named))
        unnamed = list(made)
        for variable in named.values():
            unnamed.remove(variable)
        variables = {n: named.get(n) or unnamed.pop(0) for n in wanted} if named.keys() <= set(wanted) else {}
        if unnamed or not variables.keys() >= set(required):
            continue
        if variables and not any("*" in literals[variable] for variable in variables.values()):
            sizes = {n: re.findall(r"\d+", literals[variable]) for n, variable in variables.items()}
            return name, {n: tuple(int(size[:12]) for size in found) for n, found in sizes.items()}
    return "", {}
