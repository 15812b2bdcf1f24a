import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tiling_tui.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("README*.md")), ROOT / "SKILL.md", *sorted((ROOT / "docs").rglob("*.md"))]
CHINESE = [page for page in PAGES if page.parent.name == "zh" or page.name == "README.zh.md"]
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


@pytest.mark.parametrize("page", CHINESE, ids=lambda page: page.name)
def test_both_languages_show_the_same_commands(page):
    english = ROOT / "README.md" if page.parent == ROOT else ROOT / "docs" / page.name
    assert commands(page) == commands(english) != []


def test_chinese_has_one_word_for_a_kernel():
    files = [*CHINESE, *ROOT.glob("rules/*.toml"), *ROOT.glob("tiling_tui/messages/*.toml")]
    other_word = re.compile(
        r"[\u4e00-\u9fff] ?[Kk]ernel\b(?![_=`.\]])|(?<![\w`/.{\"]) ?[Kk]ernel ?[\u4e00-\u9fff]|内核函数"
    )
    assert [
        (file.name, found[0]) for file in files for found in other_word.finditer(file.read_text(encoding="utf-8"))
    ] == []


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p) and p not in CHINESE], ids=lambda page: page.name)
def test_the_commands_shown_run(page, checkout):
    earlier = {command for other in PAGES[: PAGES.index(page)] if other not in CHINESE for command in commands(other)}
    earlier.add(commands(ROOT / "README.md")[0])  # The test of what it prints runs it.
    for command in commands(page):
        if command in earlier and not re.search(r" -o | > ", command):
            continue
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


def test_the_readme_shows_what_the_check_prints(capsys):
    command, *shown = blocks(ROOT / "README.md", "console")[0].splitlines()
    assert main(["check", str(ROOT / command.split()[-1])]) == 1
    printed = re.sub(r"all \d+ cases", "", capsys.readouterr().out)
    assert [
        line for line in shown if re.sub(r"all \d+ cases", "", line).removesuffix("...").strip() not in printed
    ] == []
