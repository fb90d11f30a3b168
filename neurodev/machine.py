"""What this machine can do."""

import os
from contextlib import suppress
from pathlib import Path

from neurodev.errors import InputError

MAX_WORKERS = 1024


def count_workers(asked: int | None) -> int:
    """As many as asked for, or else one for each core that this process may use."""
    if asked is not None and not 1 <= asked <= MAX_WORKERS:
        raise InputError(f"workers cannot be {asked}: it should be from 1 to {MAX_WORKERS:,}.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return asked or cores or 1


def memory_bytes() -> int:
    """The machine's memory, or the container's share of it."""
    import psutil  # only a large run asks

    total = int(psutil.virtual_memory().total)
    with suppress(OSError, ValueError):  # there is no control group, or its limit is "max"
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text(encoding="ascii")))
    return total
