"""A tiling as code to paste into an operator, for any type."""

from tiling_tui.operators.problems import MatmulProblem, Problem, RowProblem, Tiling, VectorProblem

LANGUAGES = ("cpp", "pyasc")


def host_code(problem: Problem, tiling: Tiling, language: str) -> str:
    if language not in LANGUAGES:
        raise ValueError(f"language must be one of {', '.join(LANGUAGES)}, not {language!r}")
    # Imported on demand, so that one type does not pay for loading the others.
    if isinstance(problem, MatmulProblem):
        from tiling_tui.operators.matmul.emit import matmul_code

        return matmul_code(problem, tiling, language)
    if isinstance(problem, VectorProblem):
        from tiling_tui.operators.vector.emit import vector_code

        return vector_code(problem, tiling, language)
    from tiling_tui.operators.rows.emit import rows_code

    assert isinstance(problem, RowProblem)
    return rows_code(problem, tiling, language)
