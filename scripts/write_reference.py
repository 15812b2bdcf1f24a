"""Rewrites the tables of problem fields in docs/reference.md from the operator registry and the catalogue."""

import re
from collections.abc import Iterable
from pathlib import Path

from tiling_tui.core.catalogue import t
from tiling_tui.inputs.values import shown
from tiling_tui.operators.fields import COMMON_FIELDS, Field
from tiling_tui.operators.registry import TYPES, fields_of

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
START, END = "<!-- From here on, scripts/write_reference.py writes this. -->", "<!-- Up to here. -->"


def table(title: str, body: str) -> str:
    return f"### {title}\n\n| Field | Default | Meaning |\n|---|---|---|\n{body}\n"


def rows(fields: Iterable[Field]) -> str:
    return "\n".join(map(row, fields))


def row(field: Field) -> str:
    unset = field.default in (None, ())
    default = "required" if field.required else "" if unset else f"`{shown(field.default).strip(chr(34))}`"
    meaning = f"{t(f'fields.{field.name}.help')}. {t(f'fields.{field.name}.detail')}"
    return f"| `{field.name}`{'' if field.original else '†'} | {default} | {meaning} |"


def tables() -> str:
    first = fields_of(next(iter(TYPES)))
    parts = [table("Every type", rows(f for f in first if f.name in COMMON_FIELDS and f.group != "hardware"))]
    sharing: dict[str, list[str]] = {}
    for name in TYPES:
        sharing.setdefault(rows(f for f in fields_of(name) if f.name not in COMMON_FIELDS), []).append(name)
    return "\n".join([*parts, *(table(", ".join(names), body) for body, names in sharing.items())])


def page() -> str:
    pattern = f"{re.escape(START)}.*{re.escape(END)}"
    return re.sub(pattern, lambda _: f"{START}\n\n{tables()}\n{END}", PAGE.read_text(encoding="utf-8"), flags=re.S)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
