"""Every layout, as the profilers write it and as people save it again."""

import gzip
import io

import pytest

from tests.profiles.writing import launch, summary, task
from tiling_tui.core.source import Source
from tiling_tui.jobs.profile import diagnose_profile
from tiling_tui.logs.files import Stream
from tiling_tui.profiles import tasks
from tiling_tui.profiles.runs import RunReader

RUN = summary(
    task(90, "Sort", "64,64", "64,64", vector=0.1, mte2=0.2),
    task(30, "Sort", "64,64", "64,64", vector=0.5, mte2=0.4, start=100),
    task(29, "Sort", "64,64", "64,64", vector=0.5, mte2=0.4, start=200),
    task(1200.5, "Sort", "8,8", "8,8", name="排序", vector=0.9, start=300),
    task(9000, name="hcom_allReduce__1_0", core="COMMUNICATION", start=2000),
    task(8000, name="aclnnCopy_ViewCopyAiCpu_ViewCopy", core="AI_CPU", start=12000),
)


def kernels(*tables):
    return diagnose_profile(tables).fields["kernels"]


def causes(*tables):
    return [found.cause for found in diagnose_profile(tables).findings]


def saved(tmp_path, tables):
    for table in tables:
        (tmp_path / table.name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / table.name).write_text(table.text, encoding="utf-8")
    return tmp_path


