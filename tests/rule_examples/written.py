from tiling_tui.jobs.solve import solve
from tiling_tui.operators.project import NotWritable, project_of


def run(content):
    solved = solve(content).detail
    try:
        return project_of(solved.reading.problem, solved.best.tiling).findings
    except NotWritable as refusal:
        return [refusal.finding]
