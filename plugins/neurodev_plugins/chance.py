"""Random choices that several encodings and searches make."""

import math

import numpy as np
from numpy.random import Generator

from neurodev import Array


def picks(count: int, chance: float, rng: Generator) -> Array:
    """Each of `count` places with this chance, some more than once: cheap for a small one."""
    if chance in (0, 1):
        return np.arange(int(count * chance))
    # A Poisson process with this intensity hits each place at least once with that chance.
    hits = rng.random(rng.poisson(-count * math.log1p(-chance)))
    return (hits * count).astype(np.intp)
