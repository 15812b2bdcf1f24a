"""Prepares the terminal, before Textual is imported, and runs the app."""

import os
from functools import partial
from pathlib import Path

from tiling_tui.app.terminal_input import TerminalDecoder
from tiling_tui.app.terminal_output import TerminalOutput
from tiling_tui.app.workspace import Workspace
from tiling_tui.core.source import Source


def launch(workspace: Workspace, first: Path | Source | None) -> int:
    # The Kitty keyboard protocol loses text from Chinese input methods in some terminals.
    os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
    from textual import events
    from textual.drivers import linux_driver

    from tiling_tui.app.app import TilingApp

    app = TilingApp(workspace, first)
    decoder = partial(TerminalDecoder, lambda pasted: app.post_message(events.Paste(pasted)))
    vars(linux_driver)["getincrementaldecoder"] = lambda _: decoder
    writer = vars(linux_driver)["WriterThread"]
    vars(linux_driver)["WriterThread"] = lambda file: writer(TerminalOutput(file))
    app.run()
    if app.fault:
        raise app.fault
    return app.return_code or 0
