"""Writing files so that no crash leaves half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from neurodev.errors import InputError

PARTIAL = ".partial"
LOCK = ".lock"


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create the folder {path}: {error.strerror}.") from None


@contextmanager
def locked(path: Path, patience: float = 0.0) -> Iterator[None]:
    """Hold the lock file `path`, waiting for it for `patience` seconds at most."""
    lock = FileLock(path, timeout=patience)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another process is running in {path.parent}. If none is, a job that died has left "
            f"its lock behind: delete {path}, and try again."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows keeps an open file, and filelock removes it there
            path.unlink()
        lock.release()


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content`: a reader sees the old file or the new one."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL}")
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_from(path: Path, offset: int, content: bytes) -> None:
    """Make `content` all that follows `offset`. Bytes that are already right are never at risk."""
    path.touch()
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())
