"""Novelty search (Lehman and Stanley)."""

import numpy as np

from neurodev import Genomes, Outcomes, SearchState, setting
from neurodev_plugins.search.behaviour import behaviour_of, sparseness
from neurodev_plugins.search.tournaments import Tournaments


class Novelty(Tournaments):
    """`ga`'s tournaments, won by behaving unlike the population and an archive. Fitness is ignored.

    The task supplies the descriptors of behaviour. For one that has none, fitness stands in.
    """

    name = "novelty"

    neighbours: int = setting(15, "Novelty is the mean distance to this many nearest.", ge=1)
    archived: int = setting(4, "Of each generation, the most novel that are remembered.", ge=0)
    archive: int = setting(400, "The most that are remembered; the oldest go first.", ge=1)

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        behaviour = behaviour_of(outcomes)
        archive = state.get("archive", behaviour[:0])
        novelty = sparseness(behaviour, np.concatenate([behaviour, archive]), self.neighbours)
        handicap = np.where(np.isfinite(outcomes.fitness), -novelty, np.inf)
        newest = behaviour[np.argsort(handicap, kind="stable")[: self.archived]]
        archive = np.concatenate([newest, archive])[: self.archive]
        state.update(genomes=genomes, handicap=handicap, archive=archive)
