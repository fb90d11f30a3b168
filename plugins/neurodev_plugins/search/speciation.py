"""NEAT's search (Stanley and Miikkulainen, 2002)."""

import numpy as np
from numpy.random import Generator

from neurodev import (
    MAX_POPULATION,
    Array,
    Genomes,
    MatingSpace,
    Outcomes,
    Search,
    SearchState,
    setting,
)
from neurodev_plugins.search.breeding import note_best

CHAMPION_SPECIES = 5  # a species with more children than this keeps its champion unchanged
THRESHOLD_STEP = 1.1
MAX_SPECIES = 200  # beyond these, a genome joins the nearest
_BLOCK = 4096  # pairs of genomes compared at a time


class Speciation(Search):
    """Like genomes form species that share their fitness, which gives an innovation time to pay.

    Champions are evaluated anew in every generation, so no lucky score lasts.
    """

    name = "speciation"
    requires = ("cross", "distance")

    population: int = setting(150, "Genomes in a generation.", ge=2, le=MAX_POPULATION)
    threshold: float = setting(3.0, "The distance within which genomes are of one species.", gt=0)
    species: int = setting(
        8, "The threshold adapts toward this many species; 0 keeps it fixed.", ge=0, le=MAX_SPECIES
    )
    survival: float = setting(0.2, "The best share of a species that may breed.", gt=0, le=1)
    mutation_only: float = setting(0.25, "Share of children with one parent.", ge=0, le=1)
    interspecies: float = setting(0.001, "Chance that a father is of any species.", ge=0, le=1)
    stagnation: int = setting(
        15, "Generations without a gain that end a species, unless it holds the best.", ge=1
    )
    patience: int = setting(
        100, "Generations without a better fitness before a restart; 0 for never.", ge=0
    )

    def ask(self, state: SearchState, space: MatingSpace, rng: Generator) -> Genomes:
        if not state or 0 < self.patience <= state["stagnant"]:
            state.clear()
            return space.sample(self.population, rng)
        genomes = state["genomes"]
        fitness = state["fitness"]
        species = self._speciate(state, space)
        order = np.lexsort((-fitness, species))
        sizes = np.bincount(species)
        starts = sizes.cumsum() - sizes
        champions = order[starts]
        state["representatives"] = genomes[champions]
        state["idle"] = np.where(fitness[champions] > state["records"], 0, state["idle"] + 1)
        state["records"] = np.maximum(fitness[champions], state["records"])

        quotas = self._quotas(state, species, sizes)
        home = np.arange(len(sizes)).repeat(quotas)
        breeders = np.ceil(self.survival * sizes).astype(int)
        parents = order[starts[home] + rng.integers(breeders[home], size=(2, len(home)))]
        abroad = rng.random(len(home)) < self.interspecies
        parents[1, abroad] = rng.choice(champions, abroad.sum())
        mothers, fathers = np.where(
            fitness[parents[0]] >= fitness[parents[1]], parents, parents[::-1]
        )
        mates = rng.random(len(home)) >= self.mutation_only
        children = genomes[parents[0]]
        children[mates] = space.cross(genomes[mothers[mates]], genomes[fathers[mates]], rng)
        children = space.mutate(children, rng)
        large = quotas > CHAMPION_SPECIES
        children[(quotas.cumsum() - quotas)[large]] = genomes[champions[large]]
        return np.asarray(children)

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        if not state:
            state.update(representatives=genomes[:0], records=np.zeros(0), idle=np.zeros(0, int))
            state["threshold"] = np.array(self.threshold)
        state.update(genomes=genomes, fitness=outcomes.fitness)
        note_best(state, genomes, outcomes.fitness)

    def _speciate(self, state: SearchState, space: MatingSpace) -> Array:
        """Each genome's species: the nearest, if that is near enough, or else a new one."""
        genomes = state["genomes"]
        old = state["representatives"]
        threshold = state["threshold"]
        species = np.zeros(len(genomes), int)
        gaps = np.full(len(genomes), np.inf)
        rows = max(1, _BLOCK // max(1, len(old)))
        for first in range(0, len(genomes) if len(old) else 0, rows):
            block = slice(first, first + rows)
            distances = space.distance(genomes[block], old)
            species[block] = distances.argmin(axis=1)
            gaps[block] = distances.min(axis=1)
        count = len(old)
        while len(strays := np.flatnonzero(gaps >= threshold)) and count < MAX_SPECIES:
            distances = space.distance(genomes[strays], genomes[strays[:1]])[:, 0]
            nearer = distances < gaps[strays]
            species[strays[nearer]] = count
            gaps[strays[nearer]] = distances[nearer]
            count += 1

        alive, species = np.unique(species, return_inverse=True)
        state["records"] = np.r_[state["records"], np.full(count - len(old), -np.inf)][alive]
        state["idle"] = np.r_[state["idle"], np.zeros(count - len(old), int)][alive]
        if self.species:
            state["threshold"] = threshold * THRESHOLD_STEP ** np.sign(len(alive) - self.species)
        return species

    def _quotas(self, state: SearchState, species: Array, sizes: Array) -> Array:
        """Each species' children, in proportion to its mean fitness above the worst."""
        fitness = state["fitness"]
        finite = np.isfinite(state["fitness"])
        gain = np.where(
            finite, fitness - fitness[finite].min(initial=np.inf if finite.any() else 0), 0.0
        )
        shares = np.bincount(species, gain) / sizes + 1e-12
        shares[
            (state["idle"] >= self.stagnation)
            & (np.arange(len(sizes)) != species[fitness.argmax()])
        ] = 0
        edges = np.round(self.population * np.r_[0, shares.cumsum()] / shares.sum())
        return np.asarray(np.diff(edges), int)
