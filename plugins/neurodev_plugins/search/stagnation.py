"""Noticing that a population has stopped improving, whatever the luck of its best member."""

import numpy as np

from neurodev import Array, SearchState

PROGRESS = 0.02  # the relative gain of the best tenth that counts as progress


def restart_if_stalled(state: SearchState, fitness: Array, patience: int) -> None:
    """Clear the state after `patience` generations without progress; with 0, never."""
    level = np.sort(fitness)[-1 - len(fitness) // 10]
    record = state.get("record", np.array(-np.inf))
    if level > record * (1 + PROGRESS * np.sign(record)):
        state.update(record=level, stagnant=np.array(0))
    else:
        state["stagnant"] = state.get("stagnant", np.array(0)) + 1
    if 0 < patience <= state["stagnant"]:
        state.clear()
