"""Unfinished problems from the wizard. Each has its own file, locked while it is open, so copies never collide."""

import fcntl
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from tiling_tui.core.files import state_folder, write_atomically

FORMAT = 1


class Draft(NamedTuple):
    path: Path
    document: dict[str, Any]
    """As it was typed, faults included."""
    step: str
    saved_at: float


class DraftFile:
    """The right to write one draft. The system frees it when the process ends, however that happens."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or _folder() / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}.json"
        self._lock: IO[bytes] | None = None

    def claim(self) -> bool:
        """False when another copy of the program has it open. Raises OSError."""
        if self._lock is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            lock = self.path.with_suffix(".lock").open("ab")
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.close()
                return False
            except OSError:
                pass  # Some network file systems have no locks. The draft still has a file of its own.
            self._lock = lock
        return True

    def save(self, document: dict[str, Any], step: str) -> None:
        """Raises OSError."""
        if not self.claim():
            self.path = DraftFile().path
            self.claim()
        stored = {"format": FORMAT, "step": step, "document": document}
        write_atomically(self.path, json.dumps(stored, indent=2), overwrite=True)

    def release(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    def discard(self) -> None:
        with suppress(OSError):
            if self.claim():
                self.path.unlink(missing_ok=True)
                self.path.with_suffix(".lock").unlink()
        self.release()


def waiting_drafts() -> list[Draft]:
    """Those that no running copy has open, newest first. A file that cannot be read is left where it is."""
    drafts = []
    with suppress(OSError):
        for path in _folder().glob("*.json"):
            file = DraftFile(path)
            with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
                if file.claim():
                    drafts.append(_read(path))
            file.release()
    return sorted(drafts, key=lambda draft: -draft.saved_at)


def _read(path: Path) -> Draft:
    stored = json.loads(path.read_text(encoding="utf-8"))
    if stored["format"] != FORMAT:
        raise ValueError("written by a later release")
    return Draft(path, dict(stored["document"]), str(stored["step"]), path.stat().st_mtime)


def _folder() -> Path:
    return state_folder() / "drafts"
