"""Each test starts a fresh interpreter, since Z3 is imported once in a process."""

import subprocess
import sys
from pathlib import Path

import tiling_tui

CHECKOUT = Path(tiling_tui.__file__).parent.parent
LOAD = "from tiling_tui.solver.smt.z3_loader import load_z3, Z3Unavailable\n"


def run(code, folder):
    program = f"import sys; sys.path.append({str(CHECKOUT)!r})\n{code}"
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_z3_loads_without_setuptools_and_leaves_nothing_behind(tmp_path):
    code = """
import builtins
sys.modules["pkg_resources"] = None
print(load_z3().get_version_string(), sys.modules["pkg_resources"], hasattr(builtins, "Z3_LIB_DIRS"))
"""
    assert run(LOAD + code, tmp_path) == "4.12.2 None False"


def test_a_library_in_the_current_folder_is_not_tried(tmp_path):
    (tmp_path / "libz3.so").write_text("not a library")
    code = """
import ctypes
tried, open_library = [], ctypes.CDLL
ctypes.CDLL = lambda path: tried.append(path) or open_library(path)
load_z3()
print(*tried)
"""
    tried = run(LOAD + code, tmp_path)
    assert "libz3" in tried and str(tmp_path) not in tried


def test_a_library_that_does_not_load_gives_the_loaders_own_message(tmp_path):
    (tmp_path / "z3" / "lib").mkdir(parents=True)
    (tmp_path / "z3" / "__init__.py").write_text("")
    (tmp_path / "z3" / "lib" / "libz3.so").write_text("not a library")
    code = "try: load_z3()\nexcept Z3Unavailable as error: print(error)"
    assert "libz3.so" in run(LOAD + code, tmp_path)


def test_a_problem_that_simply_solves_does_not_load_z3(tmp_path):
    code = """
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.solve import solve
tiling = {"block_dim": 8, "tile_num": 2, "buf_num": 2, "tile_length": 128}
print(solve({"type": "matmul", "M": 1024, "N": 640, "K": 256}).status, end=" ")
print(check_tiling({"type": "vector", "total_length": 4096, "tiling": tiling}).status, "z3" in sys.modules)
"""
    assert run(code, tmp_path) == "ok ok False"
