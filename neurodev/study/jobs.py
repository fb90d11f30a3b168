"""What a worker does: a few seconds of some runs of one condition.

Short jobs keep the workers evenly loaded, and let none outlive its study for long.
"""

import functools
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from neurodev.blame import explain
from neurodev.cohort import Cohort
from neurodev.compiler.fingerprint import kernel_digest, loaded_digest
from neurodev.config import merge
from neurodev.contracts.component import Component
from neurodev.errors import InputError, NeurodevError
from neurodev.evaluation import Evaluator, Process
from neurodev.experiment import resolve
from neurodev.runner import Runner
from neurodev.storage import RUN, RunFolder
from neurodev.study.folder import Series

_LOCK_SECONDS = 20.0  # for the worker of a killed study to let go


@dataclass(frozen=True)
class Assignment:
    """A series, with all that a worker needs to run it."""

    token: str  # identifies it
    series: Series = field(compare=False)
    components: tuple[Component, ...] = field(compare=False)


class Job(NamedTuple):
    assignment: Assignment
    seeds: list[int]
    seconds: float


class Done(NamedTuple):
    progress: dict[int, float]  # by seed: the share of its budget spent, or 1 if the run has ended
    seconds: float
    failure: str = ""  # a line of explanation, then the traceback


def work(job: Job) -> Done:
    """A plugin's failure is a result. A full disk or a damaged folder is raised."""
    began, progress, failure = time.perf_counter(), dict[int, float](), ""
    try:
        _advance(job, progress)
    except Exception as error:
        _evaluator.cache_clear()  # its lanes may hold half a lifetime
        if isinstance(error, InputError) or (isinstance(error, OSError) and error.errno):
            raise
        explained = str(error) if isinstance(error, NeurodevError) else explain(error)
        failure = "\n\n".join([explained.replace("\n", " "), traceback.format_exc()])
    return Done(progress, time.perf_counter() - began, failure)


def _advance(job: Job, progress: dict[int, float]) -> None:
    evaluator = _evaluator(job.assignment, threading.get_ident())
    cohort: Cohort[None] = Cohort(evaluator)
    deadline, budget = time.perf_counter() + job.seconds, evaluator.experiment.run.budget

    def late() -> bool:
        return time.perf_counter() > deadline

    def one_run(seed: int) -> Process[None]:
        with _claimed(job.assignment.series, seed) as folder:
            result = folder.load_result()
            if not (result and result.is_final(budget)):
                if result or folder.manifest.settings["budget"] != budget:
                    folder.reopen(budget)
                runner = Runner(evaluator.experiment.with_seed(seed), folder, cohort.clock)
                if not (yield from runner.evolve(late)):
                    progress[seed] = runner.whole.counts.evaluations / (budget + 1)
                    return
        progress[seed] = 1.0

    cohort.run(one_run(seed) for seed in job.seeds if seed == job.seeds[0] or not late())


def work_remotely(job: Job, study: Path, code: list[str]) -> Done:
    """On a machine that may see other files, or may have loaded other code."""
    if not study.exists():
        raise InputError(f"A worker cannot see {study}. Put the study on a shared file system.")
    if code_of(job.assignment) != code:
        raise InputError(
            "A worker has other code than this process, in neurodev or in a plugin. "
            "Install the same on every machine, and restart the workers after an edit."
        )
    return work(job)


def code_of(assignment: Assignment) -> list[str]:
    """Digests of what workers import. Classes from a script or notebook are sent whole."""
    classes = [type(member) for each in assignment.components for member in each.family()]
    imported = [c for c in classes if c.__module__ != "__main__" and "<" not in c.__qualname__]
    return [kernel_digest(), *map(loaded_digest, imported)]


@functools.lru_cache(8)
def _evaluator(assignment: Assignment, thread: int) -> Evaluator:
    return Evaluator(resolve(merge(assignment.series.manifest.settings), assignment.components))


@contextmanager
def _claimed(series: Series, seed: int) -> Iterator[RunFolder]:
    path = series.folder(seed)
    if (path / RUN).exists():
        folder = series.open(seed)
        with folder.locked(_LOCK_SECONDS):
            yield folder
    else:
        with RunFolder.create(path, series.manifest.with_settings(seed=seed)) as folder:
            yield folder
