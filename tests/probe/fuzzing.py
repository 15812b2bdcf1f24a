from tiling_tui.core.source import source_from
from tiling_tui.jobs.probe import probe
from tiling_tui.render.documents import json_text, report_document
from tiling_tui.render.probe_text import probe_paragraphs


def feed_to_probe(data: bytes) -> None:
    """All the way to both kinds of output, since a bad figure may only fail there."""
    report = probe(source_from("fuzz", data))
    json_text(report_document(report))
    list(probe_paragraphs(report))
