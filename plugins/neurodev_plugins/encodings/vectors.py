"""Genomes that are one real vector within bounds."""

import numpy as np
from numpy.random import Generator

from neurodev import Array, Genomes, GenomeSpace


class VectorSpace(GenomeSpace):
    bounds: tuple[Array, Array]
    mutation_size: float  # a standard deviation, as a share of each gene's range

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        low, high = self.bounds
        noise = rng.normal(0.0, self.mutation_size, genomes.shape)
        return np.asarray(np.clip(genomes + noise * (high - low), low, high))
