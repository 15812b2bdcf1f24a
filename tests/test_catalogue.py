import ast
from pathlib import Path

import pytest

import tiling_tui
from tiling_tui.core.catalogue import LANGUAGES, MESSAGES_FOLDER, PLACEHOLDER, has_text, messages

AREAS = sorted(path.stem for path in MESSAGES_FOLDER.glob("*.toml"))


@pytest.mark.parametrize("area", AREAS)
def test_every_message_is_translated_with_the_same_placeholders(area):
    for key, texts in messages(area).items():
        assert set(texts) == set(LANGUAGES) and all(texts.values()), key
        assert set(PLACEHOLDER.findall(texts["en"])) == set(PLACEHOLDER.findall(texts["zh"])), key


def literal_uses():
    for path in Path(tiling_tui.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.Call(func=ast.Name(id="t" | "text"), args=[ast.Constant(value=str(key))], keywords=keywords):
                    yield key, {keyword.arg for keyword in keywords}


def test_every_key_in_the_code_exists_and_gets_its_figures():
    uses = list(literal_uses())
    assert uses
    assert [key for key, _ in uses if not has_text(key)] == []
    for key, given in uses:
        area, _, name = key.partition(".")
        needed = {figure for figure, _ in PLACEHOLDER.findall(messages(area)[name]["en"])}
        assert None in given or needed <= given, key
