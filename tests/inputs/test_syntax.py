import json
import random

import pytest

from tests.inputs.documents import MATMUL, causes, main_message, read_text
from tiling_tui.core.source import Source
from tiling_tui.inputs.files import PROBLEM_LIMIT
from tiling_tui.inputs.lenient_json import parse_document

CLEAN = json.dumps(MATMUL, indent=2)
CHINESE = "# 第三层\n｛“type”：“matmul”，\u3000“M”：１０２４，“N”：640，“K”：256｝"


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        *(CHINESE.encode(encoding) for encoding in ("utf-8", "gbk", "utf-16")),
        "{“type”: “matmul”, “M”: 1024, “N”: 640, “K”: 256}".encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\u00a0") + "\x1a",
        f"Layer 3 {{v2}}, from Li's model [draft]\n```json\n{CLEAN}\n```\nThanks!",
        f'From shapes/*.json\n"Layer 3":\n{CLEAN}',
        f"$ cat input.json\n{CLEAN}\nuser@host:~$ ",
        f"problem = {MATMUL!r};",
        f'// {{"M": 1}}\n/* "N": 2\n*/ <!-- {{ -->\n{CLEAN} # {{"K": 3}}',
        '{\n; ini\n% tex\n"type": "matmul", # a\n"M": 1024 /* b */, -- c\n"N": 640, ; d\n"K": 256 // e\n}',
        '{"type”: ”matmul“, ‘M’: 1024, "N": 640, "K": 256,}',
        '{"type”：“matmul", "M": 1024, "N": 640, "K": 256}',
        "{type: matmul, M: 1,024, N = 640; K: 0x100}",
        '{"type": "matmul", "\u200bM": 1024, " N ": 640, "\\u004b": 256, "_note": "a “b”, c // d", "_note": 2}',
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    reading = read_text(content)
    assert (causes(reading), reading.canonical) == ([], MATMUL)


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ('{\n"type": "matmul",\n"M": 10', 3, "cut off"),
        ('{\n"type": "matmul",\n"M', 3, "cut off"),
        ('{\n"type": "matmul"\n"M": 1\n}', 2, "comma"),
        ('{\n"type" "matmul"\n}', 2, "colon"),
        ('{\n"type": "matmul,\n"M": 1\n}', 2, "quote"),
        ('{\n"M": ,\n"N": 1}', 2, "value"),
        ('{\n"M": 1,,\n"N": 1}', 2, "name"),
        ('{\n"ops": ["TADD"}\n}', 2, "bracket"),
        ('{"M": 1},\n"N": 2}', 2, "after the }"),
        ('{"M": 1}\n{"M": 2}', 2, "second problem"),
        ('\n[{"M": 1}]', 2, "list"),
        ('\n"type": "matmul",\n"fixed": {"base_m": 16}}', 2, "should open"),
    ],
)
def test_a_syntax_error_names_its_line(content, line, words):
    reading = read_text(content)
    assert causes(reading) == ["input-syntax"]
    assert f"line {line}" in main_message(reading) and words in main_message(reading)
    assert reading.findings[0].evidence[0].line == line


def test_the_limits_on_size_and_depth():
    def nested(depth):
        return json.dumps(MATMUL)[:-1] + ', "_deep": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    assert causes(read_text(nested(32))) == []
    assert causes(read_text(nested(33))) == ["input-too-large"]
    assert causes(read_text(CLEAN.ljust(PROBLEM_LIMIT))) == []
    assert causes(read_text(CLEAN.ljust(PROBLEM_LIMIT + 1))) == ["input-too-large"]


def random_json(rng, depth):
    words = "".join(rng.choices("ab \\\"/#“”',:{}[]\n\t中😀*-;", k=rng.randrange(8)))
    if depth and rng.random() < 0.5:
        items = [random_json(rng, depth - 1) for _ in range(rng.randrange(4))]
        return rng.choice([items, {f"{words}{i}": item for i, item in enumerate(items)}])
    return rng.choice([words, rng.randint(-(10**12), 10**12), rng.randrange(1000), rng.random(), True, False, None])


def test_strict_json_means_what_it_means_to_any_reader():
    rng = random.Random(3)
    for _ in range(1500):
        document = {"a": random_json(rng, 4), "b": random_json(rng, 2)}
        style = rng.choice([{}, {"indent": 1}, {"separators": (",", ":")}])
        content = json.dumps(document, ensure_ascii=rng.random() < 0.5, **style)
        assert parse_document(Source("", content)).document == document, content
