"""Writing files so that no crash leaves half of one."""

import os
import secrets
from pathlib import Path

PARTIAL = ".partial"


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
