import io

from tests.profiles.writing import launch, summary, task
from tiling_tui.jobs.profile import diagnose_profile
from tiling_tui.logs.files import Stream
from tiling_tui.render.documents import json_text, report_document
from tiling_tui.render.profile_text import profile_paragraphs

_LAUNCH = launch(cores_us=[90, 30, 31], mte2=0.7, vector=0.2, mte2_gib_s=3, conflicts=0.2, copies=9, copy_bytes=512)
_RUN = summary(
    task(40, "Gelu", "64,64", "64,64", vector=0.5, mte2=0.4),
    task(30, "Transpose", "8,512,64;3", "8,64,512", side="aic", cube=0.2, mte2=0.9, start=50),
    task(900, name="hcom_allReduce_1", core="COMMUNICATION", start=90),
)
_BETWEEN_TABLES = b"\n====\n"

SEEDS = [
    _BETWEEN_TABLES.join(table.text.encode() for table in _LAUNCH),
    _LAUNCH[1].text.encode("utf-16"),
    _RUN.text.encode(),
    _RUN.text.replace(",", ";").replace("\n", "\r\n").encode("gbk"),
]


def feed(data):
    tables = [Stream(f"{index}.csv", io.BytesIO(part)) for index, part in enumerate(data.split(_BETWEEN_TABLES))]
    report = diagnose_profile(tables, baseline=_LAUNCH)
    json_text(report_document(report))
    list(profile_paragraphs(report, 79))
