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
        "khan2010": {"offspring": 4, "founders": 5, "patience": 0}
    }

    offspring: int = setting(2, "Children in a generation: lambda.", ge=1, le=MAX_POPULATION)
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

    def ask(self, state: SearchState, space: GenomeSpace, rng: Generator) -> Genomes:
        if "parent" not in state:
            return space.sample(self.founders, rng)
        return space.mutate(np.tile(state["parent"], (self.offspring, 1)), rng)

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        best = outcomes.fitness.argmax()
        fitness = outcomes.fitness[best]
        improved = "parent" not in state or fitness > state["fitness"]
        if improved or fitness == state["fitness"]:
            state.update(parent=genomes[best], fitness=fitness)
        state["stagnant"] = np.array(0) if improved else state["stagnant"] + len(genomes)
        patience = state.setdefault("patience", np.array(float(self.patience)))
        if 0 < patience <= state["stagnant"]:
            del state["parent"]
            state["patience"] = patience * self.patience_growth
