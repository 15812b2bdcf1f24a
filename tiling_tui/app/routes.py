"""Which screen does which job. Imports are deferred, so that the first frame loads none of them."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, cast

from tiling_tui.app.parts.page import Page

if TYPE_CHECKING:
    from tiling_tui.inputs.kinds import Input


def _screen(module: str, name: str) -> Callable[..., Page]:
    return lambda *arguments: cast(Page, getattr(import_module(f"tiling_tui.app.{module}"), name)(*arguments))


wizard_screen = _screen("wizard.screen", "WizardScreen")
project_screen = _screen("project.screen", "ProjectScreen")
profile_screen = _screen("profile.screen", "ProfileScreen")
problem_screen = _screen("solve.screen", "ProblemScreen")
batch_screen = _screen("solve.batch", "BatchScreen")
gettiling_screen = _screen("gettiling.screen", "GetTilingScreen")
diagnose_screen = _screen("diagnose.screen", "DiagnoseScreen")
symptom_screen = _screen("diagnose.symptom_screen", "SymptomScreen")
probe_screen = _screen("probe.screen", "ProbeScreen")
cycles_screen = _screen("cycles", "CyclesScreen")
explain_screen = _screen("explain", "ExplainScreen")


class MenuItem(NamedTuple):
    """One of the user's jobs. `home.job.<name>` and `home.about.<name>` word it."""

    name: str
    key: str
    screen: Callable[[], Page] | None
    """None asks for a file, which decides the screen."""


MENU = (
    MenuItem("project", "k", None),
    MenuItem("diagnose", "d", diagnose_screen),
    MenuItem("gettiling", "g", gettiling_screen),
    MenuItem("profile", "f", None),
    MenuItem("symptoms", "s", symptom_screen),
    MenuItem("wizard", "n", wizard_screen),
    MenuItem("open", "o", None),
    MenuItem("probe", "p", probe_screen),
    MenuItem("explain", "e", explain_screen),
    MenuItem("cycles", "c", cycles_screen),
)
"""Within each group, by how often people need the job."""


def screen_for(given: "Input") -> Page:
    match given.kind:
        case "log":
            return diagnose_screen((given.content,))
        case "project":
            return project_screen(given.content)
        case "profile":
            return profile_screen((given.content,))
        case "batch":
            return batch_screen(given.content)
        case "platform":
            return probe_screen(given.source)
        case "code" | "calls":
            return gettiling_screen(given)
    return problem_screen(given)
