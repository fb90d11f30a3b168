"""Taking one run from its last checkpoint to its end, saved as it goes."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from neurodev.cohort import Cohort
from neurodev.evaluation import Process, Request
from neurodev.evolution import Evolution, evaluation_of, repeats_its_record
from neurodev.experiment import Experiment
from neurodev.progress import Champion, Progress
from neurodev.registry import registry
from neurodev.repeatability import is_repeatable
from neurodev.results import Generation, RunResult, RunStart, StopReason
from neurodev.storage import RunFolder

CHECKPOINT_SECONDS = 2.0
HELD_OUT = "held out"  # the occasion of that exam
Listener: TypeAlias = Callable[[RunStart | Generation], None]


def held_out_score(champion: Champion, experiment: Experiment) -> Process[float | None]:
    """None if it is not finite."""
    exam = experiment.task.held_out(experiment.cases)
    lifetimes = yield Request.examining(champion.genome[None], exam, experiment.run.seed, HELD_OUT)
    mark = float(lifetimes.measure(exam.measure)[0])
    return mark if math.isfinite(mark) else None


class Runner:
    """The checkpoint always stands after a whole generation, so a generation cut short by the
    budget is simply done again if the budget grows.
    """

    def __init__(
        self,
        experiment: Experiment,
        folder: RunFolder,
        cohort: Cohort[Any],
        listener: Listener | None = None,
    ) -> None:
        self.repeatable: bool | None = None
        self.experiment, self.folder, self.clock = experiment, folder, cohort.clock
        self.evaluator = cohort.evaluator
        self.listener, self.hook = listener or (lambda _: None), registry().manager.hook
        self.exam = experiment.task.held_out(experiment.cases)
        self.whole, seconds = folder.load_checkpoint()
        self.began = self.clock() - seconds
        self.rows: list[Generation] = []

    @property
    def seconds(self) -> float:
        return self.clock() - self.began

    def evolve(self, pause: Callable[[], bool] = lambda: False) -> Process[RunResult | None]:
        """Gives None if `pause` stops it between two generations.


        Closed or failing at any point, it leaves a checkpoint of its last whole generation.
        """
        evolution, progress = Evolution(self.experiment), self.whole
        start = RunStart(
            self.folder.manifest.settings, self.folder.path, progress.counts.evaluations
        )
        self.listener(start)
        self.hook.neurodev_run_started(start=start)
        heard, due = self.hook.neurodev_generation_finished, self.seconds + CHECKPOINT_SECONDS
        reason = None
        listened_to = bool(heard.get_hookimpls())
        try:
            self.repeatable = is_repeatable(self.evaluator, self.experiment.cases)
            while (reason := evolution.stop_reason(progress.counts)) is None:
                progress, row, whole = yield from evolution.advance(progress)
                self.rows.append(row)
                if whole:
                    self.whole = progress
                self.listener(row)
                if listened_to:
                    heard(generation=row, start=start)
                if whole and pause():
                    return None
                if whole and self.seconds > due:
                    self._save()
                    due = self.seconds + CHECKPOINT_SECONDS
        finally:
            self._save(with_champion=reason is None)
        self.folder.append_history(self.rows)
        progress, held_out = (yield from evolution.play_off(progress)), None
        if progress.champion:
            held_out = yield from held_out_score(progress.champion, self.experiment)
            if self.repeatable:  # so far; a champion goes where random genomes do not
                again = yield evaluation_of(progress.champion, self.experiment)
                self.repeatable = repeats_its_record(progress.champion, again)
        result = self._close(progress, reason, held_out)
        self.hook.neurodev_run_finished(result=result)
        return result

    def interrupted(self) -> RunResult:
        self._save()
        return self._close(self.whole, "interrupted", None)

    def _save(self, with_champion: bool = True) -> None:
        self.folder.save_checkpoint(self.whole, self.rows, self.seconds)
        self.rows = [row for row in self.rows if row.generation >= self.whole.counts.generations]
        if with_champion and self.whole.champion:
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
            wiring_change=record.wiring_change if record else 0.0,
            idle_rules=counts.idle_rules,
            repeatable=self.repeatable is not False,
            platforms=counts.platforms,
        )
        if progress.champion:
            self.folder.save_champion(progress.champion)
        self.folder.save_result(result)
        return result
