"""Follows the code map's recipes to the letter, in a copy of the project."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
CODE_MAP = ROOT / "docs" / "code-map.md"

AFTERWARDS = """
from tests.operators import test_every_type as every
from tiling_tui import api
from tiling_tui.jobs.explain import find_topic

for name in dir(every):
    if name.startswith("test_"):
        getattr(every, name)("centre")
assert "centre" in dict((label.key, value) for label, value in find_topic("cols").facts)["explain.label.types"]

add = {"type": "vector", "total_length": 2**20}
solved = api.solve(add)
assert solved["optimal"] and solved["tile_length"] <= 512
too_long = api.check(add | {"tiling": {"block_dim": 8, "tile_num": 64, "buf_num": 2, "tile_length": 1024}})
assert too_long["findings"][0]["cause"] == "tile-too-long" and too_long["repair"]
assert api.solve(add | {"fixed": {"tile_length": 528}})["repair"] == {"fixed": {"tile_length": 512}}
"""


def apply(recipe, root):
    """Each part adds its lines to one file, after its line of context if it has one."""
    for part in recipe.split("+++ ")[1:]:
        name, *lines = part.splitlines(keepends=True)
        context, added = ("".join(line[1:] for line in lines if line[0] == mark) for mark in " +")
        path = root / name.strip()
        old = path.read_text(encoding="utf-8") if context else ""
        assert old.count(context) == 1, name
        path.write_text(old.replace(context, context + added), encoding="utf-8")


def test_a_type_and_a_limit_are_added_as_the_code_map_says(tmp_path):
    for folder in ("tiling_tui", "rules", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    recipes = re.findall(r"^```diff\n(.*?)^```", CODE_MAP.read_text(encoding="utf-8"), re.M | re.S)
    assert len(recipes) == 2
    for recipe in recipes:
        apply(recipe, tmp_path)
    subprocess.run([sys.executable, "-c", AFTERWARDS], cwd=tmp_path, check=True)
