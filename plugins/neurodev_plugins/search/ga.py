"""A generational genetic algorithm with local tournaments."""

import numpy as np
from numpy.random import Generator

from neurodev import MAX_POPULATION, Genomes, GenomeSpace, Outcomes, Search, SearchState, setting


class GeneticAlgorithm(Search):
    """The population lives on a ring, and the best of each stretch fills it with its children.

    Good genomes spread only by neighbourhood, so several approaches can develop side by side.
    The elite is evaluated anew in every generation, so no lucky score outlasts one.
    """

    name = "ga"

    population: int = setting(300, "Genomes in a generation.", ge=2, le=MAX_POPULATION)
    tournament: int = setting(5, "Neighbours that compete to be their stretch's parent.", ge=2)
    keep: float = setting(
        1.0, "Chance that a stretch's winner also lives on unchanged.", ge=0, le=1
    )
    crossover: float = setting(
        0.1, "Chance of a second parent, if the encoding can cross.", ge=0, le=1
    )
    patience: int = setting(0, "Generations without progress before a restart; 0 for never.", ge=0)
    ring: bool = True
    bins: int = 0
    share: float = 1.0
    soft: float = 0.0

    def ask(self, state: SearchState, space: GenomeSpace, rng: Generator) -> Genomes:
        if "genomes" not in state:
            return space.sample(self.population, rng)
        genomes, fitness, size = state["genomes"], state["fitness"], self.population
        places = (
            np.roll(np.arange(size), rng.integers(size)) if self.ring else rng.permutation(size)
        )
        stretch = np.arange(size) // self.tournament
        niche = state["rank"][places] * (rng.random(size) < self.share)[stretch]
        ranked = places[np.lexsort((rng.random(size), -fitness[places], niche, stretch))]
        winners = ranked[:: self.tournament]
        parents = np.empty_like(genomes)
        parents[places] = genomes[winners[stretch]]

        if hasattr(space, "cross"):
            (mothers,) = np.nonzero(rng.random(size) < self.crossover)
            fathers = genomes[rng.choice(winners, len(mothers))]
            parents[mothers] = space.cross(parents[mothers], fathers, rng)
        children = space.mutate(parents, rng)
        elite = winners[
            (rng.random(len(winners)) < self.keep) | (fitness[winners] == fitness.max())
        ]
        children[elite] = genomes[elite]
        return children

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        b, f = np.nan_to_num(outcomes.behaviour), outcomes.fitness
        rank = np.zeros(len(f))
        if self.bins:
            low, high = b.min(0), b.max(0)
            cells = np.minimum(
                (b - low) / np.maximum(high - low, 1e-12) * self.bins, self.bins - 1
            ).astype(int)
            niche = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
            order = np.lexsort((-f, niche))
            rank[order] = np.arange(len(f)) - np.searchsorted(niche[order], niche[order])
            if self.soft:
                rank = np.log1p(rank) + self.soft * np.log1p(np.argsort(np.argsort(-f)))
        state.update(genomes=genomes, fitness=f, rank=rank)
