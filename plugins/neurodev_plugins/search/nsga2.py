"""NSGA-II (Deb et al., 2002) on fitness and behavioural diversity (Mouret and Doncieux)."""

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
from neurodev_plugins.search.behaviour import behaviour_of, sparseness
from neurodev_plugins.search.stagnation import restart_if_stalled


class Nsga2(Search):
    """Keeps the best trade-offs between fitness and behaving differently from the others.

    The task supplies the descriptors of behaviour. For one that has none, fitness stands in.
    """

    name = "nsga2"

    population: int = setting(
        200, "Parents, and children in a generation.", ge=2, le=MAX_POPULATION // 2
    )
    neighbours: int = setting(15, "Diversity is the mean distance to this many nearest.", ge=1)
    recheck: int = setting(
        5,
        "Generations after which a parent whose fitness is noisy is evaluated again; 0 for never.",
        ge=0,
    )
    patience: int = setting(40, "Generations without progress before a restart; 0 for never.", ge=0)

    def ask(self, state: SearchState, space: GenomeSpace, rng: Generator) -> Genomes:
        if not state:
            return space.sample(self.population, rng)
        # The parents stand best first, so the lower of two numbers wins a binary tournament.
        winners = rng.integers(self.population, size=(2, self.population)).min(axis=0)
        children = space.mutate(state["genomes"][winners], rng)
        return np.concatenate([children, state["genomes"][self._doubted(state)]])

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        pool = {"genomes": genomes, "fitness": outcomes.fitness, "noisy": outcomes.noisy}
        pool |= {"behaviour": behaviour_of(outcomes), "age": np.zeros(len(genomes), int)}
        if state:
            trusted = ~self._doubted(state)
            pool = {name: np.concatenate([new, state[name][trusted]]) for name, new in pool.items()}
        fitness = pool["fitness"]
        behaviour = pool["behaviour"]
        diversity = np.where(
            np.isfinite(fitness), sparseness(behaviour, behaviour, self.neighbours), -1
        )
        survivors = best_trade_offs(
            np.nan_to_num(fitness, neginf=-1e300), diversity, self.population
        )
        state.update({name: values[survivors] for name, values in pool.items()})
        state["age"] += 1
        restart_if_stalled(state, state["fitness"], self.patience)

    def _doubted(self, state: SearchState) -> Array:
        return np.asarray(state["noisy"] & (state["age"] >= self.recheck) & (self.recheck > 0))


def best_trade_offs(first: Array, second: Array, count: int) -> Array:
    """The best `count` on two objectives: front by front, and the least crowded first in each.

    Of two equal points, the later goes to the next front.
    """
    left = np.lexsort((-second, -first))
    chosen = list[int]()
    while len(chosen) < count:
        values = second[left]
        undominated = np.r_[True, values[1:] > np.maximum.accumulate(values)[:-1]]
        front = left[undominated]
        left = left[~undominated]
        room = np.full(len(front), np.inf)
        if len(front) > 2:
            ends = (first[front], second[front])
            room[1:-1] = sum((each[2:] - each[:-2]) / (each[-1] - each[0]) for each in ends)
        chosen += front[np.argsort(-room, kind="stable")].tolist()
    return np.array(chosen[:count])
