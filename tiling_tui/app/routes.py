"""Which screen does which job. Imports are deferred, so that the first frame loads none of them."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, cast

from tiling_tui.app.parts.page import Page
from tiling_tui.core.source import Source, source_from

HEAD_BYTES = 64 * 1024
_GZIP_MARK = b"\x1f\x8b"


def _screen(module: str, name: str) -> Callable[..., Page]:
    return lambda *arguments: cast(Page, getattr(import_module(f"tiling_tui.app.{module}"), name)(*arguments))


wizard_screen = _screen("wizard.screen", "WizardScreen")
problem_screen = _screen("solve.screen", "ProblemScreen")
batch_screen = _screen("solve.batch", "BatchScreen")
gettiling_screen = _screen("gettiling.screen", "GetTilingScreen")
diagnose_screen = _screen("diagnose.screen", "DiagnoseScreen")
symptom_screen = _screen("diagnose.symptom_screen", "SymptomScreen")
probe_screen = _screen("probe.screen", "ProbeScreen")
cycles_screen = _screen("cycles", "CyclesScreen")
explain_screen = _screen("explain", "ExplainScreen")


class Errand(NamedTuple):
    """One of the user's jobs. `home.job.<name>` and `home.about.<name>` word it."""

    name: str
    key: str
    screen: Callable[[], Page] | None
    """None asks for a file, which decides the screen."""


ERRANDS = (
    Errand("wizard", "n", wizard_screen),
    Errand("open", "o", None),
    Errand("gettiling", "g", gettiling_screen),
    Errand("diagnose", "d", diagnose_screen),
    Errand("symptoms", "s", symptom_screen),
    Errand("probe", "p", probe_screen),
    Errand("cycles", "c", cycles_screen),
    Errand("explain", "e", explain_screen),
)


def screen_for_path(path: Path) -> Page:
    """Raises OSError or UnusableFile. Logs and batches have no size limit, so they stay on disk."""
    from tiling_tui.inputs.files import HOST_CODE_LIMIT, read_file
    from tiling_tui.inputs.kinds import kind_of

    if path.is_dir():
        return diagnose_screen((path,))
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
        kind = "log" if head.startswith(_GZIP_MARK) else kind_of(path.name, source_from(path.name, head).text)
        if kind == "log":
            return diagnose_screen((path,))
        if kind == "batch":
            return batch_screen(path)
    return screen_for_source(read_file(path, HOST_CODE_LIMIT))


def screen_for_source(source: Source) -> Page:
    from tiling_tui.inputs.kinds import kind_of

    kind = kind_of(source.name, source.text[:HEAD_BYTES])
    if kind == "log":
        return diagnose_screen((source,))
    others = {"batch": batch_screen, "code": gettiling_screen, "calls": gettiling_screen, "platform": probe_screen}
    return others.get(kind, problem_screen)(source)
