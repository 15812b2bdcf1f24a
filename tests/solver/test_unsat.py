import json
import pickle

import pytest

from tiling_tui.core.catalogue import LANGUAGES, UNKNOWN_FIGURE, set_language, word
from tiling_tui.core.control import Cancelled, Control
from tiling_tui.core.findings import errors
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.rulebook import rule_book
from tiling_tui.core.source import Source
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.registry import all_result_fields
from tiling_tui.render.plain_text import findings_text
from tiling_tui.solver.repair.edits import DocumentEdit, fix_of
from tiling_tui.solver.smt import session, z3_solver
from tiling_tui.solver.smt.z3_loader import Z3Unavailable
from tiling_tui.terms.symbolic import unknown

MATMUL = {"type": "matmul", "M": 512, "N": 768, "K": 128}
VECTOR = {"type": "vector", "total_length": 65536}
TOO_BIG = MATMUL | {"fixed": {"base_m": 256, "base_n": 256}}


def unsat(document):
    """With no limit, so that a busy machine gives the same explanation."""
    report = solve(document if isinstance(document, Source) else {"timeout_ms": 0} | document)
    assert report.status == "unsat"
    for language in reversed(LANGUAGES):
        set_language(language)
        assert UNKNOWN_FIGURE not in findings_text(report.findings)
    return report


def patches(found):
    return [fix.patch for fix in found.fixes if fix.patch]


def causes(report):
    return [found.cause for found in errors(report.findings)]


def test_a_conflict_has_its_arithmetic_its_lines_and_nothing_else():
    document = MATMUL | {"fixed": {"iterate_order": 1, "base_m": 256, "base_n": 256}}
    (found,) = errors(unsat(Source("input.json", json.dumps(document, indent=1))).findings)
    assert found.cause == "l0c-overflow"
    assert (found.facts["bytes_needed"], found.facts["bytes_available"]) == (262144, 131072)
    assert found.facts["pins"] == {"base_m": 256, "base_n": 256}
    assert [line.text for line in found.evidence] == ['"base_m": 256,', '"base_n": 256']


def test_the_figures_count_a_pin_that_is_not_needed_for_the_conflict():
    (found,) = errors(unsat(VECTOR | {"fixed": {"tile_length": 65536, "buf_num": 2}}).findings)
    assert found.facts["pins"] == {"tile_length": 65536}
    assert found.facts["bytes_needed"] == 3 * 2 * 65536 * 2


def test_repairs_change_one_field_by_the_least_and_the_fastest_comes_first():
    report = unsat(TOO_BIG)
    fixes = [fix for fix in report.findings[0].fixes if fix.patch][:2]
    assert sorted(tuple(fix.patch["fixed"].items()) for fix in fixes) == [(("base_m", 128),), (("base_n", 128),)]
    assert fixes[0].outcome["time_us"] <= fixes[1].outcome["time_us"]
    assert report.repair == (fixes[0].patch, "confirm")


def test_conflicts_that_share_a_pin_are_both_reported_and_mended_by_one_change():
    report = unsat(MATMUL | {"has_bias": True, "fixed": {"base_m": 128, "base_n": 512}})
    assert sorted(causes(report)) == ["bias-table-overflow", "l0c-overflow"]
    assert report.repair.patch == {"fixed": {"base_n": 256}}


def test_conflicts_that_share_nothing_are_all_reported():
    report = unsat(MATMUL | {"fixed": {"base_m": 100, "base_n": 60, "db_l0c": 3}})
    assert sorted(tuple(found.facts["pins"]) for found in errors(report.findings)) == [
        ("base_m",),
        ("base_n",),
        ("db_l0c",),
    ]
    assert report.repair.patch == {"fixed": {"base_m": 96, "base_n": 64, "db_l0c": 2}}


def test_a_patch_uses_the_spelling_of_the_document():
    document = {"Type": "vector", "Total_Length": 65536, "Fixed": {"Tile_Length": 100}}
    assert unsat(document).repair.patch == {"Fixed": {"Tile_Length": 96}}


def test_a_bound_in_a_condition_is_moved_and_the_other_conditions_stay():
    report = unsat(MATMUL | {"require": ["base_k >= 32", "base_m * base_n > 40000"]})
    assert causes(report) == ["l0c-overflow"]
    assert report.findings[0].facts["conditions"] == ["base_m * base_n > 40000"]
    assert report.repair.patch == {"require": ["base_k >= 32", "base_m * base_n >= 32768"]}


def test_a_pin_against_a_condition_blames_no_hardware():
    report = unsat(MATMUL | {"fixed": {"base_m": 64}, "require": ["base_m >= 128"]})
    assert causes(report) == ["conditions-conflict"]
    assert report.repair.patch == {"fixed": {"base_m": 128}}


