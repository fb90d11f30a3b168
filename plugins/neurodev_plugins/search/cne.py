"""Conventional neuroevolution, as Gomez et al. (2008) ran it."""

import numpy as np
from numpy.random import Generator

from neurodev import MAX_POPULATION, Genomes, Outcomes, SearchState, UnitSpace, setting
from neurodev_plugins.search.breeding import Burster, blocks_of, note_best


class Cne(Burster):
    """A population of whole networks, with rank selection and burst mutation."""

    name = "cne"

    population: int = setting(400, "Genomes in a generation.", ge=4, le=MAX_POPULATION)

    def ask(self, state: SearchState, space: UnitSpace, rng: Generator) -> Genomes:
        return self.renewed(state, space, self.population, blocks_of(space), rng)

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        state["ranked"] = genomes[np.argsort(-outcomes.fitness, kind="stable")]
        note_best(state, genomes, outcomes.fitness)
