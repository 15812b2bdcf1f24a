"""Prepares the terminal, before Textual is imported, and runs the app."""

import codecs
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tiling_tui.app.workspace import Workspace
from tiling_tui.base.source import Source


def launch(workspace: Workspace, first: Path | Source | None) -> int:
    # The Kitty keyboard protocol loses text from Chinese input methods in some terminals.
    os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
    from textual.drivers import linux_driver

    from tiling_tui.app.app import TilingApp

    # Textual decodes keys strictly, so that one GBK byte would end the app.
    vars(linux_driver)["getincrementaldecoder"] = _lenient_decoder
    app = TilingApp(workspace, first)
    app.run()
    if app.fault:
        raise app.fault
    return app.return_code or 0


def _lenient_decoder(encoding: str) -> Callable[[], codecs.IncrementalDecoder]:
    return partial(codecs.getincrementaldecoder(encoding), errors="replace")
