"""Every built-in rule is complete, and its examples hold."""

from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

from tiling_tui.core.catalogue import LANGUAGES, PLACEHOLDER, UNKNOWN_FIGURE, set_language
from tiling_tui.core.rulebook import RuleBook
from tiling_tui.core.rulebook_files import built_in_folder, entries_of, rule_files
from tiling_tui.jobs.rule_examples import RUNNERS, run_examples
from tiling_tui.render.plain_text import findings_text

BOOK = RuleBook()
ENTRIES = [entry for path in rule_files(built_in_folder()) for entry in entries_of(path)]
NAMES = [entry.name for entry in ENTRIES]
WITH_FIXTURES = {
    path.stem: import_module(f"tests.rule_examples.{path.stem}").run
    for path in (Path(__file__).parents[1] / "rule_examples").glob("*.py")
}


def test_no_cause_is_defined_twice():
    assert [name for name, count in Counter(NAMES).items() if count > 1] == []


def test_the_quick_reading_of_a_trigger_is_the_full_one_and_its_patterns_compile():
    by_name = dict(zip(NAMES, ENTRIES, strict=True))
    for entry in ENTRIES:
        assert entry.trigger() == entry.parse(by_name[entry.cause], check_patterns=True).trigger, entry.name


def test_a_fault_is_tied_only_to_mistakes_that_have_a_rule():
    assert {cause for rule in BOOK.all() if rule.tiling for cause in rule.tiling.mistakes} <= set(BOOK.causes())


@pytest.mark.parametrize("cause", NAMES)
def test_rule_is_complete_in_both_languages(cause):
    rule = BOOK[cause]
    assert rule.source
    assert {example.must_trigger for example in rule.examples} == {True, False}
    titles = [fix.title for fix in rule.fixes if fix.title]
    for texts in (rule.title, rule.message, rule.explanation, *rule.variants.values(), *titles):
        assert all(texts.get(language) for language in LANGUAGES), texts
        assert set(PLACEHOLDER.findall(texts["en"])) == set(PLACEHOLDER.findall(texts["zh"])), texts
    assert not PLACEHOLDER.search(rule.title["en"] + rule.explanation["en"])


@pytest.mark.parametrize("cause", NAMES)
def test_examples_hold(cause):
    for run in run_examples(BOOK[cause], RUNNERS | WITH_FIXTURES):
        assert run.passed, run.example
        for language in LANGUAGES:
            set_language(language)
            assert UNKNOWN_FIGURE not in findings_text(run.findings)
