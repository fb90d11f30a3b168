"""Operators on real vectors that the searches of Gomez et al. (2008) share."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from neurodev import Array, Genomes, Search, SearchState, UnitSpace, setting


class Breeder(Search):
    """Breeds from the best quarter, by one-point crossover and Cauchy noise."""

    requires = ("bounds", "units")

    mutation_rate: float
    mutation_size: float = setting(
        0.015, "Scale of the Cauchy noise, as a share of a gene's range.", gt=0, le=1
    )

    def perturbed(
        self, values: Array, bounds: Sequence[Array], which: Array | bool, rng: Generator
    ) -> Array:
        low, high = bounds
        noise = self.mutation_size * (high - low) * rng.standard_cauchy(values.shape)
        # Noise of more than half the range would mostly leave the gene at a bound.
        noise *= abs(noise) < (high - low) / 2
        return np.asarray((values + noise * which).clip(low, high))


def blocks_of(space: UnitSpace) -> Array:
    """For each gene, the number of its unit. Genes of no unit form one more block."""
    blocks = np.full(len(space.bounds[0]), len(space.units))
    blocks[space.units] = np.arange(len(space.units))[:, None]
    return blocks


def offspring(ranked: Genomes, blocks: Array, rng: Generator) -> Genomes:
    """Each of the best quarter mates with a better one, and has two children.

    They are crossed at one point within each block.
    """
    quarter = max(1, len(ranked) // 4)
    mothers = ranked[:quarter]
    fathers = ranked[rng.integers(np.arange(quarter).clip(min=1))]
    order = np.argsort(blocks, kind="stable")
    sizes = np.bincount(blocks)
    place = np.argsort(order) - (sizes.cumsum() - sizes)[blocks]
    before = place < (rng.random((quarter, len(sizes))) * sizes)[:, blocks]
    return np.concatenate([np.where(before, mothers, fathers), np.where(before, fathers, mothers)])


def one_gene_each(blocks: Array, rows: int, chance: float, rng: Generator) -> Array:
    """A mask that has, with this chance, one gene of each block in each row."""
    order = np.argsort(blocks, kind="stable")
    sizes = np.bincount(blocks)
    row, block = np.nonzero(rng.random((rows, len(sizes))) < chance)
    mask = np.zeros((rows, len(blocks)), bool)
    mask[row, order[(sizes.cumsum() - sizes)[block] + rng.integers(sizes[block])]] = True
    return mask


def note_best(state: SearchState, genomes: Genomes, fitness: Array) -> None:
    """Keep the best genome so far, and count the generations since it was found."""
    if "best" not in state or fitness.max() > state["record"]:
        state.update(best=genomes[fitness.argmax()], record=fitness.max(), stagnant=np.array(0))
        state["bursts"] = np.array(0)
    else:
        state["stagnant"] = state["stagnant"] + 1


class Burster(Breeder):
    """When it stagnates, the population becomes noisy copies of the best genome so far."""

    mutation_rate: float = setting(
        0.4, "Chance that a child has one weight of a unit changed.", ge=0, le=1
    )
    burst_after: int = setting(10, "Generations without a better fitness before a burst.", ge=1)
    bursts: int = setting(2, "Bursts in a row that may fail before a restart.", ge=0)

    def renewed(
        self, state: SearchState, space: UnitSpace, size: int, blocks: Array, rng: Generator
    ) -> Genomes:
        """The next population, given `state["ranked"]`. Children replace the worst half."""
        if state and state["stagnant"] >= self.burst_after:
            if state["bursts"] < self.bursts:
                state.update(stagnant=np.array(0), bursts=state["bursts"] + 1)
                return self.perturbed(np.tile(state["best"], (size, 1)), space.bounds, True, rng)
            state.clear()  # which also ends the reign of a lucky best
        if not state:
            return space.sample(size, rng)
        children = offspring(state["ranked"], blocks, rng)
        mutated = one_gene_each(blocks, len(children), self.mutation_rate, rng)
        children = self.perturbed(children, space.bounds, mutated, rng)
        return np.concatenate([state["ranked"][: size - len(children)], children])
