import io
import json
import pickle

import pytest

from tests.inputs.documents import causes
from tiling_tui.inputs.batch import read_batch
from tiling_tui.inputs.files import PROBLEM_LIMIT
from tiling_tui.inputs.problem import read_problem

PROBLEMS = [{"type": "matmul", "M": 1024, "N": 64, "K": 32}, {"type": "matmul", "M": 16, "N": 48, "K": 80}]
TABLE = "type,M,N,K\nmatmul,1024,64,32\nmatmul,16,48,80\n"
LINES = "".join(json.dumps(problem) + "\n" for problem in PROBLEMS)


class Trickle(io.BytesIO):
    """A pipe that delivers one byte at a time."""

    def read1(self, size):
        return self.read(1)


def readings(content, stream=io.BytesIO):
    data = content if isinstance(content, bytes) else content.encode()
    return [read_problem(pickle.loads(pickle.dumps(source))) for source in read_batch(stream(data), "shapes")]


@pytest.mark.parametrize("stream", [io.BytesIO, Trickle])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.encode("utf-16"),
        "# layer 3\n\n" + LINES.replace("\n", "\r\n\r\n"),
        json.dumps(PROBLEMS),
        json.dumps(PROBLEMS, indent=2),
        TABLE.rstrip(),
        TABLE.encode("utf-8-sig"),
        TABLE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        TABLE.replace("\n", "\r"),
        "Shapes by M, N, K\n" + TABLE.replace("32\n", "32\n\nK,N,M\n").replace("matmul,16,48,80", "80,48,16"),
        "sep=;\n" + TABLE.replace(",", ";"),
        ("第三层的 M N K\n,,,\n" + TABLE.replace(",", "，", 5) + ",,,\n").encode("gbk"),
        'm, n, k (depth),\n"1,024", 64, 32,\nm, n, k (depth),\n16, 48, 80.0,\n',
        ',M,N,K,dtype,_note\n0,1024,64,32,N/A,"two\nlines"\n1,16,48,80,,5" wide\n',
        "| M | N | K |\n|---|---|--:|\n| 1024 | 64 | 32 |\n| 16 | 48 | 80 |\n",
        "# M N K\n1024  64 32\n# small\n16 48 80\n",
    ],
)
def test_a_batch_as_people_save_it_reads_like_the_clean_one(content, stream):
    assert [(causes(r), r.canonical) for r in readings(content, stream)] == [([], problem) for problem in PROBLEMS]


def test_a_bad_line_gets_its_own_error_and_the_rest_go_on():
    found = readings(f"not json\n{LINES}{{\n{' ' * PROBLEM_LIMIT}{LINES}")
    assert list(map(causes, found)) == [["input-syntax"], [], [], ["input-syntax"], ["input-too-large"], []]
    assert found[3].findings[0].evidence[0].line == 4


def test_a_bad_row_is_quoted_as_written_with_its_line():
    found = readings('Shapes\nM,N,K\n1,024,64,32\n"16,48,80\n16,x,80\n16,48,80\n')
    assert list(map(causes, found)) == [["input-syntax"], ["input-syntax"], ["value-invalid"], []]
    assert [r.findings[0].evidence[0][1:] for r in found[:3]] == [(3, "1,024,64,32"), (4, '"16,48,80'), (5, "16,x,80")]


def test_columns_for_pins_lists_and_units():
    header = "total_length,fixed.buf_num,temp_buf_dtypes,ub_buffers,UB_SIZE (KiB)\n"
    [reading] = readings(header + '4096,2,"fp32, fp16","[{""bytes"": 64}]",128\n')
    problem = reading.problem
    assert (problem.fixed, problem.temp_buf_dtypes) == ({"buf_num": 2}, ("float32", "float16"))
    assert (problem.ub_buffers[0].bytes.text, problem.hardware.UB_SIZE) == ("64", 131072)


def test_an_id_stays_the_text_that_it_is():
    ids = ["[/a]", "007", "none", "=1+1"]
    found = readings("id,total_length\n" + "".join(f"{name},64\n" for name in ids))
    assert [reading.canonical["id"] for reading in found] == ids


def test_a_column_given_twice_and_a_workbook_are_refused():
    assert list(map(causes, readings("M,N,K,K\n1,2,3,4\n"))) == [["field-repeated"]]
    assert list(map(causes, readings(b"PK\x03\x04\n\n"))) == [["input-unreadable"]]


def test_a_line_is_handed_over_before_the_next_is_read():
    stream = Trickle(LINES.encode())
    next(read_batch(stream, "pipe"))
    assert stream.tell() == LINES.index("\n") + 1
