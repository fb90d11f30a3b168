"""Cooperative synapse neuroevolution (Gomez, Schmidhuber and Miikkulainen, 2008)."""

import numpy as np
from numpy.random import Generator

from neurodev import MAX_POPULATION, Genomes, Outcomes, SearchState, UnitSpace, setting
from neurodev_plugins.search.breeding import Breeder, blocks_of, note_best, offspring


class Cosyne(Breeder):
    """Each weight has a subpopulation of its own: a column, which is shuffled among the networks.

    The best quarter breeds, every network outside it mutates, and the old networks' columns are
    shuffled; they are then evaluated beside the children. This is the order of the authors' code.
    No network lasts, so neither does a lucky score.
    """

    name = "cosyne"

    population: int = setting(30, "Networks; children add half as many.", ge=4, le=MAX_POPULATION)
    mutation_rate: float = setting(0.3, "Chance that a weight is changed.", ge=0, le=1)
    patience: int = setting(
        0, "Generations without a better fitness before a restart; 0 for never.", ge=0
    )

    def ask(self, state: SearchState, space: UnitSpace, rng: Generator) -> Genomes:
        if not state or 0 < self.patience <= state["stagnant"]:
            state.clear()
            return space.sample(self.population, rng)
        size = self.population
        rows = np.concatenate([state["ranked"], offspring(state["ranked"], blocks_of(space), rng)])
        mutated = rng.random(rows.shape) < self.mutation_rate
        mutated[: size // 4] = False
        rows = self.perturbed(rows, space.bounds, mutated, rng)
        rows[:size] = rng.permuted(rows[:size], axis=0)
        return rows

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        state["ranked"] = genomes[np.argsort(-outcomes.fitness, kind="stable")[: self.population]]
        note_best(state, genomes, outcomes.fitness)
