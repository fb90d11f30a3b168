"""How far a genome's behaviour lies from that of others."""

import numpy as np

from neurodev import Array, Outcomes

_BLOCK = 1_000_000  # distances in memory at a time
_MOST_OTHERS = 2000  # a sample of a larger crowd stands for it


def behaviour_of(outcomes: Outcomes) -> Array:
    """The task's descriptors, or the fitness if it has none. A non-finite lifetime has none."""
    described = outcomes.behaviour if outcomes.behaviour.size else outcomes.fitness[:, None]
    usable = np.isfinite(described) & np.isfinite(outcomes.fitness)[:, None]
    return np.where(usable, described, 0.0)


def sparseness(behaviour: Array, others: Array, neighbours: int) -> Array:
    """The mean distance to the nearest of `others`, among which each finds itself too."""
    from scipy.spatial.distance import cdist  # slow to import

    others = others[:: -(-len(others) // _MOST_OTHERS)]
    nearest = min(neighbours + 1, len(others))
    rows = max(1, _BLOCK // len(others))
    blocks = (cdist(behaviour[i : i + rows], others) for i in range(0, len(behaviour), rows))
    closest = (np.partition(each, nearest - 1, axis=1)[:, :nearest] for each in blocks)
    return np.concatenate([np.sort(each, axis=1).mean(axis=1) for each in closest])
