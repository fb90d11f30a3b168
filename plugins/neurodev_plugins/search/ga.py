"""A generational genetic algorithm that keeps different behaviours alive."""

import numpy as np

from neurodev import Array, Genomes, Outcomes, SearchState, setting
from neurodev_plugins.search.stagnation import restart_if_stalled
from neurodev_plugins.search.tournaments import Tournaments

OVERALL_WEIGHT = 0.3  # of a genome's place in the population, beside its place in its niche


class GeneticAlgorithm(Tournaments):
    """Tournaments, mutation and crossover, with shelter for genomes that behave differently.

    The population is dealt into groups. Each group's winner lives on, and its children take the
    other places. Winners are evaluated anew in every generation, so no lucky score lasts.

    Learning often pays only once it works, so a genome competes mainly within its niche: the
    genomes in the same half of the population's range on each of the task's behaviour descriptors.
    """

    name = "ga"

    niches: bool = setting(True, "Whether behaviour counts; if not, fitness alone decides.")
    patience: int = setting(80, "Generations without progress before a restart; 0 for never.", ge=0)

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        fitness = outcomes.fitness
        everyone = np.zeros(len(fitness))
        niche = _niches(outcomes.behaviour) if self.niches else everyone
        overall = OVERALL_WEIGHT * np.log1p(_places(fitness, everyone))
        state.update(genomes=genomes, handicap=np.log1p(_places(fitness, niche)) + overall)
        restart_if_stalled(state, fitness, self.patience)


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
