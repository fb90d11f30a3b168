"""Enforced subpopulations (Gomez and Miikkulainen)."""

import numpy as np
from numpy.random import Generator

from neurodev import MAX_POPULATION, Genomes, Outcomes, SearchState, UnitSpace, setting
from neurodev_plugins.search.breeding import Burster, blocks_of, note_best


class Esp(Burster):
    """One subpopulation for each hidden unit; a unit earns the mean fitness of its networks.

    The number of units is the encoding's, and never changes.
    """

    name = "esp"

    subpopulation: int = setting(40, "Candidates for each unit.", ge=4, le=MAX_POPULATION // 100)
    trials: int = setting(10, "Networks that each candidate joins in a generation.", ge=1, le=100)

    def generation_size(self) -> int:
        return self.subpopulation * self.trials

    def ask(self, state: SearchState, space: UnitSpace, rng: Generator) -> Genomes:
        """A row of the pool holds one candidate for each block, and only as a convenience."""
        blocks = blocks_of(space)
        pool = self.renewed(state, space, self.subpopulation, blocks, rng)
        turns = np.arange(self.generation_size()) % self.subpopulation
        members = rng.permuted(np.tile(turns[:, None], blocks.max() + 1), axis=0)
        state.update(pool=pool, members=members, blocks=blocks)
        return np.take_along_axis(pool, members[:, blocks], axis=0)

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        credit = np.array([np.bincount(each, outcomes.fitness) for each in state.pop("members").T])
        order = np.argsort(-credit, axis=1, kind="stable").T
        state["ranked"] = np.take_along_axis(state.pop("pool"), order[:, state["blocks"]], axis=0)
        note_best(state, genomes, outcomes.fitness)