def test_a_slip_in_a_hardware_figure_is_mended_before_any_pin():
    report = unsat(VECTOR | {"UB_SIZE": 192, "fixed": {"tile_length": 1024}})
    assert report.repair == ({"UB_SIZE": 196352}, "safe")


def test_hardware_is_never_invented():
    report = unsat(MATMUL | {"soc": "Ascend035"})
    assert causes(report) and report.repair is None


def test_a_pin_that_only_the_extended_search_can_keep_is_kept():
    assert unsat(MATMUL | {"fixed": {"step_n": 2}}).repair == ({"extended": True}, "confirm")


def test_fewer_copies_of_a_buffer_are_offered_after_the_pins():
    buffers = [{"name": "c", "bytes": "tile_length * 4", "count": 2}]
    report = unsat(VECTOR | {"fixed": {"tile_length": 16384}, "ub_buffers": buffers})
    assert report.repair.patch == {"fixed": {"tile_length": 14016}}
    assert {"ub_buffers": [buffers[0] | {"count": 1}]} in patches(report.findings[0])


@pytest.mark.parametrize(
    ("document", "repair", "padding"),
    [
        (VECTOR | {"total_length": 1001, "handles_tails": False}, {"handles_tails": True}, {"total_length": 1008}),
        (MATMUL | {"M": 250, "require": ["M % base_m == 0"]}, {"require": None}, {"M": 256}),
        ({"type": "reduce", "rows": 8, "cols": 100, "handles_tails": False}, {"handles_tails": True}, {"cols": 112}),
    ],
)
def test_a_tail_free_kernel_is_offered_padding_but_the_repair_keeps_the_shape(document, repair, padding):
    report = unsat(document)
    assert report.repair == (repair, "confirm")
    assert padding in patches(report.findings[0])


def test_no_shape_is_offered_when_a_pin_is_to_blame():
    report = unsat(MATMUL | {"fixed": {"single_core_m": 16, "single_core_n": 16}})
    assert not any(patch.keys() & {"M", "N", "K"} for patch in patches(report.findings[0]))


def test_the_nearest_shape_is_given_when_only_the_shape_can_help():
    report = unsat({"type": "reduce", "rows": 8, "cols": 60000, "ub_buffers": [{"name": "w", "bytes": "cols * 4"}]})
    cols = report.repair.patch["cols"]
    assert report.repair.patch.keys() == {"cols"} and 48000 < cols < 196352 // 4
    document = {"type": "reduce", "rows": 8, "cols": cols + 1, "ub_buffers": [{"name": "w", "bytes": "cols * 4"}]}
    assert solve(document).status == "unsat"


def test_when_z3_gives_up_the_search_narrows_the_conflict_and_finds_a_repair(monkeypatch):
    def give_up(*_):
        raise z3_solver.Z3GaveUp

    monkeypatch.setattr(session.Session, "ask", give_up)
    document = MATMUL | {"fixed": {"iterate_order": 1, "base_m": 256, "base_n": 256}}
    report = unsat(document)
    assert causes(report) == ["no-tiling"]
    assert report.findings[0].facts["pins"] == {"base_m": 256, "base_n": 256}
    assert solve(apply_patch(document, report.repair.patch)).status == "ok"


def test_a_host_where_z3_does_not_load_still_gets_a_repair(monkeypatch):
    def refuse():
        raise Z3Unavailable("GLIBC_2.34 not found")

    monkeypatch.setattr(z3_solver, "load_z3", refuse)
    report = unsat(TOO_BIG)
    assert report.repair.patch == {"fixed": {"base_n": None}}
    assert "GLIBC_2.34" in word(next(f for f in report.findings if f.cause == "z3-unavailable").message)


def test_explaining_can_be_cancelled():
    control = Control(lambda progress: progress.phase == "explaining" and control.cancel())
    with pytest.raises(Cancelled):
        solve(TOO_BIG, control=control)


def test_stopping_keeps_the_conflicts_found_so_far():
    control = Control(lambda progress: progress.phase == "repairing" and control.stop())
    report = solve(TOO_BIG, control=control)
    assert report.status == "unsat" and causes(report) == ["l0c-overflow"]
    assert "explanation-incomplete" in [found.cause for found in report.findings]


def test_the_explanation_is_the_same_whatever_was_asked_before_and_can_be_pickled():
    first = unsat(TOO_BIG)
    unsat(VECTOR | {"fixed": {"tile_length": 100}})
    assert pickle.loads(pickle.dumps(unsat(TOO_BIG))).findings == first.findings


def test_every_rule_on_a_constraint_offers_the_nearest_repairs():
    rules = rule_book().triggered_by("constraint")
    assert rules
    assert [rule.cause for rule in rules if "nearest_repairs" not in [fix.function for fix in rule.fixes]] == []


