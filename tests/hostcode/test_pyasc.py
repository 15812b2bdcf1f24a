"""pyasc as people write it, down to the calls that it makes."""

# One case to a line reads best.
# ruff: noqa: E501

from textwrap import indent

import pytest

from tests.hostcode.following import calls_in, trace_of
from tiling_tui.interpreter.places import BadSyntax

MAKE = "host.MultiCoreMatmulTiling(host.get_ascendc_platform())"


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("x = 2 ** 3", 8),
        ("x = -(-15 // 2)", 8),
        ("x = math.ceil(15 / 2)", 8),
        ("x: int = min(8, 16) if 1 < 2 <= 3 else 0", 8),
        ("x = None or 8", 8),
        ("x, w = divmod(17, 2)", 8),
        ("x = ((1, 2) + (8,))[2]", 8),
        ("x = 8 if all(v % 2 == 0 for v in (2, 4)) and not any([0]) else 1", 8),
        ("x = SimpleNamespace(a=8).a", 8),
        ("class S(NamedTuple):\n    a: int\n    b: int = 8\nx = max(*S(1))", 8),
        ("w = x = 4\nx += w", 8),
        ("w, (v, x) = 1, (2, 8)", 8),
        ("shape = (1, 8)\nx = shape[-1]", 8),
        ("shape = (8, 1, 2)\nx, w = shape[:2]", 8),
        ("c = {'a': 1}\nc['b'] = 8\nx = c['b']", 8),
        ("x = dict(a=8).get('a') + {}.get('b', 0)", 8),
        ("x = sum([v * 2 for v in range(4) if v % 2])", 8),
        ("x = max(v for v in (4, 8, 12) if 16 % v == 0)", 8),
        ("x = 64\nwhile x > 10:\n    x //= 2", 8),
        ("for x in (32, 8, 4):\n    if x < 10:\n        break\nelse:\n    x = 1", 8),
        ("for x in (32, 16):\n    if x < 10:\n        break\nelse:\n    x = 8", 8),
        ("up = lambda a, b=4: (a + b - 1) // b * b\nx = up(5)", 8),
        ("def f(*a, **k):\n    return a[1] * k['z']\nx = f(1, 2, z=4)", 8),
        ("x = 1\ndef f():\n    global x\n    x = 8\nf()", 8),
        ("x = 8\ndef f():\n    x = 1\nf()", 8),
        ("@dataclass\nclass C:\n    a: int\n    b: int = 4\nc = C(a=2)\nx = c.a * c.b", 8),
        ("class C:\n    A = 2\n    def __init__(self, b):\n        self.b = b\n    @property\n"
         "    def both(self):\n        return self.A * self.b\nx = C(4).both", 8),
        ("class E(IntEnum):\n    A = 8\nx = E.A.value", 8),
        ("match 'b':\n    case 'a':\n        x = 1\n    case 'b' | 'c':\n        x = 8\n    case _:\n        x = 2", 8),
        ("x = 8 if torch.float16 in (asc.float16, asc.bfloat16) else 1", 8),
        ("x = host.get_ascendc_platform().get_core_num_aic()", 20),
        ("说明 = '中文'; x = 8  # 注释", 8),
        ("x = int(os.environ.get('CORES', 8))", "?x"),
        ("w, x = a.shape", "?x"),
        ("args = parser.parse_args()\nx = args.cores", "?x"),
        ("x = 1\nif torch.npu.is_available():\n    x = 8", "?x"),
        ("x = 9 ** 9 ** 9", "?x"),
        ("from settings import CORES as x", "?CORES"),
    ],
)  # fmt: skip
def test_values(before, expected):
    assert calls_in(f"{before}\nt = {MAKE}\nt.set_dim(x)\nt.get_tiling(out)", "op.py") == [f"set_dim({expected})"]


@pytest.mark.parametrize(
    "code",
    [
        f"def gen(n):\n    t = {MAKE}\n    t.set_dim(n)\n    t.get_tiling(out)\nif __name__ == '__main__':\n    gen(n=8)",
        f"def gen(n=8):\n    t = {MAKE}\n    t.set_dim(dim=n)\n    assert t.get_tiling(out) == 0",
        f"def setup(o):\n    o.set_dim(*[8])\ndef gen():\n    t = {MAKE}\n    setup(t)\n    print(f'{{t.get_tiling(out)}}')",
        f"class G:\n    def __init__(self):\n        self.t = {MAKE}\n    def run(self):\n"
        "        self.t.set_dim(**{'dim': 8})\n        return self.t.get_tiling(out)",
        "from asc.lib.host import MultiCoreMatmulTiling as T\nt = T(p)\nt.set_dim(8)\nt.get_tiling(out)",
        f"@asc.jit\ndef kernel(a):\n    t.set_org_shape(1, 1, 1)\nt = {MAKE}\nt.set_dim(8)\nt.get_tiling(out)\nkernel[8](a)",
        indent(f"t = {MAKE}\nt.set_dim(8)\nt.get_tiling(out)\nreturn out", "    "),
        f"```python\nt = {MAKE}\ntry:\n    t.set_dim(8)\nfinally:\n    t.get_tiling(out)\n```",
    ],
)  # fmt: skip
def test_ways_to_hold_and_pass_the_object(code):
    assert calls_in(code, "pasted") == ["set_dim(8)"]


def test_a_setter_chosen_by_name_is_not_guessed():
    assert calls_in(f"t = {MAKE}\ngetattr(t, name)(8)\nt.get_tiling(out)", "op.py") == ["<passed-on>"]
    assert calls_in(f"t = {MAKE}\nlater = t.set_dim\nlater(8)\nt.get_tiling(out)", "op.py") == ["<unreadable>"]


def test_nothing_is_run(tmp_path):
    marker = tmp_path / "ran"
    code = f"open({str(marker)!r}, 'w').close()\nt = {MAKE}\nt.set_dim(eval('8'))\nt.get_tiling(out)"
    assert calls_in(code, "op.py") == ["set_dim(?eval('8'))"]
    assert not marker.exists()


def test_writes_use_pyascs_field_names():
    code = f"t = {MAKE}\nout = asc.adv.TCubeTiling()\nt.get_tiling(out)\nout.step_k_a, out.base_k = 4, 64"
    (attempt,) = trace_of(code, "op.py").attempts
    assert [(write.field, write.operand.value) for write in attempt.writes] == [("stepka", 4), ("basek", 64)]


def test_a_syntax_error_has_its_line():
    with pytest.raises(BadSyntax) as raised:
        trace_of("    x = 1\n    y = = 2\n", "op.py")
    assert raised.value.line == 2
