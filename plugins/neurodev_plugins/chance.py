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


def one_each(allowed: Array, chosen: Array, rng: Generator) -> tuple[Array, ...]:
    """One allowed place of each chosen genome that has any: the genomes, then the indices."""
    flat = allowed.reshape(len(allowed), -1)
    (who,) = np.nonzero(chosen & flat.any(axis=1))
    place = np.where(flat[who], rng.random((len(who), flat.shape[1])), -1).argmax(axis=1)
    return who, *np.unravel_index(place, allowed.shape[1:])
