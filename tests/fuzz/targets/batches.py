import io
from itertools import islice

from tiling_tui.inputs.batch import read_batch
from tiling_tui.inputs.problem import read_problem

SEEDS = [
    b'{"type": "vector", "total_length": 64}\n\n# comment\n{"type": "matmul", "M": 1}\r\n',
    b'[\n {"type": "reduce", "rows": 4, "cols": 8},\n {"type": "pdist"}\n]',
    b'Shapes\nid,M,N,K,fixed.base_m,require,L1_SIZE (KiB)\na,"1,024",64,32,16,"[""M > 1""]",512\n"b\nc",1,2,3,,,\n',
    "total_length\tdtype\r\n4096\tfp16\r\n".encode("utf-16"),
]


def feed(data):
    sources = list(read_batch(io.BytesIO(data), "shapes"))
    for source in islice(sources, 20):
        read_problem(source)
