"""Selection by tournaments, which searches with different ideas of merit share."""

import numpy as np
from numpy.random import Generator

from neurodev import MAX_POPULATION, Genomes, GenomeSpace, Search, SearchState, setting


class Tournaments(Search):
    """`tell` leaves the `genomes` in the state, each with a `handicap`: the lowest wins."""

    population: int = setting(600, "Genomes in a generation.", ge=2, le=MAX_POPULATION)
    tournament: int = setting(5, "Genomes in a group.", ge=2, le=MAX_POPULATION)
    crossover: float = setting(
        0.1, "Chance of a second parent, if the encoding can cross.", ge=0, le=1
    )

    def ask(self, state: SearchState, space: GenomeSpace, rng: Generator) -> Genomes:
        if not state:
            return space.sample(self.population, rng)
        genomes = state["genomes"]
        size = self.population
        dealt = rng.permutation(size)
        group = np.arange(size) // self.tournament
        winners = dealt[np.lexsort((state["handicap"][dealt], group))][:: self.tournament]
        parents = genomes[winners[group]]
        if hasattr(space, "cross"):
            (mothers,) = np.nonzero(rng.random(size) < self.crossover)
            fathers = genomes[rng.choice(winners, len(mothers))]
            parents[mothers] = space.cross(parents[mothers], fathers, rng)
        children = space.mutate(parents, rng)
        children[:: self.tournament] = genomes[winners]
        return children
