"""A new signature takes one rule and no Python, and the fast scan finds it."""

import random
import re

import pytest

from tests.logs.writing import RAISED, causes, dump, report_on
from tiling_tui.core.catalogue import word
from tiling_tui.core.rulebook import use_rule_folders
from tiling_tui.logs.literals import required_literals


@pytest.fixture
def team_rule(tmp_path):
    def add(trigger, message="It happened."):
        rule = f'format = 1\n[[rule]]\ncause = "ours"\ntitle = "Ours"\nmessage = "{message}"\n{trigger}\n'
        (tmp_path / "team.toml").write_text(rule, encoding="utf-8")
        use_rule_folders([tmp_path])

    return add


@pytest.mark.parametrize(
    ("trigger", "log"),
    [
        (r"when.pattern = 'ring (?:buffer|queue) \d+ wedged'", "fatal: ring queue 3 wedged"),
        ("when.pattern = '(?i)ring wedged'", "RING Wedged"),
        (r"when.pattern = '^[A-Z]{3}\d{4}$'", "fine\nQRS0042\nfine"),
        ("when.pattern = '队列卡死'", "检测到队列卡死".encode("gbk")),
        ("when.code = 507099", "launch failed: 507099"),
        ("when.code = 8020", "dcmi failed, ret=8020"),
        ("priority = 70\nwhen.bits = 'C:0x20'", [RAISED, *dump(("0", "0", "0x20"))]),
        ("priority = 70\nwhen.indexes = 299", [RAISED, *dump(("299",))]),
    ],
)
def test_each_kind_of_trigger_is_found(team_rule, trigger, log):
    assert "ours" not in causes(report_on(log))
    team_rule(trigger)
    assert causes(report_on(log)) == ["ours"]


def test_named_groups_fill_the_message_and_unless_vetoes_a_line(team_rule):
    team_rule("when.pattern = 'ring (?P<ring>\\d+) wedged'\nwhen.unless = 'drill'", "Ring {ring} is stuck.")
    (found,) = report_on(["drill: ring 1 wedged", "ring 7 wedged", "ring 8 wedged"]).findings
    assert (word(found.message), found.evidence[0].line, found.facts["repeats"]) == ("Ring 7 is stuck.", 2, 2)


@pytest.mark.parametrize(
    ("pattern", "literals"),
    [
        (r"core \d+ is Stuck", {" is stuck"}),
        ("(?:read|write) L1", {"read l1", "write l1"}),
        ("colou?r fault", {"color fault", "colour fault"}),
        (r"first \w+|\d+ second", {"first ", " second"}),
        (r"word|\d+", set()),
        ("(?!a long exception)no", {"no"}),
        (r"\[ok\]\x41bc", {"[ok]"}),
        ("(?x) spaces mean nothing", set()),
        ("[])|]ab{0}", {"a"}),
    ],
)
def test_the_longest_required_text_is_chosen(pattern, literals):
    assert required_literals(pattern) == literals


def random_pattern(numbers, depth=0):
    def part():
        if depth < 2 and numbers.random() < 0.3:
            branches = "|".join(random_pattern(numbers, depth + 1) for _ in range(numbers.randint(1, 3)))
            return f"({numbers.choice(['', '?:', '?i:', '?=', '?!'])}{branches})"
        return numbers.choice(["a", "b", "ab", "B", "[ab]", "[^a]", ".", "[a-c]", r"\x61", r"\w"])

    return "".join(
        part() + numbers.choice(["", "", "", "", "?", "??", "{,2}", "{0,2}", "{1,2}"])
        for _ in range(numbers.randint(1, 3))
    )


def test_no_match_of_a_random_pattern_lacks_its_literals():
    numbers, checked = random.Random(31), 0
    for _ in range(600):
        pattern = re.compile(random_pattern(numbers))
        literals = required_literals(pattern.pattern)
        for line in ("".join(numbers.choices("abcAB", k=numbers.randint(1, 6))) for _ in range(30)):
            if literals and pattern.search(line):
                checked += 1
                assert any(literal in line.lower() for literal in literals), (pattern, line)
    assert checked > 1000
