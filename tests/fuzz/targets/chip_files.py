"""CANN's .ini files, saved probes and platform_info's output."""

import json

from tests.probe import samples
from tests.probe.fuzzing import feed_to_probe as feed
from tiling_tui.core.source import Source
from tiling_tui.jobs.probe import probe
from tiling_tui.render.documents import report_document

__all__ = ["SEEDS", "feed"]

HOST = {
    "arch": "aarch64",
    "glibc": "2.28",
    "host": {"os": "Kylin", "container": True, "cpu": "Kunpeng-920", "cores": 192, "core_limit": 1.5, "memory_mb": 9},
    "cann": {"home": "/usr/local/Ascend/cann", "version": "9.0.0"},
}
SAVED = report_document(probe(Source("seed", samples.DUO_INFO))) | HOST

SEEDS = [
    samples.chip_file().encode(),
    samples.chip_file("Ascend999", "Ascend9", "AICore").encode(),
    json.dumps(SAVED).encode(),
    b"SoC: Ascend910B1\naic_core_num: 24\nUB size (bytes) = 196,352\nL2_SIZE 192 MB\n",
    b'{"aic_core_num": 20, "memory": {"L1_SIZE": 524032}}',
]
