"""Evaluating an experiment's genomes, on its training cases or in an exam."""

from collections.abc import Mapping

import numpy as np

from neurodev.contracts.encoding import Genomes
from neurodev.contracts.task import Exam, Task
from neurodev.engine.engine import Engine
from neurodev.engine.model import Model
from neurodev.engine.results import Lifetimes
from neurodev.experiment import Experiment
from neurodev.network import Array
from neurodev.streams import key_of


class Evaluator:
    def __init__(self, experiment: Experiment, workers: int = 1, trace: bool = False) -> None:
        self.experiment, self._workers, self._trace = experiment, workers, trace
        self._engines: list[Engine] = []

    def train(
        self,
        genomes: Genomes,
        generation: int,
        first: int = 0,
        frozen_from: Mapping[str, int] | None = None,
    ) -> Lifetimes:
        """The lifetimes of a generation's individuals, from number `first` on."""
        experiment = self.experiment
        root = key_of(experiment.run.seed, "training", generation) + first
        return self.live(genomes, experiment.task, experiment.cases, root, frozen_from)

    def examine(self, genome: Array, exam: Exam, *occasion: int | str) -> float:
        """The genome's mark, on random streams that belong to this occasion alone."""
        root = key_of(self.experiment.run.seed, *occasion)
        return float(self.live(genome[None], exam.task, exam.cases, root).measure(exam.measure)[0])

    def live(
        self,
        genomes: Genomes,
        task: Task,
        cases: Array,
        root: int,
        frozen_from: Mapping[str, int] | None = None,
    ) -> Lifetimes:
        networks = self.experiment.space.develop(genomes)
        keys = np.arange(root, root + len(genomes))
        return self._engine(task, cases[0]).run(networks, keys, cases, frozen_from)

    def _engine(self, task: Task, case: Array) -> Engine:
        for engine in self._engines:
            if (engine.model.task, engine.case_size) == (task, len(case)):
                return engine
        experiment = self.experiment
        model = Model(task, experiment.rules, experiment.space.layout, experiment.engine)
        self._engines.append(Engine(model, case, workers=self._workers, trace=self._trace))
        return self._engines[-1]
