"""Where the product keeps its files, and writing that never leaves half of one."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path


def config_folder() -> Path:
    return _user_folder("XDG_CONFIG_HOME", ".config")


def state_folder() -> Path:
    """Drafts and reports of internal faults."""
    return _user_folder("XDG_STATE_HOME", ".local/state")


def write_atomically(path: Path, content: str | bytes, *, overwrite: bool = False) -> None:
    """Raises FileExistsError unless `overwrite`, and OSError for the rest. The old file survives any failure."""
    data = content if isinstance(content, bytes) else content.encode("utf-8", errors="backslashreplace")
    if path.is_char_device() or path.is_fifo():
        path.write_bytes(data)  # Renaming over /dev/stdout or /dev/null would replace the device.
        return
    target = Path(os.path.realpath(path))
    exists = target.exists()
    if exists and not overwrite:
        raise FileExistsError(17, os.strerror(17), str(path))
    temporary = target.parent / f".{target.name[:40]}.{os.urandom(6).hex()}.tmp"
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if exists:
            temporary.chmod(stat.S_IMODE(target.stat().st_mode))
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


def write_folder(folder: Path, files: Mapping[str, str], *, overwrite: bool = False) -> None:
    """Raises FileExistsError before anything is written, with every file that is in the way as its `filename`."""
    paths = {folder / name: content for name, content in files.items()}
    if not overwrite and (existing := [str(path) for path in paths if _would_be_lost(path, paths[path])]):
        raise FileExistsError(17, os.strerror(17), ", ".join(existing))
    for path, content in paths.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except FileExistsError:
            raise NotADirectoryError(20, os.strerror(20), str(path.parent)) from None
        write_atomically(path, content, overwrite=True)


def _would_be_lost(path: Path, content: str) -> bool:
    return os.path.lexists(path) and not (path.is_file() and path.read_bytes() == content.encode(errors="replace"))


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or os.path.expanduser(f"~/{default}")) / "tiling-tui"
