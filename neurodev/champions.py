"""A saved run's champion, brought back to life."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

from neurodev.config import merge
from neurodev.contracts.assessment import Life
from neurodev.contracts.component import Component
from neurodev.contracts.task import Exam, Task
from neurodev.engine.results import Lifetimes
from neurodev.evaluation import Evaluator, Request
from neurodev.experiment import resolve
from neurodev.machine import count_workers
from neurodev.network import Array
from neurodev.provenance import changed_components
from neurodev.runner import HELD_OUT
from neurodev.storage import RunFolder


class SavedChampion:
    """What a task's `assess` meets as a Subject."""

    def __init__(self, folder: RunFolder, evaluator: Evaluator) -> None:
        """`evaluator` may be that of another run of the same condition."""
        self.folder, self.evaluator = folder, evaluator
        self.experiment = evaluator.experiment.with_seed(folder.manifest.settings["seed"])
        saved = folder.load_champion()
        self.genomes, self.record = saved.genome[None], saved.record

    @classmethod
    def open(cls, path: Path, components: Sequence[Component] = ()) -> "SavedChampion":
        folder = RunFolder.open(path)
        experiment = resolve(merge(folder.manifest.settings), components)
        return cls(folder, Evaluator(experiment, count_workers(None)))

    @property
    def changed_components(self) -> list[str]:
        return changed_components(self.folder.manifest, self.experiment)

    @functools.cached_property
    def held_out(self) -> Exam:
        return self.experiment.task.held_out(self.experiment.cases)

    @property
    def evaluation(self) -> Request:
        """The one that made it champion."""
        record = self.record
        return Request.training(self.experiment, self.genomes, record.generation, record.individual)

    def relives(self) -> bool:
        """Whether today's code repeats the recorded evaluation, to the bit."""
        try:
            lives = self.evaluator.live(self.evaluation)
        except Exception:  # a changed encoding may not even take the genome
            return False
        found = lives.measure("fitness")[0], lives.edits(0), lives.weight_change[0].mean()
        return found == (self.record.fitness, self.record.edits, self.record.weight_change)

    def freezing(self, step: int) -> dict[str, int]:
        return {rule.name: step for rule in self.experiment.rules}

    def sit(
        self, exam: Exam, frozen_from: Mapping[str, int] | None = None, random_edits: bool = False
    ) -> Lifetimes:
        request = Request.examining(self.genomes, exam, self.experiment.run.seed, HELD_OUT)
        return self.evaluator.live(request, frozen_from, random_edits)

    def examine(self, exam: Exam, frozen: bool = False) -> Array:
        return self.sit(exam, self.freezing(0) if frozen else None).marks(exam.measure).ravel()

    def watch(self, task: Task, case: Array, number: int = 0) -> Life:
        exam, seed = Exam(task, case[None], ""), self.experiment.run.seed
        return self.evaluator.watch(Request.examining(self.genomes, exam, seed, "watch", number))
