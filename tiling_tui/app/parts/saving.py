"""Saving and copying. Over SSH nothing confirms that a copy arrived, so the wording never says that it did."""

import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from tiling_tui.app.parts.dialogs import Confirm
from tiling_tui.app.parts.form import ChoiceField, Field, TextField
from tiling_tui.app.parts.page import Dialog, Frame
from tiling_tui.app.parts.words import GOOD, MUTED, Drawing, Line, Wording, Words, stacked, styled
from tiling_tui.app.workspace import Workspace
from tiling_tui.core.files import write_atomically, write_folder
from tiling_tui.core.findings import Report
from tiling_tui.core.source import decode
from tiling_tui.core.text import text
from tiling_tui.render.markdown_report import markdown_report
from tiling_tui.render.masking import circumstances_of


def copy(frame: Frame[Any], content: str) -> None:
    content = content.encode(errors="replace").decode()
    frame.app.copy_to_clipboard(content)
    is_in_tmux = not frame.app.is_headless and _fill_tmux_buffer(content)
    frame.say(text("app.copied_tmux") if is_in_tmux else text("app.copied"))


def _fill_tmux_buffer(content: str) -> bool:
    """By default tmux drops an app's own clipboard request. Before 3.2 it has no -w, which passes the text on."""
    if not os.environ.get("TMUX"):
        return False
    for flags in (["-w"], []):
        with suppress(OSError, subprocess.SubprocessError):
            command = ["tmux", "load-buffer", *flags, "-"]
            subprocess.run(command, input=content.encode(), capture_output=True, timeout=1, check=True)
            return True
    return False


PREVIEW_LINES = 40


class Export(NamedTuple):
    label: Line
    file_name: str
    content: Callable[[], str | bytes | Mapping[str, str]]
    """A mapping is a folder: the text of each file by its path."""
    remark: Wording = ""

    def as_text(self) -> str:
        content = self.content()
        if isinstance(content, Mapping):
            return "\n".join([*content, *(f"\n// {name}\n{code}" for name, code in content.items())])
        return content if isinstance(content, str) else decode(content)


class Saved(NamedTuple):
    export: Export
    path: Path


def offer_to_save(frame: Frame[Any], *exports: Export, then: Callable[[Saved], object] | None = None) -> None:
    def announce(saved: Saved) -> None:
        frame.say(text("app.save.done", path=str(saved.path)), GOOD)
        if then:
            then(saved)

    frame.shell.ask(SaveDialog(exports), announce)


class SaveDialog(Dialog[Saved]):
    DEFAULT_CSS = """
    SaveDialog #preview { margin-top: 1; padding-left: 1; border-left: solid $panel; }
    SaveDialog #about { padding-left: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,ctrl+s", "save", "app.key.save", priority=True),
        Binding("ctrl+y", "copy", "app.key.copy"),
    ]

    def __init__(self, exports: Sequence[Export]) -> None:
        super().__init__(text("app.save.title"))
        self._exports = exports
        self._what = ChoiceField(text("app.save.what"), {i: export.label for i, export in enumerate(exports)})
        self._where = TextField(text("app.save.where"), exports[0].file_name)
        self._about, self._preview = Words(exports[0].remark, id="about"), Drawing(self._draw_preview, id="preview")

    @property
    def _export(self) -> Export:
        return self._exports[int(self._what.value)]

    def compose_body(self) -> ComposeResult:
        if len(self._exports) > 1:
            yield self._what
        yield from (self._where, self._about, self._preview)

    def on_field_changed(self, event: Field.Changed) -> None:
        self._where.remark("")
        if event.field is self._what:
            folder = os.path.dirname(self._where.input.value)
            self._where.input.value = os.path.join(folder, self._export.file_name)
            self._about.show(self._export.remark)
            self._preview.reword()

    def action_copy(self) -> None:
        copy(self, self._export.as_text())

    def action_save(self, overwrite: bool = False) -> None:
        typed = self._where.input.value.strip()
        path = Path(os.path.abspath(os.path.expanduser(typed)))
        try:
            if isinstance(content := self._export.content(), Mapping):
                write_folder(path, content, overwrite=overwrite)
            else:
                path = path / self._export.file_name if os.path.isdir(path) else path
                write_atomically(path, content, overwrite=overwrite)
        except FileExistsError as error:
            question = Confirm(text("app.save.exists"), text("app.save.replace", path=error.filename))
            self.shell.ask(question, self.action_save)
        except OSError as error:
            self._where.remark(text("app.save.failed", path=str(path), reason=error.strerror))
            self._where.focus()
        else:
            self.answer(Saved(self._export, path))

    def _draw_preview(self, width: int) -> Content:
        lines = self._export.as_text().split("\n", PREVIEW_LINES)
        shown = [styled(line[: 2 * width], MUTED).truncate(width, ellipsis=True) for line in lines[:PREVIEW_LINES]]
        return stacked([*shown, *(["…"] if any(lines[PREVIEW_LINES:]) else [])])


REPORT_NAME = "report.md"


def report_exports(report: Report, workspace: Workspace) -> list[Export]:
    """The masked one comes first, and so is the default."""
    chip = workspace.forced_chip or workspace.picked_chip
    circumstances = circumstances_of(report, chip=chip, probe=workspace.probe, fixes_tried=workspace.fixes_tried)
    return [
        Export(
            text(f"diagnose.report.{name}"),
            REPORT_NAME,
            partial(markdown_report, report, circumstances, masked=masked),
            text(f"diagnose.report.{name}_about"),
        )
        for name, masked in (("masked", True), ("unmasked", False))
    ]
