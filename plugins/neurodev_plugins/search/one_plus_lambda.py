"""The (1 + lambda) evolution strategy that Cartesian genetic programming usually runs on."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from neurodev import MAX_POPULATION, Genomes, GenomeSpace, Outcomes, Search, SearchState, setting


class OnePlusLambda(Search):
    """One parent, replaced by its best child unless that is worse; restarts when it stagnates.

    A child wins a tie, so genes that make no difference drift.
    """

    name = "one-plus-lambda"
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "khan2010": {"offspring": 4, "founders": 5, "patience": 0, "recheck": 0}
    }

    offspring: int = setting(3, "Children in a generation: lambda.", ge=1, le=MAX_POPULATION)
    founders: int = setting(40, "Random genomes to start or restart from.", ge=1, le=MAX_POPULATION)
    patience: int = setting(
        100, "Evaluations without a better fitness before a restart; 0 for never.", ge=0
    )
    patience_growth: float = setting(
        1.1,
        "Each restart multiplies the patience by this, so hard tasks get long climbs.",
        ge=1,
        le=10,
    )

    recheck: int = setting(
        10,
        "Generations after which a parent whose fitness is noisy is evaluated again; 0 for never.",
        ge=0,
    )

    def generation_size(self) -> int:
        return max(self.offspring, self.founders)

    def ask(self, state: SearchState, space: GenomeSpace, rng: Generator) -> Genomes:
        if "parent" not in state:
            return space.sample(self.founders, rng)
        if self._doubts(state):
            return state["parent"][None]
        return space.mutate(state["parent"][None].repeat(self.offspring, axis=0), rng)

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        best = outcomes.fitness.argmax()
        founding = "parent" not in state
        fitness = outcomes.fitness[best]
        if founding or fitness >= state["fitness"] or self._doubts(state):
            state.update(parent=genomes[best], fitness=fitness, noisy=outcomes.noisy[best])
            state["age"] = np.array(0)
        else:
            state["age"] = state["age"] + 1

        if founding or fitness > state["record"]:
            state.update(record=fitness, stagnant=np.array(0))
        else:
            state["stagnant"] = state["stagnant"] + len(genomes)
        patience = state.setdefault("patience", np.array(float(self.patience)))
        if 0 < patience <= state["stagnant"]:
            del state["parent"]
            state["patience"] = patience * self.patience_growth

    def _doubts(self, state: SearchState) -> bool:
        """Whether the parent's fitness may be luck that no child can match."""
        return bool(state["noisy"] and 0 < self.recheck <= state["age"])
