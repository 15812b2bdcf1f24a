"""The child's side: one pickled request and then orders on standard input; progress and one report on the way back."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple, NoReturn

from tiling_tui.core.catalogue import set_language
from tiling_tui.core.control import Cancelled, Control, Progress
from tiling_tui.core.findings import Report
from tiling_tui.core.rulebook import use_rule_folders
from tiling_tui.jobs.crashes import internal_fault

Job = Callable[..., Report]
"""A module's function, or a `partial` of one, that takes `control=`."""

CLEAN_UP_S = 0.5


class JobRequest(NamedTuple):
    job: Job
    rule_folders: tuple[Path, ...]
    language: str


class Stop(NamedTuple):
    """Hand back the best so far."""


class SetLimit(NamedTuple):
    limit_ms: int


def main() -> NoReturn:
    orders, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A stray print must not land among the answers.
    signal.signal(signal.SIGTERM, _raise_cancelled)
    sending = threading.Lock()

    def send(answer: Progress | Report) -> None:
        data = pickle.dumps(answer)
        with sending:
            answers.write(data)
            answers.flush()

    try:
        request: JobRequest = pickle.load(orders)
        use_rule_folders(request.rule_folders)
        set_language(request.language)
        control = Control(send)
        threading.Thread(target=_follow_orders, args=(orders, control), daemon=True).start()
        send(request.job(control=control))
    except (Cancelled, BrokenPipeError):
        pass
    except Exception as error:
        send(internal_fault(error))
    os._exit(0)  # A normal exit would wait for the thread that is reading orders.


def _follow_orders(orders: BinaryIO, control: Control) -> None:
    try:
        while True:
            order = pickle.load(orders)
            if isinstance(order, SetLimit):
                control.set_limit(order.limit_ms)
            else:
                control.stop()
    except (EOFError, pickle.UnpicklingError):
        # The app is gone, perhaps with its SSH connection. The job gets a moment to end any children of its own.
        control.cancel()
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(CLEAN_UP_S)
        os._exit(1)


def _raise_cancelled(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Cancelled
