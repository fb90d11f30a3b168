"""What this machine can do, within the limits of a container or a cluster's job.

loky, psutil and Dask read at most one control group. A SLURM job's limit is on one above its own.
"""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from neurodev.errors import InputError

MAX_WORKERS = 1024
_MEMBERSHIPS = Path("/proc/self/cgroup")
_CONTROL_GROUPS = Path("/sys/fs/cgroup")
_MEGABYTE = 2**20


def count_workers(asked: int | None) -> int:
    """As many as asked for, or else one for each core that this process may use."""
    if asked is not None and not 1 <= asked <= MAX_WORKERS:
        raise InputError(f"workers cannot be {asked}: it should be from 1 to {MAX_WORKERS:,}.")
    return asked or _count_cores()


def _count_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1, *_variable("SLURM_CPUS_PER_TASK")]
    for group in _control_groups("cpu"):
        version_1 = [*_numbers(group / "cpu.cfs_quota_us"), *_numbers(group / "cpu.cfs_period_us")]
        match _numbers(group / "cpu.max") or version_1:
            case [quota, period] if quota > 0:
                limits.append(math.ceil(quota / period))
    return min(limits)


def memory_bytes(processes: int = 1) -> int:
    """The most that this many processes may use together."""
    import psutil  # only a large run asks

    limits = [int(psutil.virtual_memory().total)]
    for group in _control_groups("memory"):
        limits += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    limits += [megabytes * _MEGABYTE for megabytes in _variable("SLURM_MEM_PER_NODE")]
    for cores in _variable("SLURM_CPUS_ON_NODE"):
        limits += [cores * megabytes * _MEGABYTE for megabytes in _variable("SLURM_MEM_PER_CPU")]
    if sys.platform == "linux":
        address_space, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
        if address_space != psutil.RLIM_INFINITY:
            limits.append(processes * (address_space - psutil.Process().memory_info().vms))
    return min(limits)


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's groups and of all above them, in cgroup v1 and v2."""
    with suppress(OSError):  # only Linux has them
        for line in _MEMBERSHIPS.read_text(encoding="utf-8").splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                root = _CONTROL_GROUPS / controller if controllers else _CONTROL_GROUPS
                own = Path(name.lstrip("/"))
                yield from (root / group for group in (own, *own.parents))


def _numbers(file: Path) -> list[int]:
    """No number if the file is missing, or says "max"."""
    try:
        return [int(word) for word in file.read_text(encoding="ascii").split()]
    except (OSError, ValueError):
        return []


def _variable(name: str) -> list[int]:
    """No number unless it holds a positive one."""
    text = os.environ.get(name, "")
    return [int(text)] if text.isdecimal() and int(text) else []
