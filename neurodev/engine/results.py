"""What the engine reports of a batch of lifetimes."""

from typing import NamedTuple

import numpy as np

from neurodev.editing import EDIT_KINDS, REFUSED, SILENT
from neurodev.engine.batch import Batch
from neurodev.engine.probing import TaskShape
from neurodev.network import Array
from neurodev.reports import Edits


class Lifetimes(NamedTuple):
    """Arrays whose first two axes are (genomes, cases)."""

    fitness: Array  # -inf where a number went non-finite
    counters: dict[str, Array]
    behaviour: Array
    steps: Array
    drew: Array  # whether the lifetime used a random number
    weight_change: Array
    tallies: Array  # see `edits`
    trace: dict[str, Array]  # one entry a step, if a lifetime was traced

    @classmethod
    def of(cls, batch: Batch, shape: TaskShape) -> "Lifetimes":
        outcomes = batch.outcomes.reshape(len(batch.keys), -1)
        scores, traced = batch.scores.reshape(*outcomes.shape, -1), outcomes["steps"][0, 0]
        finite = outcomes["finite"] & np.isfinite(scores[..., 0])
        return cls(
            fitness=np.where(finite, scores[..., 0], -np.inf),
            counters={name: scores[..., 1 + i] for i, name in enumerate(shape.score.counters)},
            behaviour=scores[..., 1 + len(shape.score.counters) :],
            steps=outcomes["steps"],
            drew=outcomes["drew"],
            weight_change=outcomes["weight_change"],
            tallies=batch.tallies.reshape(*outcomes.shape, -1),
            trace=dict(zip(shape.trace, batch.trace[:traced].T, strict=False)),
        )

    def measure(self, name: str) -> Array:
        """Each genome's mean fitness or mean counter. A non-finite lifetime's counters are 0."""
        values = self.fitness
        if name != "fitness":
            values = np.where(self.fitness > -np.inf, self.counters[name], 0.0)
        return np.asarray(values.cumsum(axis=1)[:, -1] / values.shape[1])  # in order, in any batch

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
