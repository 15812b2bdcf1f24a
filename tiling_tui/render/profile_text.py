"""A diagnosed profile, for a person: the findings between the figures that they rest on."""

from collections.abc import Iterator, Sequence

from tiling_tui.core.catalogue import t, word
from tiling_tui.core.findings import Report
from tiling_tui.core.text import Text, text
from tiling_tui.jobs.profile import Profiled, Rated
from tiling_tui.jobs.profile_input import Modelled, as_profiled
from tiling_tui.profiles.kernels import Kernel
from tiling_tui.profiles.signs import counter_fault, short_name
from tiling_tui.render.columns import clipped, display_width
from tiling_tui.render.plain_text import findings_text, printable

LISTED_KERNELS = 10
BAR_CELLS = 30
NOTHING = "-"


def profile_paragraphs(report: Report[Profiled], width: int) -> Iterator[str]:
    profiled = report.sure_detail
    if kernel := profiled.main_kernel:
        yield printable(word(headline(profiled)))
        if len(profiled.kernels) > 1:
            yield "\n".join(_kernel_list(profiled, width))
        if profiled.modelled and profiled.modelled.own:
            yield "\n".join(table_lines(modelled_rows(profiled.modelled), width))
        elif len(profiled.kernels) == 1 and kernel.working_sides and not counter_fault(kernel):
            yield "\n".join(_pipe_bars(kernel))
        if len(profiled.changes) > 1:
            yield "\n".join(table_lines(change_rows(profiled), width))
    yield findings_text(report.findings)


def headline(profiled: Profiled) -> Text:
    if len(profiled.kernels) == 1:
        return kernel_summary(profiled.kernels[0])
    calls = sum(rated.kernel.calls for rated in profiled.kernels)
    return text("profile.run", kernels=len(profiled.kernels), calls=calls, total_us=profiled.total_us)


def kernel_summary(rated: Rated) -> Text:
    kernel, achievable = rated.kernel, rated.achievable
    parts = [text("profile.us", time_us=kernel.duration_us)]
    parts += [text("profile.median", calls=kernel.calls)] if kernel.calls > 1 else []
    parts += [text("profile.blocks", blocks=kernel.block_dim)] if kernel.block_dim else []
    parts += [text(f"profile.achievable.{achievable.cache}", time_us=achievable.time_us)] if achievable else []
    summary = parts[0]
    for part in parts[1:]:
        summary = text("profile.clauses", first=summary, second=part)
    return text("profile.kernel", name=short_name(kernel.name), summary=summary)


def kernel_rows(kernels: Sequence[Rated]) -> list[list[str]]:
    """A heading first."""
    rows = [[t(f"profile.column.{name}") for name in ("kernel", "calls", "median", "achievable", "total", "lost")]]
    for rated in kernels:
        kernel, achievable = rated.kernel, rated.achievable
        times = kernel.duration_us, achievable.time_us if achievable else None, kernel.total_us, rated.lost_us
        rows.append([_label(kernel), str(kernel.calls), *map(_time, times)])
        if rated.is_at_a_limit and not achievable:
            rows[-1][-1] = t("profile.at_limit")
    return rows


def modelled_rows(modelled: Modelled) -> list[list[str]]:
    own, best = modelled.own, modelled.best
    cache = t(f"profile.cache.{own.cache}") if own else ""
    rows = [
        [t("profile.column.pipe", cache=cache), *(t(f"profile.column.{n}") for n in ("measured", "modelled", "best"))]
    ]
    for pipe, measured_us, modelled_us in modelled.pipes():
        rows.append([pipe, *map(_time, (measured_us, modelled_us, as_profiled(best).get(pipe) if best else None))])
    whole = modelled.kernel.duration_us, own.time_us if own else None, best.time_us if best else None
    return [*rows, [t("profile.whole"), *map(_time, whole)]]


def change_rows(profiled: Profiled) -> list[list[str]]:
    rows = [[t(f"profile.column.{name}") for name in ("kernel", "before", "after", "change")]]
    for before, after in profiled.changes[:LISTED_KERNELS]:
        change = f"{after.duration_us / before.duration_us - 1:+.0%}" if before.duration_us else NOTHING
        rows.append([_label(after), _time(before.duration_us), _time(after.duration_us), change])
    return rows


def table_lines(rows: Sequence[Sequence[str]], width: int) -> Iterator[str]:
    """Figures stand to the right, and the first column gives way to them."""
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]
    first = max(min(widths[0], width - sum(widths[1:]) - 2 * len(widths[1:])), 8)
    for label, *figures in rows:
        shown = label if display_width(label) <= first else clipped(label, first - 1) + "…"
        cells = (" " * (room + 2 - display_width(cell)) + cell for cell, room in zip(figures, widths[1:], strict=True))
        yield shown + " " * (first - display_width(shown)) + "".join(cells)


def _kernel_list(profiled: Profiled, width: int) -> Iterator[str]:
    yield from table_lines(kernel_rows(profiled.by_time_lost()[:LISTED_KERNELS]), width)
    if (more := len(profiled.kernels) - LISTED_KERNELS) > 0:
        yield t("profile.more", count=more)


def _pipe_bars(kernel: Kernel) -> Iterator[str]:
    for side in kernel.sides:
        if side.ratios:
            yield t(f"profile.side.{side.name}")
        for pipe, share in side.shares.items() if side.ratios else ():
            filled = round(min(share, 1) * BAR_CELLS)
            yield f"  {pipe:<8}{'#' * filled:.<{BAR_CELLS}} {share:>4.0%}"


def _label(kernel: Kernel) -> str:
    """The type says more in less room than `aclnnMatmul_MatMulV3Common_MatMulV3`."""
    name = kernel.op_type if kernel.op_type in kernel.name.split("_")[1:] else short_name(kernel.name)
    return printable(f"{name[:100] or kernel.name[:100]} {kernel.input_shapes[:100]}").strip()


def _time(time_us: float | None) -> str:
    return NOTHING if time_us is None else f"{time_us:.0f}" if time_us >= 1000 else f"{time_us:.1f}"
