"""Writes logs in CANN's formats, and diagnoses them."""

import io

from tiling_tui.core.findings import errors
from tiling_tui.jobs.diagnose import diagnose
from tiling_tui.logs.files import Stream

UB_OVERRUN = ("0x4000000000000000", "0", "0")
MISALIGNED = ("0", "0x800", "0")
BAD_GM = ("0x800000", "0", "0")
NO_BITS = ("0", "0", "0")
RAISED = "RuntimeError: ACL stream synchronize failed, error code:507035"
KERNEL = "Scale_0123456789abcdef0123456789abcdef_7"


def header(core, words, chip=0):
    return (
        f"The error from device(chipId:{chip}, dieId:0), serial number is 5, there is an aivec error exception, "
        f"core id is {core}, error code = {words[0]}, dump info: pc start: 0x124000001000, current: 0x1240000010f0, "
        "vec error info: 0x11c0, aic error mask: 0x6500020bd00028c, para base: 0x12c100000400."
    )


def extend(words, sentence="Some new wording.", block=0):
    return (
        f"The extend info: errcode:({', '.join(words)}) errorStr: {sentence} "
        f"fixp_error0 info: 0x60, fixp_error1 info: 0x3, fsmId:0, blk:{block}, sublk:0, subErrType:4."
    )


def launch(kernel=KERNEL):
    return f"Aicore kernel execute failed, device_id=0, task_id=9, fault kernel_name={kernel}, program id=1."


def dump(words, cores=(3,), chip=0):
    return [
        line for block, core in enumerate(cores) for line in (header(core, words, chip), extend(words, block=block))
    ]


def plog(lines, pid=4242, time="2026-03-14-10:21:07.118.402"):
    return [f"[ERROR] RUNTIME({pid},python3):{time} [stream.cc:1475]{pid} GetError:{line}" for line in lines]


def joined(lines):
    return "\n".join(lines) + "\n"


def report_on(log, **options):
    """`log` is bytes, text or a list of lines."""
    content = joined(log) if isinstance(log, list) else log
    data = content if isinstance(content, bytes) else content.encode()
    return diagnose([Stream("job.log", io.BytesIO(data))], **options)


def causes(report):
    return [finding.cause for finding in errors(report.findings)]


def main_finding(log, **options):
    return report_on(log, **options).findings[0]
