from tests.interpreter.running import machine, result
from tiling_tui.interpreter.provenance import exact_of, loss_of, origin_of


def steps_behind(origin):
    return [origin] * bool(origin.place) + [step for parent in origin.parents for step in steps_behind(parent)]


def test_a_loss_follows_the_number():
    value = result("uint16_t n = 65536 + 64;\n struct S { uint64_t a; } s{n * 2u}; return s.a + 1;")
    loss = loss_of(value)
    assert (value, exact_of(value)) == (129, 131201)
    assert (loss.place.line, loss.exact, loss.kept, loss.kind, loss.name) == (2, 65600, 64, "narrowed", "n")


def test_a_wrap_that_is_undone_is_no_loss():
    assert loss_of(result("uint32_t a = 1, b = 2; return a - b + 5;")) is None
    assert loss_of(result("uint32_t n = 33; return (n + 31) & ~31;")) is None


def test_a_wrap_in_skipped_turns_is_found_at_its_first_turn():
    m = machine("void f() { for (uint32_t i = 0; i < 5000000; i++) see(i * 1000); }")
    m.call("f")
    assert next(loss for value, *_ in m.state if (loss := loss_of(value))).exact == 4294968000


def test_a_traced_number_names_its_lines_and_literals():
    code = "#define PARTS 6\nint Tile(int ub) {\n return ub / PARTS; }\n"
    code += "int f() {\n int ub = 600;\n int unused = 1;\n return Tile(ub); }"
    steps = steps_behind(origin_of(machine(code, traced=True).call("f")))
    assert {(step.place.line, step.place.text) for step in steps if not step.name} == {(1, "6"), (5, "600")}
    assert [(step.name, step.value) for step in steps if step.name][:2] == [("f", 100), ("Tile", 100)]
