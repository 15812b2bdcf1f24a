import pytest

from scripts import write_causes_doc
from tiling_tui.core.catalogue import LANGUAGES, UNKNOWN_FIGURE, set_language
from tiling_tui.jobs.explain import all_topics, find_topic
from tiling_tui.render.plain_text import topic_paragraphs


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("L0C_Overflow", "l0c-overflow: "),
        ("507035", "vector-core-exception"),
        ("31361001", "See also: 361001"),
        ("507999", "507xxx"),
        ("fixed.baseM", "base_m: "),
        ("require[2]", "never executed"),
        ("ub_buffers[0].bytes", "ub_buffers: "),
        ("ub_size", "196352"),
        ("soc", "Ascend310P3"),
        ("910b4-1", "L2_SIZE: 176160768"),
    ],
)
def test_a_topic_is_found_however_it_is_written(run, name, words):
    ran = run("explain", name)
    assert ran.status == 0 and words in ran.out


def test_an_unknown_name_gets_suggestions(run):
    ran = run("explain", "l0c-overflwo")
    assert (ran.status, ran.out) == (2, "") and "l0c-overflow" in ran.err


def test_the_list_and_the_search(run):
    assert all(name in run("explain").out for name in ("ub-overflow", "507035", "timeout_ms"))
    found = run("explain", "--json", "--search", "bias table").result["topics"]
    assert found[0]["name"] == "bias-table-overflow" and "BT_SIZE" in [topic["name"] for topic in found]


def test_every_topic_is_reached_by_its_name_and_worded_in_both_languages():
    for topic in all_topics():
        assert find_topic(topic.name).kind == topic.kind
        assert all(map(find_topic, topic.related))
        for language in LANGUAGES:
            set_language(language)
            assert UNKNOWN_FIGURE not in "".join(topic_paragraphs(topic)), topic.name


def test_the_causes_page_is_up_to_date():
    is_current = write_causes_doc.PAGE.read_text(encoding="utf-8") == write_causes_doc.page()
    assert is_current, "run: python scripts/write_causes_doc.py"
