"""Every file is either read or named."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile

import pytest

from tests.logs.writing import RAISED, UB_OVERRUN, causes, dump, joined, report_on
from tiling_tui.jobs.diagnose import diagnose

FAULT = joined([RAISED, *dump(UB_OVERRUN)]).encode()


def tar(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def gzipped(times):
    return gzip.compress(gzipped(times - 1)) if times else FAULT


def named(report):
    warnings = [found.facts for found in report.findings if found.severity == "warning"]
    return {os.path.basename(name) for facts in warnings for name in facts.get("files", [facts.get("file")])}


READ = {
    "bzip2 -1": bz2.compress(FAULT, 1),
    "xz": lzma.compress(FAULT),
    "lzma": lzma.compress(FAULT, lzma.FORMAT_ALONE),
    "zip": zipped({"a.log": b"fine\n", "b.log": FAULT}),
    "tar of gz": gzip.compress(tar({"./a.log.gz": gzip.compress(FAULT)})),
    "zip in a tar": lzma.compress(tar({"inner.zip": zipped({"a.log": FAULT.decode().encode("utf-16")})})),
    "a hole first": bytes(300_000) + FAULT,
    "a few zeros within": b"start\0\0\0\n" + FAULT,
}
NAMED = {
    "zstd": b"\x28\xb5\x2f\xfd" + FAULT,
    "a broken zip": zipped({"a.log": FAULT})[:-30],
    "a broken xz": lzma.compress(FAULT)[:40],
    "a cut tar": tar({"a.txt": b"fine\n" * 400, "b.log": FAULT})[:1000],
    "packed too often": gzipped(9),
    "binary": bytes(range(256)) * 4 + FAULT,
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "run.log").write_text("step 1 done\n")
    return tmp_path / "logs"


@pytest.mark.parametrize("form", READ)
def test_it_is_read_in_a_folder_and_from_a_stream(folder, form):
    (folder / "thing").write_bytes(READ[form])
    for report in (diagnose([folder]), diagnose([folder / "thing"]), report_on(READ[form])):
        assert [found.cause for found in report.findings] == ["ub-out-of-bounds"]


@pytest.mark.parametrize("form", NAMED)
def test_what_cannot_be_read_is_named(folder, form):
    (folder / "thing").write_bytes(NAMED[form])
    assert "thing" in named(diagnose([folder]))


def test_evidence_names_the_member_of_an_archive():
    (found,) = report_on(tar({"plog/a.log": FAULT})).findings
    assert (found.evidence[0].file, found.evidence[0].line) == ("job.log/plog/a.log", 1)


def test_links_are_followed_once_even_in_a_circle(folder):
    (real := folder.parent / "real").mkdir()
    (real / "plog.log").write_bytes(FAULT)
    for name, target in (("plog", real), ("again", real), ("circle", folder)):
        (folder / name).symlink_to(target)
    (found,) = diagnose([folder]).findings
    assert (found.cause, "repeats" in found.facts) == ("ub-out-of-bounds", False)


def test_what_is_left_out_of_a_folder_is_named(folder):
    (folder / "kernel.cpp").write_bytes(FAULT)
    (folder / ".old").mkdir()
    (folder / "gone.log").symlink_to("nowhere")
    (folder / "in.tar").write_bytes(tar({"host.py": FAULT}))
    os.mkfifo(folder / "pipe")
    report = diagnose([folder])
    assert (causes(report), named(report)) == ([], {"kernel.cpp", ".old", "gone.log", "host.py", "pipe"})


def test_a_folder_that_cannot_be_listed_is_named(folder, monkeypatch):
    (folder / "closed").mkdir()
    listing = type(folder).iterdir

    def refusing(path):
        if path.name == "closed":
            raise PermissionError(13, "Permission denied")
        return listing(path)

    monkeypatch.setattr(type(folder), "iterdir", refusing)
    assert named(diagnose([folder])) == {"closed"}


def test_a_folder_of_source_code_is_no_all_clear(tmp_path):
    (tmp_path / "kernel.cpp").write_text("int x;")
    report = diagnose([tmp_path])
    assert (report.status, report.findings[0].fixes[0].commands) == ("error", ("tiling-tui check my_op/",))
