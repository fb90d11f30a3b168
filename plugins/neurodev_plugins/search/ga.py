"""A generational genetic algorithm that keeps different behaviours alive."""

import numpy as np
from numpy.random import Generator

from neurodev import (
    MAX_POPULATION,
    Array,
    Genomes,
    GenomeSpace,
    Outcomes,
    Search,
    SearchState,
    setting,
)

OVERALL_WEIGHT = 0.3  # of a genome's place in the population, beside its place in its niche
PROGRESS = 0.02  # the relative gain of the best tenth that counts as progress


class GeneticAlgorithm(Search):
    """Tournaments, mutation and crossover, with shelter for genomes that behave differently.

    The population is dealt into groups. Each group's winner lives on, and its children take the
    other places. Winners are evaluated anew in every generation, so no lucky score lasts.

    Learning often pays only once it works, so a genome competes mainly within its niche: the
    genomes in the same half of the population's range on each of the task's behaviour descriptors.
    """

    name = "ga"

    population: int = setting(600, "Genomes in a generation.", ge=2, le=MAX_POPULATION)
    tournament: int = setting(5, "Genomes in a group.", ge=2, le=MAX_POPULATION)
    crossover: float = setting(
        0.1, "Chance of a second parent, if the encoding can cross.", ge=0, le=1
    )
    niches: bool = setting(True, "Whether behaviour counts; if not, fitness alone decides.")
    patience: int = setting(80, "Generations without progress before a restart; 0 for never.", ge=0)

    def ask(self, state: SearchState, space: GenomeSpace, rng: Generator) -> Genomes:
        if not state:
            return space.sample(self.population, rng)
        genomes, size = state["genomes"], self.population
        dealt, group = rng.permutation(size), np.arange(size) // self.tournament
        winners = dealt[np.lexsort((state["handicap"][dealt], group))][:: self.tournament]
        parents = genomes[winners[group]]
        if hasattr(space, "cross"):
            (mothers,) = np.nonzero(rng.random(size) < self.crossover)
            fathers = genomes[rng.choice(winners, len(mothers))]
            parents[mothers] = space.cross(parents[mothers], fathers, rng)
        children = space.mutate(parents, rng)
        children[:: self.tournament] = genomes[winners]
        return children

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        fitness = outcomes.fitness
        everyone = np.zeros(len(fitness))
        niche = _niches(outcomes.behaviour) if self.niches else everyone
        overall = OVERALL_WEIGHT * np.log1p(_places(fitness, everyone))
        state.update(genomes=genomes, handicap=np.log1p(_places(fitness, niche)) + overall)

        level = np.sort(fitness)[-1 - len(fitness) // 10]
        record = state.get("record", np.array(-np.inf))
        if level > record * (1 + PROGRESS * np.sign(record)):
            state.update(record=level, stagnant=np.array(0))
        else:
            state["stagnant"] = state.get("stagnant", np.array(0)) + 1
        if 0 < self.patience <= state["stagnant"]:
            state.clear()


def _niches(behaviour: Array) -> Array:
    """A number for each genome, the same for those on the same side in every descriptor."""
    finite = np.nan_to_num(behaviour, posinf=0, neginf=0)
    upper = finite > (finite.min(axis=0) + finite.max(axis=0)) / 2
    return np.unique(upper, axis=0, return_inverse=True)[1].ravel()


def _places(fitness: Array, niche: Array) -> Array:
    """How many in its niche come before each genome. A child, which stands later, wins a tie."""
    order = np.lexsort((-np.arange(len(fitness)), -fitness, niche))
    places = np.empty(len(fitness))
    places[order] = np.arange(len(fitness)) - np.searchsorted(niche[order], niche[order])
    return places
