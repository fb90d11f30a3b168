"""`run` and `resume`: evolution, saved as it goes."""

import itertools
import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from neurodev.config import merge, read_config
from neurodev.contracts.component import Component
from neurodev.contracts.encoding import Encoding
from neurodev.contracts.rule import Rule
from neurodev.contracts.search import Search
from neurodev.contracts.task import Task
from neurodev.errors import InputError
from neurodev.evolution import Evolution
from neurodev.experiment import NO_PLASTICITY, Experiment, resolve
from neurodev.progress import Progress
from neurodev.provenance import changed_components, manifest_of
from neurodev.registry import registry
from neurodev.reports import Generation, Interrupted, RunResult, RunStart, StopReason
from neurodev.storage import RunFolder, is_free

CHECKPOINT_SECONDS = 2.0
Listener: TypeAlias = Callable[[RunStart | Generation], None]


def run(
    encoding: str | Encoding | None = None,
    task: str | Task | None = None,
    *,
    plasticity: str | Rule | Sequence[str | Rule] | None = None,
    search: str | Search | None = None,
    seed: int | None = None,
    budget: int | None = None,
    keep_going: bool | None = None,
    settings: Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    workers: int | None = None,
    out: str | Path | None = None,
    listener: Listener | None = None,
) -> RunResult:
    """Evolve networks for a task, and save the run in the new folder `out`.

    A component is a registered name or an object. `settings` has keys such as "task.steps".
    Arguments win over `settings`, which wins over the TOML file `config`. `listener` is called
    at the start and after each generation. Ctrl-C saves the run and raises `Interrupted`.
    """
    rules = [plasticity] if isinstance(plasticity, str | Rule) else plasticity
    objects = [
        each for each in (encoding, task, search, *(rules or ())) if isinstance(each, Component)
    ]
    arguments = {
        "encoding": _name(encoding),
        "task": _name(task),
        "search": _name(search),
        "plasticity": None if rules is None else "+".join(map(_name, rules)) or NO_PLASTICITY,
        "seed": seed,
        "budget": budget,
        "keep_going": keep_going,
    }
    given = {name: value for name, value in arguments.items() if value is not None}
    from_file = {} if config is None else read_config(Path(config))
    experiment = resolve(merge(from_file, settings or {}, given), objects)
    evolution = Evolution(experiment, _threads(workers))
    path = _unused_folder(experiment) if out is None else Path(out)
    with RunFolder.create(path, manifest_of(experiment)) as folder:
        return _Runner(evolution, folder, Progress(), 0.0, listener).finish()


def resume(
    folder: str | Path,
    *,
    budget: int | None = None,
    workers: int | None = None,
    components: Sequence[Component] = (),
    listener: Listener | None = None,
) -> RunResult:
    """Continue a run, to the very result that it would have reached unbroken.

    `budget` is the new total. `components` are those of the run that are not installed.
    """
    saved, threads = RunFolder.open(Path(folder)), _threads(workers)
    with saved.locked():
        (progress, seconds), result = saved.load_checkpoint(), saved.load_result()
        override = {} if budget is None else {"budget": budget}
        experiment = resolve(merge(saved.manifest.settings, override), components)
        budget, spent = experiment.run.budget, (result or progress.counts).evaluations
        if budget < spent:
            raise InputError(
                f"The run has already spent {spent:,} evaluations: more than {budget:,}."
            )
        finished = result and result.stop_reason != "interrupted"
        if result and finished and (result.stop_reason == "solved" or budget == spent):
            return result
        if changed := changed_components(saved.manifest, experiment):
            raise InputError(
                f"The code of {', '.join(changed)} has changed since this run began, so it would "
                "not continue as the same run. Restore the code, or start a new run."
            )
        saved.reopen(budget)
        return _Runner(Evolution(experiment, threads), saved, progress, seconds, listener).finish()


def _name(component: Any) -> Any:
    return component.name if isinstance(component, Component) else component


def _threads(workers: int | None) -> int:
    if workers is not None and workers < 1:
        raise InputError(f"workers cannot be {workers}: it should be at least 1.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return workers or cores or 1


def _unused_folder(experiment: Experiment) -> Path:
    stem = f"{experiment.encoding.name}-{experiment.task.name}-seed{experiment.run.seed}"
    paths = (Path("runs", stem if n == 1 else f"{stem}-{n}") for n in itertools.count(1))
    return next(filter(is_free, paths))


class _Runner:
    """Drives a run to its end. The checkpoint always stands after a whole generation, so a
    generation cut short by the budget is simply done again if the budget grows.
    """

    def __init__(
        self,
        evolution: Evolution,
        folder: RunFolder,
        progress: Progress,
        seconds: float,
        listener: Listener | None,
    ) -> None:
        self.evolution, self.experiment, self.folder = evolution, evolution.experiment, folder
        self.listener, self.hook = listener or (lambda _: None), registry().manager.hook
        self.began = time.perf_counter() - seconds
        self.exam = self.experiment.task.held_out(self.experiment.cases)
        self.whole = progress
        self.rows: list[Generation] = []

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.began

    def finish(self) -> RunResult:
        try:
            result = self._evolve()
        except KeyboardInterrupt:
            self._save()
            raise Interrupted(self._close(self.whole, "interrupted", None)) from None
        self.hook.neurodev_run_finished(result=result)
        return result

    def _evolve(self) -> RunResult:
        progress, due = self.whole, self.seconds + CHECKPOINT_SECONDS
        start = RunStart(self.experiment.config(), self.folder.path, progress.counts.evaluations)
        self.listener(start)
        self.hook.neurodev_run_started(start=start)
        try:
            while (reason := self.evolution.stop_reason(progress.counts)) is None:
                progress, row, whole = self.evolution.advance(progress)
                self.rows.append(row)
                if whole:
                    self.whole = progress
                self.listener(row)
                self.hook.neurodev_generation_finished(generation=row)
                if whole and self.seconds > due:
                    self._save()
                    due = self.seconds + CHECKPOINT_SECONDS
        finally:
            self._save()
        self.folder.append_history(self.rows)
        held_out = None
        if progress.champion:
            mark = self.evolution.evaluator.examine(progress.champion.genome, self.exam, "held out")
            held_out = mark if math.isfinite(mark) else None
        return self._close(progress, reason, held_out)

    def _save(self) -> None:
        self.folder.save_checkpoint(self.whole, self.rows, self.seconds)
        self.rows = [row for row in self.rows if row.generation >= self.whole.counts.generations]
        if self.whole.champion:
            self.folder.save_champion(self.whole.champion)

    def _close(self, progress: Progress, reason: StopReason, held_out: float | None) -> RunResult:
        counts, record = progress.counts, progress.champion.record if progress.champion else None
        result = RunResult(
            solved=counts.evaluations_to_solve is not None,
            stop_reason=reason,
            evaluations=counts.evaluations,
            evaluations_to_solve=counts.evaluations_to_solve,
            confirmations=counts.confirmations,
            non_finite=counts.non_finite,
            steps=counts.steps,
            fitness=record.fitness if record else None,
            held_out=held_out,
            held_out_description=self.exam.description,
            plasticity=self.experiment.plasticity,
            used_plasticity=bool(
                record and (any(record.edits.live.values()) or record.weight_change)
            ),
            edits=record.edits if record else None,
            weight_change=record.weight_change if record else 0.0,
            seed=self.experiment.run.seed,
            seconds=self.seconds,
            out=self.folder.path,
        )
        if progress.champion:
            self.folder.save_champion(progress.champion)
        self.folder.save_result(result)
        return result
