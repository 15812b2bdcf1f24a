"""C++ and pyasc host code, through the whole of `check`."""

from pathlib import Path

from tiling_tui.core.source import source_from
from tiling_tui.jobs.check_code import check_code
from tiling_tui.render.check_text import check_paragraphs
from tiling_tui.render.documents import json_text, report_document

_EXAMPLES = Path(__file__).parents[3] / "examples"

SEEDS = [
    *((_EXAMPLES / name).read_bytes() for name in ("op_host_tiling.cpp", "host_tiling.py")),
    b"""#define UP(a, b) (((a) + (b) - 1) / (b) * (b))
#if defined(BIG) && BIG > 1
#define CAT(a, ...) a##__VA_ARGS__
#endif
enum class Mode { A = 1, B };
template <typename T, int N = 16> struct Config { static constexpr int S = sizeof(T) * N; int m = 0, n{64}; };
class Tiler : public Base {
    Tiler(int m) : m_(m), mm_(platform) {}
    int Pick(int m) { switch (m) { case 1: return 16; default: break; } while (m > 256) m /= 2; return m; }
    MultiCoreMatmulTiling mm_; int m_;
};
bool Tiler::Run(Data* out) {
    const std::map<int, Config<half>> table = {{1, {32, 64}}};
    auto set = [&](int k) { mm_.SetShape(UP(m_, 16), table.at(1).n, k); };
    for (auto k : {64, 128}) { if (flag) continue; set(k); }
    mm_.SetFixSplit(Pick(m_), Config<float>::S > 8 ? 128 : -1);
    if (mm_.GetTiling(out->cube) != 0) { return false; }
    out->cube.set_baseK(512);
}
int main() { auto t = std::make_unique<Tiler>(100); t->Run(&data); }
""",
    b"""import asc
@dataclass
class Shape:
    m: int
    n: int = 64
    @property
    def sizes(self): return (self.m, self.n, 32)[:3]
def gen(shape, *rest, **options):
    t = host.MatmulApiTiling(p)
    t.set_shape(*shape.sizes)
    for side in [s for s in range(16, 99, 16) if s > options.get("low", 0)]:
        if side in (48, x): break
    else:
        side = -1
    t.set_fix_split(base_m_in=side)
    assert t.get_tiling(out) == 0
    out.base_k, out.step_m = 4096, 2
gen(Shape(128), low=20)
""",
]


def feed(data: bytes) -> None:
    report = check_code(source_from("<paste>", data))
    json_text(report_document(report))
    check_paragraphs(report)
