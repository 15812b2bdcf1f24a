"""A MatMul's project and a range's bucket table. The kernel's arithmetic is run in test_emit.py."""

import re

import pytest

from tiling_tui.jobs.emit import solved_project
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.bucket_code import bucket_code

SHAPE = {"type": "matmul", "soc": "910B3", "M": 1000, "N": 256, "K": 512}


def written(**fields):
    files = solved_project(solve(SHAPE | fields).detail).files
    return files["op_host/matmul_custom.cpp"], files["op_kernel/matmul_custom.cpp"]


def test_the_table_has_a_row_for_each_bucket():
    fields = {"M": [1, 128, 4096], "N": 2048, "tolerance": 0.01}
    buckets, (host, _) = solve(SHAPE | fields).fields["buckets"], written(**fields)
    assert len(buckets) > 1
    assert re.findall(r"if \(M <= (\d+)\)", host) == [str(bucket["to"]) for bucket in buckets[:-1]]


@pytest.mark.parametrize(
    ("fields", "in_host", "in_kernel"),
    [
        ({}, "platform.GetCoreNumAic()", "KERNEL_TYPE_AIC_ONLY"),
        ({"kernel": "mix"}, "tiling.set_cores(blocks * 2);", "KERNEL_TYPE_MIX_AIC_1_2"),
        ({"trans_a": True, "trans_b": True}, "K = a.GetDim(0);", "mm.SetTensorB(b[n * K], true);"),
        ({"batch": 64, "M": 32}, "M = a.GetDim(1);", "job < batch * shares"),
        ({"b_format": "NZ"}, "N % 16 != 0 || K % 16 != 0", "CubeFormat::NZ"),
        ({"extended": True, "fixed": {"single_core_k": 256}}, "EnableMultiCoreSplitK(true)", "Zero C"),
        ({"soc": "310P3"}, "set_shareUbSize(choice.shareUbSize)", "SetLocalWorkspace"),
    ],
)
def test_host_and_kernel_agree_on_what_the_problem_needs(fields, in_host, in_kernel):
    host, kernel = written(**fields)
    assert in_host in host and in_kernel in kernel
    entry = re.search(r"void matmul_custom\((.*?)\)", kernel, re.S)[1]
    assert re.findall(r'(?:In|Out)put\("(\w+)"\)', host) == re.findall(r"GM_ADDR (\w+)", entry)[:-2]
    assert set(re.findall(r"choice\.(\w+)", host)) == set(re.findall(r"^    int64_t (\w+);", host, re.M))


def test_the_python_table_gives_each_buckets_tiling():
    solved = solve(SHAPE | {"M": [1, 100, 3000]})
    exec(bucket_code(solved.detail.reading.problem, solved.detail.ranged.buckets, "pyasc"), names := {})
    assert names["choose"](3000).items() - {("M", 3000)} <= {
        (f, solved.fields[f]) for f in names["choose"](1) if f != "M"
    }
    with pytest.raises(ValueError, match="M = 3001"):
        names["choose"](3001)
