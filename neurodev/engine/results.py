"""What the engine reports of a batch of lifetimes."""

from typing import NamedTuple

import numpy as np

from neurodev.contracts.probing import TaskShape
from neurodev.editing import EDIT_KINDS, REFUSED, SILENT
from neurodev.engine.batch import Batch
from neurodev.network import Array
from neurodev.results import Edits


class Lifetimes(NamedTuple):
    """Arrays whose first two axes are (genomes, cases)."""

    fitness: Array  # -inf where a number went non-finite
    counters: dict[str, Array]
    behaviour: Array
    steps: Array
    drew: Array  # whether the lifetime used a random number
    weight_change: Array
    wiring_change: Array
    acted: Array  # bit i is set if rule i changed a live part
    tallies: Array  # see `edits`
    trace: dict[str, Array]  # one entry a step, if a lifetime was traced
    signals: Array  # likewise, in rows: the reward, the end of a trial, and the reward inputs

    @classmethod
    def of(
        cls, batch: Batch, shape: TaskShape, draws: bool, extra_outputs: list[str]
    ) -> "Lifetimes":
        """With one axis for all lifetimes, from which `part` takes those of some genomes."""
        outcomes, scores = batch.outcomes, batch.scores
        names, columns = [*shape.trace, *extra_outputs], batch.trace[: outcomes["steps"][0]].T
        finite = outcomes["finite"] & np.isfinite(scores[:, 0])
        return cls(
            fitness=np.where(finite, scores[:, 0], -np.inf),
            counters={name: scores[:, 1 + i] for i, name in enumerate(shape.score.counters)},
            behaviour=scores[:, 1 + len(shape.score.counters) :],
            steps=outcomes["steps"],
            drew=outcomes["drew"] | draws,
            weight_change=outcomes["weight_change"],
            wiring_change=outcomes["wiring_change"],
            acted=outcomes["acted"],
            tallies=batch.tallies,
            trace=dict(zip(names, columns, strict=False)),
            signals=columns[len(names) :],
        )

    def part(self, first: int, genomes: int, cases: int) -> "Lifetimes":
        def cut(array: Array) -> Array:
            return array[first : first + genomes * cases].reshape(genomes, cases, *array.shape[1:])

        return Lifetimes(
            cut(self.fitness),
            {name: cut(values) for name, values in self.counters.items()},
            cut(self.behaviour),
            cut(self.steps),
            cut(self.drew),
            cut(self.weight_change),
            cut(self.wiring_change),
            cut(self.acted),
            cut(self.tallies),
            self.trace,
            self.signals,
        )

    def marks(self, name: str) -> Array:
        """Each lifetime's fitness or counter. A non-finite lifetime's counters are 0."""
        if name == "fitness":
            return self.fitness
        return np.where(self.fitness > -np.inf, self.counters[name], 0.0)

    def measure(self, name: str) -> Array:
        """Each genome's mean mark."""
        return mean_in_order(self.marks(name))

    def changed(self) -> Array:
        """Which lifetimes made an edit, live or silent, or changed a weight."""
        return np.asarray(self.tallies[..., :REFUSED].any(axis=2) | (self.weight_change != 0))

    def edits(self, genome: int) -> Edits:
        """Summed over the genome's lifetimes."""
        total = self.tallies[genome].sum(axis=0).tolist()
        live = dict(zip(EDIT_KINDS, total[:SILENT], strict=True))
        return Edits(
            live, dict(zip(EDIT_KINDS, total[SILENT:REFUSED], strict=True)), total[REFUSED]
        )


def mean_in_order(values: Array) -> Array:
    """The mean over lifetimes, rounded the same way whatever the shape of the batch."""
    lifetimes = values.shape[1]
    return values[:, 0].copy() if lifetimes == 1 else values.cumsum(axis=1)[:, -1] / lifetimes
