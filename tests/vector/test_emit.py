import ast
import shutil
import subprocess

import pytest

from tests.vector.cases import as_python, problem_of, searched
from tiling_tui.core.catalogue import LANGUAGES, UNKNOWN_FIGURE, set_language, word
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.listing import host_code

AWKWARD_BUFFER = {"ub_buffers": [{"name": 'a */ "b" \\', "bytes": 64}]}
CASES = [
    ({"type": "vector", "total_length": 2**40}, [("tile_count", 3), ("tile_offset", 7, 1000)]),
    (
        {"type": "vector", "total_length": 10**10 + 1, "fixed": {"block_dim": 40}},
        [
            ("tile_count", 0),
            ("tile_elements", 39, 1),
            ("tile_count", 39),
            ("tile_offset", 39, 5),
            ("tile_elements", 0, 0),
        ],
    ),
    ({"type": "reduce", "rows": 1001, "cols": 70001}, [("first_output", 7), ("chunk_cols", 0), ("tile_outputs", 0, 9)]),
    (
        {"type": "pdist", "rows": 200001, "cols": 77, "p": 3},
        [("first_output", 39), ("row_i", 10**10), ("row_j", 10**10, 9), ("tile_outputs", 0, 9, 199998)],
    ),
]


def code_for(document, language):
    problem = problem_of(document)
    return host_code(problem, searched(problem).best.tiling, language)


@pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")
@pytest.mark.parametrize(("document", "calls"), CASES)
def test_cpp_compiles_and_agrees_with_the_python(document, calls, tmp_path):
    document = document | AWKWARD_BUFFER
    prints = "".join(
        f'printf("%llu ", (unsigned long long){name.title().replace("_", "")}({", ".join(map(str, args))}));'
        for name, *args in calls
    )
    source = f"{code_for(document, 'cpp')}\n#include <cstdio>\nint main() {{ {prints} }}\n"
    program = tmp_path / "tiling"
    subprocess.run(
        ["g++", "-std=c++11", "-Wall", "-Werror", "-xc++", "-", "-o", program], input=source.encode(), check=True
    )
    python = as_python(code_for(document, "pyasc"))
    assert list(map(int, subprocess.check_output([program]).split())) == [python[name](*args) for name, *args in calls]


@pytest.mark.parametrize("language", LANGUAGES)
def test_comments_are_worded(language):
    set_language(language)
    for document, _ in CASES:
        code = code_for(document | {"optimize": False}, "cpp")
        assert "\n@" not in code and "\n?" not in code and UNKNOWN_FIGURE not in code
        assert code.isascii() == (language == "en")


def test_only_a_tailed_tiling_gets_tail_handling():
    exact, tailed = (code_for(document, "cpp") for document, _ in CASES[:2])
    assert "DataCopyPad" in tailed and "DataCopyPad" not in exact


@pytest.mark.parametrize("soc", ["310P3", "910A"])
def test_no_code_or_advice_names_a_copy_that_the_chip_lacks(soc):
    for shape in ({"type": "vector", "total_length": 100003}, {"type": "reduce", "rows": 99, "cols": 99}):
        document = shape | {"soc": soc}
        advice = [word(fix.title) for found in solve(document).findings for fix in found.fixes]
        assert "DataCopyPad" not in "".join([code_for(document, "cpp"), code_for(document, "pyasc"), *advice])


@pytest.mark.parametrize(("document", "_"), CASES)
def test_pyasc_uses_only_what_its_front_end_takes(document, _):
    """It has no min and no return inside a block, and fails on a function that two others call."""
    for function in ast.parse(code_for(document | {"optimize": False}, "pyasc")).body:
        if isinstance(function, ast.FunctionDef):
            assert list(map(ast.unparse, function.decorator_list)) == ["asc.jit"]
            nodes = list(ast.walk(function))
            assert {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)} <= {"asc.number"}
            assert [node for node in nodes if isinstance(node, ast.Return)] == function.body[-1:]
