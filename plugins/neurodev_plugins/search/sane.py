"""Symbiotic, adaptive neuroevolution (Moriarty and Miikkulainen)."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from neurodev import MAX_POPULATION, Array, Genomes, Outcomes, SearchState, UnitSpace, setting
from neurodev_plugins.search.breeding import Breeder, note_best, offspring

BEST_NETWORKS = 5  # that count toward a neuron's credit
TO_CHILD, TO_ANY = 0.5, 0.01  # the chances that a pointer moves to its neuron's child, or anywhere


class Sane(Breeder):
    """One population of hidden neurons, and one of blueprints that list a network's neurons.

    A neuron earns the summed fitness of its five best networks. Genes that belong to no hidden
    neuron go with the blueprint.
    """

    name = "sane"

    neurons: int = setting(200, "In their population.", ge=4, le=MAX_POPULATION)
    blueprints: int = setting(100, "Networks in a generation.", ge=4, le=MAX_POPULATION)
    mutation_rate: float = setting(0.1, "Chance that a child's weight is changed.", ge=0, le=1)
    patience: int = setting(100, "Generations without a better fitness before a restart.", ge=1)

    def generation_size(self) -> int:
        return max(self.neurons, self.blueprints)

    def ask(self, state: SearchState, space: UnitSpace, rng: Generator) -> Genomes:
        units = space.units
        if state and state["stagnant"] < self.patience:
            self._breed(state, space, rng)
        else:
            state.clear()
            state["neurons"] = space.sample(self.neurons, rng)[:, units[0]]
            state["pointers"] = rng.integers(self.neurons, size=(self.blueprints, len(units)))
            state["networks"] = space.sample(self.blueprints, rng)
        state["networks"][:, units] = state["neurons"][state["pointers"]]
        return state["networks"].copy()

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        note_best(state, genomes, outcomes.fitness)
        order = np.argsort(-outcomes.fitness, kind="stable")
        fitness = outcomes.fitness[order]
        pointers = state["pointers"][order]
        finite = np.isfinite(fitness)
        gain = np.where(finite, fitness, 0.0) - fitness[finite].min(initial=0.0) * finite
        # Each pairing of a neuron and a network once: by neuron, and then best network first.
        pairings = np.unique(pointers * self.blueprints + np.arange(self.blueprints)[:, None])
        neuron, network = np.divmod(pairings, self.blueprints)
        counted = np.arange(len(neuron)) - neuron.searchsorted(neuron) < BEST_NETWORKS
        credit = np.bincount(neuron[counted], gain[network[counted]], self.neurons)
        ranking = np.argsort(-credit, kind="stable")
        state.update(neurons=state["neurons"][ranking], networks=genomes[order])
        state["pointers"] = np.argsort(ranking)[pointers]

    def _breed(self, state: SearchState, space: UnitSpace, rng: Generator) -> None:
        """Both populations stand best first, and children replace their worst halves."""
        bounds = [each[space.units[0]] for each in space.bounds]
        born = self._replace_worst(state["neurons"], bounds, rng)
        self._replace_worst(state["networks"], space.bounds, rng)

        pointers = offspring(state["pointers"], np.zeros(len(space.units), int), rng)
        parents = born // 2
        chance = rng.random(pointers.shape)
        children = self.neurons - born + pointers + parents * rng.integers(2, size=pointers.shape)
        pointers = np.where((pointers < parents) & (chance < TO_CHILD), children, pointers)
        anywhere = rng.integers(self.neurons, size=pointers.shape)
        state["pointers"][-len(pointers) :] = np.where(chance > 1 - TO_ANY, anywhere, pointers)

    def _replace_worst(self, ranked: Array, bounds: Sequence[Array], rng: Generator) -> int:
        children = offspring(ranked, np.zeros(ranked.shape[1], int), rng)
        mutated = rng.random(children.shape) < self.mutation_rate
        ranked[-len(children) :] = self.perturbed(children, bounds, mutated, rng)
        return len(children)