def test_calls_are_grouped_by_name_and_shapes_and_the_slow_first_one_does_not_count():
    long, short = kernels(RUN)
    assert (long["name"], long["calls"], long["block_dim"], long["achievable_us"]) == ("排序", 1, 40, None)
    assert (short["calls"], short["duration_us"], short["total_us"]) == (3, 30, 149)
    assert short["ratios"] == {"aiv": {"vector": 0.5, "scalar": 0, "mte2": 0.4, "mte3": 0}}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("gbk"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: f"```csv\n{text}```\n".encode(),
        lambda text: text.replace("1200.5", '"1,200.5"').encode(),
        lambda text: text.rstrip().encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_table_that_was_saved_again_reads_the_same(save):
    report = diagnose_profile([Stream("any name", io.BytesIO(save(RUN.text)))])
    assert report.fields["kernels"] == kernels(RUN) and "profile-rows-skipped" not in [f.cause for f in report.findings]


@pytest.mark.parametrize(
    ("cell", "time_us"),
    [("1,5", 1.5), ("1.234", 1.234), ("1.234,5", 1234.5), ("1\u00a0234,5", 1234.5), ("1.234.567", 1234567)],
)
def test_semicolons_come_with_decimal_commas(cell, time_us):
    text = f"Name;Accelerator Core;Duration（us）;Wait Time(us)\nadd;AI_CORE;{cell};0\n"
    assert kernels(Source("x.csv", text))[0]["duration_us"] == time_us


def test_a_line_ending_may_be_cut_between_chunks():
    data, reader = RUN.text.replace("\n", "\r\n").encode(), RunReader()
    first = data.index(b"\r") + 1
    reader.read("x.csv", [data[:first], *(data[at : at + 1] for at in range(first, len(data)))])
    assert [(kernel.name, kernel.evidence.line) for kernel in reader.run().kernels[:1]] == [("排序", 5)]


def test_the_same_tasks_in_two_tables_count_once_and_slices_add_up():
    details = Source("kernel_details.csv", RUN.text.replace("Op Name", "Name").replace("Task Type", "Accelerator Core"))
    later = summary(task(31, "Sort", "64,64", "64,64", start=50000), name="op_summary_slice_1.csv")
    assert [kernel["calls"] for kernel in kernels(RUN, details)] == [1, 3]
    assert [kernel["calls"] for kernel in kernels(RUN, details, later)] == [1, 4]


def test_at_level_0_communication_shows_only_in_the_name():
    text = "Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us)\n"
    text += "".join(f"{name},N/A,N/A,1,5,0\n" for name in ("hcom_broadcast_1", "N/A", "x_CopyAiCpu_Copy", "add"))
    assert [kernel["name"] for kernel in kernels(Source("x.csv", text))] == ["add"]


@pytest.mark.parametrize(("columns", "soc"), [("{}_ratio", "Ascend310P3"), ("{}_exe_ratio", "Ascend310B1")])
def test_a_chip_with_one_kind_of_core_has_one_side(columns, soc):
    ratios = ",".join(columns.format(pipe) for pipe in ("vec", "mac", "scalar", "mte2"))
    text = f"Op Name,Task Type,Task Duration(us),Block Dim,aicore_time(us),total_cycles,{ratios}\n"
    fields = diagnose_profile([Source("x.csv", f"{text}add,AI_CORE,20,1,19,21850,0.1,0,0.4,0.5\n")]).fields
    assert fields["kernels"][0]["ratios"] == {"core": {"cube": 0, "vector": 0.1, "scalar": 0.4, "mte2": 0.5}}
    assert fields["soc"] == soc


def test_a_row_with_a_cell_missing_gives_its_time_but_no_ratios():
    row = task(30, "Sort", "64", "64", vector=0.5).replace("N/A,0,", "N/A,")
    assert [(kernel["duration_us"], kernel["ratios"]) for kernel in kernels(summary(row))] == [(30, {})]


def test_a_row_whose_time_moved_to_another_column_is_left_out():
    row = task(30, "Sort", "64", "64", vector=0.5).replace("1.000\t,", "")
    assert kernels(summary(row)) == [] and "profile-rows-skipped" in causes(summary(row))


def test_a_file_that_ends_within_a_time_is_not_misread():
    cut = Source("x.csv", RUN.text[: RUN.text.index("1200.5") + 2])
    assert [kernel["calls"] for kernel in kernels(cut)] == [3] and "profile-rows-skipped" in causes(cut)


def test_beyond_the_limit_the_longest_kernels_are_kept_and_the_rest_are_named(monkeypatch):
    monkeypatch.setattr(tasks, "MOST_KERNELS", 3)
    run = summary(*(task(10 + index * 7 % 20, "Sort", str(index + 1), start=index) for index in range(20)))
    report = diagnose_profile([run])
    assert [kernel["duration_us"] for kernel in report.fields["kernels"]] == [29, 28, 27]
    assert report.fields["total_us"] == 390 and report.findings[0].facts["rows"] == 17


def test_a_spreadsheets_row_of_totals_is_no_core():
    basic, pipes = launch(cores_us=[90] * 40, vector=0.9)
    total = pipes.text.splitlines()[1].replace("0,vector0", "Total,").replace(",90,", ",3600,")
    assert causes(basic, Source(pipes.name, pipes.text + total))[:2] == ["profile-rows-skipped", "at-compute-limit"]


def test_the_sides_of_a_mix_kernel_are_never_pooled():
    (kernel,) = kernels(*launch(500, blocks=20, vector=0.7, scalar=0.3, idle_cube=True))
    assert (kernel["ratios"]["aic"]["scalar"], kernel["ratios"]["aiv"]["scalar"]) == (0.97, 0.3)


def test_launches_in_their_own_folders_are_calls_of_one_kernel(tmp_path):
    times = {90: 0.1, 50: 0.5, 49: 0.6}
    tables = [t for us, share in times.items() for t in launch(us, vector=share, folder=f"OPPROF_1/my_kernel/{us}")]
    (kernel,) = kernels(saved(tmp_path, tables))
    assert (kernel["calls"], kernel["duration_us"], kernel["ratios"]["aiv"]["vector"]) == (3, 50, 0.5)


def test_renamed_tables_in_one_folder_find_their_launch():
    tables = [
        Source(table.name.replace(".csv", f"_{name}.csv"), table.text)
        for name, share in (("old", 0.2), ("new", 0.8))
        for table in launch(100 * (1 - share), vector=share, name=name)
    ]
    found = {kernel["name"]: kernel["ratios"]["aiv"]["vector"] for kernel in kernels(*tables[::2], *tables[::-2])}
    assert found == {"old": 0.2, "new": 0.8}


def test_a_log_beside_the_tables_is_handed_back_but_the_profilers_own_files_are_not(tmp_path):
    others = [Source("run.log", "error code is 507035"), Source("OPPROF_1/dump/op.log", "[ERROR] no matter")]
    folder = saved(tmp_path, [*launch(90, vector=0.9, folder="OPPROF_1"), *others])
    assert diagnose_profile([folder]).detail.other_logs == (folder / "run.log",)
