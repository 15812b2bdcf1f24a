import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]
PROGRAM = f'tiling-tui() {{ "{sys.executable}" -m tiling_tui "$@"; }}; python() {{ "{sys.executable}" "$@"; }}'


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    shown = "".join(blocks(page, "console")).replace("\\\n", " ")
    return re.findall(r"^\$ (.*)", shown, re.M)


@pytest.fixture
def checkout(tmp_path):
    """A copy, since some commands write files."""
    for folder in ("examples", "rules"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_shown_run(page, checkout):
    for command in commands(page):
        done = subprocess.run(
            ["bash", "-c", f"{PROGRAM}; {command}"], cwd=checkout, stdin=subprocess.DEVNULL, capture_output=True
        )
        output = (done.stdout + done.stderr).decode()
        assert done.returncode in (0, 1) and "Traceback (most" not in done.stderr.decode(), f"{command}\n{output}"


def test_the_python_api_page_runs(checkout):
    code = "\n".join(blocks(ROOT / "docs" / "python-api.md", "python"))
    assert "assert" in code
    subprocess.run([sys.executable, "-c", code], cwd=checkout, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readme_lists_every_page(readme):
    listed = (ROOT / readme).read_text(encoding="utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in listed] == []
