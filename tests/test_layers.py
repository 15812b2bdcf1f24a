import ast
import functools
import subprocess
import sys
from pathlib import Path

import tiling_tui

PACKAGE = Path(tiling_tui.__file__).parent
EXAMPLES = Path(__file__).parent.parent / "examples"

LAYERS = [
    ["core"],
    ["terms", "chips"],
    ["cycles"],
    ["operators"],
    ["inputs"],
    ["solver", "interpreter"],
    ["cann"],
    ["logs", "probe", "profiles"],
    ["jobs"],
    ["render"],
    ["app", "api", "host"],
    ["cli"],
    ["__main__"],
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


@functools.cache
def imports():
    return list(_imports())


def _imports():
    """Pairs of a module's path within the package and a dotted name that it imports, inside functions too."""
    for path in sorted(PACKAGE.rglob("*.py")):
        module = path.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ((module, [*node.module.split("."), alias.name]) for alias in node.names)


def test_each_layer_imports_only_those_below_it():
    upward = [
        f"{'.'.join(module)} imports {'.'.join(name)}"
        for module, name in imports()
        if name[0] == "tiling_tui" and name[1] != module[0] and HEIGHT[name[1]] >= HEIGHT[module[0]]
    ]
    assert upward == []


def test_only_the_app_knows_textual():
    assert {module[0] for module, name in imports() if name[0] in ("textual", "rich")} == {"app"}


def test_z3_is_imported_in_one_place():
    assert {module for module, name in imports() if name[0] == "z3"} == {("solver", "smt", "z3_loader")}


def modules_loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return {name.partition(".")[0] for name in done.stderr.split()}


def test_a_plain_solve_loads_no_heavy_library():
    files = [str(EXAMPLES / name) for name in ("matmul.json", "vector.json")]
    loaded = modules_loaded_by(
        f"from tiling_tui.cli.main import main\nfor f in {files}: assert main(['solve', f]) == 0"
    )
    assert loaded.isdisjoint({"textual", "rich", "z3", "psutil", "cpuinfo", "numpy"})


def test_the_apps_child_process_loads_no_ui():
    loaded = modules_loaded_by("import tiling_tui.app.child.worker, tiling_tui.app.child.batch")
    assert loaded.isdisjoint({"textual", "rich"})
