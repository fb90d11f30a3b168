"""`resume`, for a run or a study."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from neurodev.contracts.component import Component
from neurodev.errors import InputError
from neurodev.results import RunResult
from neurodev.running import resume_run
from neurodev.storage import STUDY
from neurodev.study.results import StudyResult


def resume(
    folder: str | Path,
    *,
    budget: int | None = None,
    runs: int | None = None,
    workers: int | None = None,
    rerun: str | Sequence[str] = (),
    components: Sequence[Component] = (),
    listener: Callable[[Any], None] | None = None,
) -> RunResult | StudyResult:
    """Continue a run or a study, to the very result that it would have reached unbroken.

    `budget` is a run's new total, and `runs` a study's new number for each condition. Either can be
    taken back by giving the earlier value. `rerun` names conditions of a study to start afresh.
    `components` are those that are not installed.
    """
    path = Path(folder)
    if (path / STUDY).is_file():
        from neurodev.comparing import resume_study  # a run should not wait for scipy

        return resume_study(path, budget, runs, workers, rerun, components, listener)
    if rerun or runs is not None:
        raise InputError(f"--rerun and --runs are for a study, and {path} is not a study.")
    return resume_run(path, budget, workers, components, listener)
