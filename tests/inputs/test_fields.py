import dataclasses

import pytest
from rich.cells import cell_len

from scripts import write_reference
from tiling_tui.core.catalogue import messages
from tiling_tui.operators.fields import REPORT_FIELDS
from tiling_tui.operators.registry import TYPES, all_fields, all_result_fields, fields_of, problem_class

FIELDS, RESULT_FIELDS = all_fields(), all_result_fields()


@pytest.mark.parametrize("kind", [*map(problem_class, TYPES)])
def test_the_table_and_the_problem_classes_agree(kind):
    members = {member.name: member.default for member in dataclasses.fields(kind)}
    table = {field.name: field for field in fields_of(kind.type) if field.group not in ("document", "hardware")}
    assert set(table) == set(members) - {"chip", "hardware", "sizes", "tiling_members"}
    assert all(members[name] == field.default for name, field in table.items() if field.default is not None)


def test_every_field_is_worded_within_its_width():
    lines = [(f"{name}.help", 72) for name in FIELDS] + [(f"{name}.speed", 50) for name in RESULT_FIELDS]
    texts = messages("fields")
    assert [key for key, width in lines if max(map(cell_len, texts[key].values())) >= width] == []
    assert all(f"{name}.detail" in texts for name in (*FIELDS, *RESULT_FIELDS, *REPORT_FIELDS))


def test_the_reference_is_up_to_date_and_names_every_field():
    written = write_reference.PAGE.read_text(encoding="utf-8")
    assert written == write_reference.page(), "run python scripts/write_reference.py"
    assert [name for name in (*FIELDS, *RESULT_FIELDS, *REPORT_FIELDS) if f"`{name}`" not in written] == []
