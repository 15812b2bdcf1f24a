"""Writes docs/causes.md from rules/. Run it after changing a rule: python scripts/write_causes_doc.py"""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from tiling_tui.core.catalogue import word
from tiling_tui.core.files import write_atomically
from tiling_tui.core.rulebook import RuleBook
from tiling_tui.core.rulebook_files import Rule
from tiling_tui.jobs.explain import cause_topic

PAGE = Path(__file__).resolve().parent.parent / "docs" / "causes.md"

INTRODUCTION = """# Causes

Every finding has a `cause`, a stable name that scripts may rely on. `tiling-tui explain CAUSE` gives one in full, with
its fixes and its source, in English or Chinese.

`scripts/write_causes_doc.py` writes this page from `rules/`, so change the rule and not the page.
"""


def page() -> str:
    return "\n".join([INTRODUCTION, *_sections()])


def _sections() -> Iterator[str]:
    # A book of its own, since the rules in force include those of whoever runs this.
    for file, rules in groupby(RuleBook().all(), key=lambda rule: Path(rule.file)):
        heading = file.stem.replace("_", " ").capitalize().replace("Gettiling", "GetTiling").replace("Matmul", "MatMul")
        columns = ["| Cause | Severity | Meaning |", "|---|---|---|"]
        yield "\n".join([f"## {heading}", "", f"From `rules/{file.name}`.", "", *columns, *map(_row, rules), ""])


def _row(rule: Rule) -> str:
    topic = cause_topic(rule)
    meaning = " ".join([f"**{_cell(topic.title)}.**", *map(_cell, topic.paragraphs)])
    return f"| `{rule.cause}` | {rule.severity} | {meaning} |"


def _cell(wording: object) -> str:
    """Outside code spans, < and * would be read as markup."""
    pieces = " ".join(word(wording).split()).replace("|", r"\|").split("`")
    pieces[::2] = [piece.replace("<", "&lt;").replace("*", r"\*") for piece in pieces[::2]]
    return "`".join(pieces)


if __name__ == "__main__":
    write_atomically(PAGE, page(), overwrite=True)
