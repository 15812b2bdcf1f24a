import io
import json
import sys
from typing import NamedTuple

import pytest

from tiling_tui.cli.main import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def result(self):
        return json.loads(self.out)

    @property
    def causes(self):
        return [found["cause"] for found in self.result["findings"]]


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs the command in an empty folder. A mapping given as standard input is sent as JSON."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        content = stdin if isinstance(stdin, str) else json.dumps(stdin)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
        status = main(list(map(str, arguments)))
        return Ran(status, *capsys.readouterr())

    return run
