import gzip
import io
from functools import cache

from tests.logs.writing import BAD_GM, NO_BITS, RAISED, dump, joined, launch, plog
from tiling_tui.logs.files import Stream, log_files
from tiling_tui.logs.log_findings import Setting, log_findings
from tiling_tui.logs.ranking import suspects
from tiling_tui.logs.scan import Scanner
from tiling_tui.render.plain_text import findings_text

SEEDS = [
    joined([RAISED, *dump(BAD_GM, (1, 2)), launch()]).encode(),
    joined(plog([*dump(("95", "340")), launch(), "GetArgsInfo:tilingKey = 3, blockDim=4"])).encode("utf-16"),
    gzip.compress(joined(["[ASSERT] Index 5 out of range[0 5)", *dump(NO_BITS), "retCode=0x31"]).encode(), mtime=0),
    "\x1b[31m错误码：507015\x1b[0m\\nerrorStr: timeout or trap error.\ncoreId( 0):  0x10  0\n".encode("gbk"),
    b"error: ub overflow, requires 2560000 bits while 1572864 bits available!\ngen tiling failed\nret=561999\n",
]

_scanner = cache(Scanner)


def feed(data):
    scanner = _scanner()
    seen = scanner.scan(log_files([Stream("fuzz.log", io.BytesIO(data))]), lambda _: None)
    findings_text(log_findings(suspects(seen, scanner.signatures), seen, Setting({}, None, ())))