def test_too_few_tiles_are_blamed_on_ub():
    report = unsat(VECTOR | {"total_length": 2**22, "fixed": {"block_dim": 8, "tile_num": 4, "buf_num": 2}})
    assert causes(report) == ["ub-overflow"]
    assert report.findings[0].facts["bytes_needed"] == 3 * 2 * (2**22 // (8 * 4 * 2)) * 2
    assert "has a tail" in word(report.findings[0].fixes[0].kernel_change)


def test_too_many_cores_are_one_conflict():
    assert causes(unsat(MATMUL | {"fixed": {"used_core_num": 48}})) == ["matmul-core-limit"]


def test_a_product_of_three_fields_is_blamed_on_a_buffer_and_gets_the_nearest_bound():
    report = unsat(MATMUL | {"require": ["base_m * base_n * base_k >= 8000000"]})
    assert causes(report)[0] in ("l0a-overflow", "l0b-overflow", "l0c-overflow")
    assert report.repair.patch == {"require": [f"base_m * base_n * base_k >= {176 * 176 * 176}"]}


def test_a_limit_that_the_document_set_is_not_passed_off_as_the_chips():
    message = word(unsat(MATMUL | {"L0C_SIZE": 128}).findings[0].message)
    assert message.endswith("That limit is the document's own L0C_SIZE; Ascend910B4-1 has 131072.")


def test_a_nearest_pin_that_would_crawl_is_not_the_repair():
    report = unsat(VECTOR | {"total_length": 16 * 1000003, "handles_tails": False, "fixed": {"block_dim": 40}})
    assert report.repair.patch == {"handles_tails": True}
    assert {"fixed": {"block_dim": 1}} in patches(report.findings[0])


def test_a_buffer_that_is_a_little_too_large_shrinks_a_little():
    report = unsat(MATMUL | {"kernel": "mix", "ub_buffers": [{"name": "t", "bytes": 100000, "count": 2}]})
    assert {"ub_buffers": [{"name": "t", "bytes": 196352 // 2, "count": 2}]} in patches(report.findings[0])


@pytest.mark.parametrize("field", all_result_fields())
def test_a_change_to_any_field_says_what_the_kernel_must_do(field):
    change = word(fix_of([DocumentEdit("value", ("fixed", field), field, 4, 2)], {}, {}, True).kernel_change)
    assert change.startswith(f"{field} 4 becomes 2: ")


def test_a_long_question_ends_when_the_job_is_cancelled():
    graph = {}
    unknowns = {name: unknown(graph, name, 2, 2**40) for name in "ab"}
    factoring = unknowns["a"] * unknowns["b"] == (2**61 - 1)
    polls = iter([False, False])

    def should_stop():
        if next(polls, True):
            raise Cancelled

    with pytest.raises(Cancelled):
        z3_solver.Z3Solver(unknowns).decide_unless(should_stop, [factoring], effort=0)


def test_a_conflict_with_the_search_space_does_not_claim_that_no_tiling_exists():
    document = {"type": "matmul", "M": 512, "N": 512, "K": 512}
    searched = solve(document | {"fixed": {"step_ka": 2, "step_kb": 3}}).findings[0]
    impossible = solve(document | {"fixed": {"base_m": 256, "base_n": 256}}).findings[0]
    assert word(searched.message).startswith("No tiling in the space searched has")
    assert word(impossible.message).startswith("No tiling can have")


def test_base_k_is_never_sent_to_set_fix_split():
    pins = {"base_m": 128, "base_n": 256, "base_k": 256}
    fixes = solve({"type": "matmul", "M": 4096, "N": 4096, "K": 4096, "fixed": pins}).findings[0].fixes
    assert any("set_baseK" in word(fix.kernel_change) for fix in fixes if "base_k" in fix.patch["fixed"])


def test_hundreds_of_buffers_still_get_a_reason():
    buffers = [{"name": f"b{index}", "bytes": f"base_m * base_n * 4 + {index}"} for index in range(220)]
    report = solve({"type": "matmul", "M": 512, "N": 512, "K": 512, "ub_buffers": buffers})
    assert (report.status, report.findings[0].cause) == ("unsat", "ub-overflow")


def test_a_repair_that_needs_more_time_than_the_limit_raises_the_limit():
    document = {"type": "matmul", "M": 4096, "N": 4096, "K": 4096, "timeout_ms": 2, "fixed": {"base_m": 100}}
    report = solve(document)
    assert report.status == "unsat" and report.repair.patch["timeout_ms"] > 2
    assert solve(apply_patch(document, report.repair.patch)).status == "ok"


def test_very_many_buffers_are_shrunk_together():
    buffers = [{"name": f"b{index}", "bytes": 4096} for index in range(60)]
    document = {"type": "vector", "total_length": 100000, "ub_buffers": buffers, "timeout_ms": 0}
    report = solve(document)
    assert word(report.findings[0].fixes[0].title) == "Shrink 60 of the buffers"
    assert solve(apply_patch(document, report.repair.patch)).status == "ok"
