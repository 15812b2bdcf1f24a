"""What a MatMul tiling asks of the kernel, for the comment that closes the host code."""

from collections.abc import Iterator

from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.matmul.constraints import share_facts
from tiling_tui.operators.matmul.layout import ROUND_ROBIN
from tiling_tui.problem.problems import MatmulProblem, Tiling
from tiling_tui.wording.catalogue import t, word


def kernel_notes(problem: MatmulProblem, tiling: Tiling) -> Iterator[str]:
    yield t("matmul.code.kernel")
    if tiling["launch_blocks"] != tiling["used_core_num"]:
        yield "- " + t("matmul.code.mix", cores=tiling["used_core_num"], blocks=tiling["launch_blocks"])
    for finding in operator_for(problem).advice(tiling):
        yield f"- {word(finding.message)}"
    yield "- " + t("matmul.code.sketch")


def kernel_sketch(problem: MatmulProblem, tiling: Tiling, language: str) -> list[str]:
    is_cpp = language == "cpp"
    counts = share_facts({**problem.shape, **tiling})
    statements = list(_one_share(problem, tiling, is_cpp))
    body = [f"    {statement};" if is_cpp else f"    {statement}" for statement in statements]
    shares, cores = counts["shares"], tiling["used_core_num"]
    if is_cpp:
        loop = f"for (int64_t share = AscendC::GetBlockIdx(); share < {shares}; share += {cores}) {{"
        once = f"if (const int64_t share = AscendC::GetBlockIdx(); share < {shares}) {{"
        return [loop if tiling["schedule"] == ROUND_ROBIN else once, *body, "}", "mm.End();"]
    if tiling["schedule"] == ROUND_ROBIN:
        return [f"for share in range(asc.get_block_idx(), {shares}, {cores}):", *body, "mm.end()"]
    return ["share = asc.get_block_idx()", f"if share < {shares}:", *body, "mm.end()"]


def _one_share(problem: MatmulProblem, tiling: Tiling, is_cpp: bool) -> Iterator[str]:
    m, n, k = problem.M, problem.N, problem.K
    share_m, share_n, share_k = (tiling[f"single_core_{axis}"] for axis in "mnk")
    counts = share_facts({**problem.shape, **tiling})
    rows, columns = counts["shares_m"], counts["shares_n"]
    declare, over, least = ("const int64_t ", "/", "Min") if is_cpp else ("", "//", "min")

    def call(name: str, arguments: str) -> str:
        return f"mm.{name.title().replace('_', '') if is_cpp else name}({arguments})"

    yield f"{declare}m = share % {rows} * {share_m}"
    yield f"{declare}n = share {over} {rows} % {columns} * {share_n}"
    yield f"{declare}k = share {over} {rows * columns} * {share_k}"
    a_offset = f"k * {m} + m" if problem.trans_a else f"m * {k} + k"
    b_offset = f"n * {k} + k" if problem.trans_b else f"k * {n} + n"
    for name, offset, is_transposed in (("a", a_offset, problem.trans_a), ("b", b_offset, problem.trans_b)):
        flag = str(is_transposed).lower() if is_cpp else is_transposed
        yield call(f"set_tensor_{name}", f"{_from(name, offset, is_cpp)}, {flag}")
    if problem.has_bias:
        yield call("set_bias", _from("bias", "n", is_cpp))
    if m % share_m or n % share_n or k % share_k:
        sides = (("m", share_m, m), ("n", share_n, n), ("k", share_k, k))
        yield call("set_tail", ", ".join(f"{least}({share}, {whole} - {start})" for start, share, whole in sides))
    yield call("iterate_all", _from("c", f"m * {n} + n", is_cpp) + (", 1" if share_k < k else ""))


def _from(tensor: str, offset: str, is_cpp: bool) -> str:
    return f"{tensor}[{offset}]" if is_cpp else f"{tensor}[{offset}:]"
