"""Writes made-up profiles in the profilers' layouts."""

from tiling_tui.core.source import Source

PIPES = {"aic": ("cube", "scalar", "mte1", "mte2", "mte3", "fixpipe"), "aiv": ("vector", "scalar", "mte2", "mte3")}
SUMMARY_HEADER = [
    "Device_id", "Model ID", "Task ID", "Stream ID", "Op Name", "OP Type", "OP State", "Task Type",
    "Task Start Time(us)", "Task Duration(us)", "Task Wait Time(us)", "Block Dim", "Mix Block Dim", "HF32 Eligible",
    "Input Shapes", "Input Data Types", "Input Formats", "Output Shapes", "Output Data Types", "Output Formats",
    "Context ID", "aicore_time(us)", "aic_total_cycles",
    *(f"aic_{p}_{s}" for p in ("mac", "scalar", "mte1", "mte2", "fixpipe") for s in ("time(us)", "ratio")),
    "aic_icache_miss_rate", "aiv_time(us)", "aiv_total_cycles",
    *(f"aiv_{p}_{s}" for p in ("vec", "scalar", "mte2", "mte3") for s in ("time(us)", "ratio")),
    "aiv_icache_miss_rate", "cube_utilization(%)",
]  # fmt: skip


def table(name, rows):
    """Each row is a dict; a cell that it lacks is NA, and every line ends with a comma."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, *([str(row.get(column, "NA")) for column in columns] for row in rows)]
    return Source(name, "".join(",".join(line) + ",\n" for line in lines))


def launch(us=None, cores_us=None, side="aiv", blocks=None, clock=1800, rated=1800, folder="prof", **figures):
    """The tables of `msprof op`. `figures` are the pipes' shares, and the few other counters that are read below."""
    blocks = blocks or len(cores_us or ()) or (20 if side == "aic" else 40)
    cores_us, us = cores_us or [us * 0.98] * blocks, us or max(cores_us) + 1
    kind = "mix" if figures.get("idle_cube") else "cube" if side == "aic" else "vector"
    basic = {"Op Name": figures.get("name", "my_kernel"), "Op Type": kind, "Task Duration(us)": us, "Block Dim": blocks}
    basic |= {"Mix Block Dim": blocks if kind == "mix" else "NA", "Current Freq": clock, "Rated Freq": rated}
    pipes, conflicts, memory = [], [], []
    for block, time_us in enumerate(cores_us):
        start = {"block_id": block, "sub_block_id": "cube0" if side == "aic" else "vector0"}
        start |= dict.fromkeys(("aic_time(us)", "aiv_time(us)"), "NA")
        start |= {f"{side}_time(us)": time_us, f"{side}_total_cycles": round(time_us * clock)}
        work_us = min(cores_us) if figures.get("equal_work") else time_us
        rate = {f"{side}_mte2_active_bw(GB/s)": figures.get("mte2_gib_s", "NA")}
        pipes.append(start | _pipes(side, time_us, work_us, figures) | rate)
        if figures.get("idle_cube"):
            waiting = {"block_id": block, "sub_block_id": "cube0", "aic_time(us)": time_us}
            pipes.append(waiting | _pipes("aic", time_us, time_us, {"scalar": 0.97, "cube": 0.003}))
        conflicts.append(start | {"aiv_vec_total_cflt_ratio": figures.get("conflicts")})
        if copies := figures.get("copies"):
            moved = {"aiv_mte2_instructions": copies + 1, "GM_to_UB_datas(KB)": copies * figures["copy_bytes"] / 1024}
            memory.append(start | moved)
    tables = {"OpBasicInfo": [basic], "PipeUtilization": pipes, "Memory": memory}
    tables["ResourceConflictRatio"] = conflicts if "conflicts" in figures else []
    return [table(f"{folder}/{name}.csv", rows) for name, rows in tables.items() if rows]


def _pipes(side, time_us, work_us, shares):
    cells = {}
    for pipe in PIPES[side]:
        column, busy_us = f"{side}_{pipe.replace('vector', 'vec')}", shares.get(pipe, 0) * work_us
        cells |= {f"{column}_time(us)": round(busy_us, 6), f"{column}_ratio": round(busy_us / time_us, 6)}
    return cells


def task(us, type="Abs", inputs="", outputs="", side="aiv", dtype="FLOAT16", start=1.0, **figures):
    """One row of an `op_summary`."""
    blocks, time_us = figures.get("blocks", 20 if side == "aic" else 40), us * 0.98
    core = figures.get("core", "AI_CORE" if side == "aic" else "AI_VECTOR_CORE")
    cells = dict.fromkeys(SUMMARY_HEADER, 0) | {"OP State": "dynamic", "HF32 Eligible": "NO", "Context ID": "N/A"}
    cells |= {"Op Name": figures.get("name", f"aclnn{type}_{type}"), "OP Type": type, "Task Type": core}
    cells |= {"Task Start Time(us)": f"{start:.3f}\t", "Task Duration(us)": us, "Block Dim": blocks}
    for part, shapes in (("Input", inputs), ("Output", outputs)):
        count = shapes.count(";") + 1
        cells[f"{part} Shapes"] = f'"""{shapes}"""' if shapes else "N/A"
        cells[f"{part} Data Types"] = ";".join([dtype] * count)
        cells[f"{part} Formats"] = figures.get(f"{part.lower()}_formats", ";".join(["ND"] * count))
    cells["aicore_time(us)" if side == "aic" else "aiv_time(us)"] = round(time_us, 3)
    cells[f"{side}_total_cycles"] = round(time_us * blocks * figures.get("clock", 1800))
    pipes = {column.replace("cube", "mac"): value for column, value in _pipes(side, time_us, time_us, figures).items()}
    return ",".join(str(pipes.get(column, cell)) for column, cell in cells.items())


def summary(*rows, name="op_summary.csv"):
    return Source(name, "\n".join([",".join(SUMMARY_HEADER), *rows]) + "\n")
