"""A large file reads as the same calls as its tiling code alone."""

from tests.hostcode.following import calls_in
from tiling_tui.interpreter.pruning import PRUNED_ABOVE_CHARACTERS, pruned

COPIES = PRUNED_ABOVE_CHARACTERS // 40

CPP = """#define TWICE(x) Twice(x)
namespace op {
constexpr int A = 1, ROWS = 32;
int depth = 64;
static const int TABLE[] = {16, 48};
inline int Twice(int x) { return 2 * x; }
%s
void Elsewhere() { depth = Read(); }
void Gen(int n) { MatmulApiTiling mm(p); mm.SetShape(TWICE(ROWS), n, depth); mm.GetTiling(t); }
}
int main() { op::Gen(op::TABLE[1]); }
"""
PYASC = """ROWS = 32
def twice(x):
    return 2 * x
%s
def gen(n):
    t = host.MatmulApiTiling(p)
    t.set_shape(twice(ROWS), n, 8)
    t.get_tiling(out)
def main():
    gen(48)
"""


def test_cpp():
    filler = "".join(
        f'// {{\nconst int V{i} = 1;\nint F{i}(int a) {{ if (a) {{ puts("}}"); }} }}\n' for i in range(COPIES)
    )
    assert calls_in(CPP % filler) == calls_in(CPP % "") == ["SetShape(64, 48, ?depth)"]
    assert "puts" not in pruned(CPP % filler, "cpp")


def test_pyasc():
    filler = "".join(f'V{i} = 1\ndef f{i}(a):\n    """About it."""\n\n    return print(a)\n' for i in range(COPIES))
    assert calls_in(PYASC % filler, "op.py") == calls_in(PYASC % "", "op.py") == ["set_shape(64, 48, 8)"]
    assert "print" not in pruned(PYASC % filler, "pyasc")
