"""The population searches, on functions whose optimum is known."""

import numpy as np
import pytest

from neurodev import Outcomes
from support import builtin


class Cube:
    bounds = np.full(6, -5.0), np.full(6, 5.0)

    def sample(self, count, rng):
        return rng.uniform(*self.bounds, (count, 6))

    def mutate(self, genomes, rng):
        return rng.normal(genomes, 0.05).clip(*self.bounds)


def generations(search, fitness, count, behaviour=lambda genomes: genomes[:, :0]):
    state = {}
    for generation in range(count):
        genomes = search.ask(state, Cube(), np.random.default_rng(generation))
        scores = fitness(genomes, generation)
        search.tell(
            state, genomes, Outcomes(scores, behaviour(genomes), np.ones(len(scores), bool))
        )
        yield genomes


def valley(genomes, _):
    return -((10.0 ** np.linspace(0, 2, 6) * (genomes - 1)) ** 2).sum(axis=1)


def test_cma_es_finds_the_bottom_of_a_narrow_valley():
    assert max(valley(g, 0).max() for g in generations(builtin("cma-es"), valley, 250)) > -1e-8


def test_cma_es_restarts_with_twice_the_population_when_it_stalls():
    search = builtin("cma-es").replace(patience=3, population=5)
    sizes = [len(g) for g in generations(search, lambda genomes, _: np.zeros(len(genomes)), 9)]
    assert sizes == [5] * 4 + [10] * 4 + [20]


@pytest.mark.parametrize("population", [2, 103])
def test_ga_keeps_its_size_and_never_loses_its_best(population):
    history = list(generations(builtin("ga").replace(population=population), valley, 60))
    best = [valley(genomes, 0).max() for genomes in history]
    assert {len(genomes) for genomes in history} == {population}
    assert best == sorted(best)
    assert best[-1] > best[0]


def test_a_lucky_score_does_not_keep_its_place_in_ga():
    def with_one_fluke(genomes, generation):
        scores = valley(genomes, generation)
        scores[scores.argmin()] = 1e9 if generation == 0 else scores.min()
        return scores

    history = list(generations(builtin("ga").replace(population=100), with_one_fluke, 12))
    fluke = history[0][valley(history[0], 0).argmin()]
    assert [bool((genomes == fluke).all(axis=1).any()) for genomes in history[1::10]] == [
        True,
        False,
    ]


@pytest.mark.parametrize(("niches", "survives"), [(True, True), (False, False)])
def test_ga_shelters_a_worse_behaviour_only_with_niches(niches, survives):
    def two_hills(genomes, _):
        return -(genomes[:, 1:] ** 2).sum(axis=1) + 100.0 * (genomes[:, 0] > 0)

    search = builtin("ga").replace(population=200, niches=niches)
    *_, last = generations(
        search, two_hills, 40, behaviour=lambda genomes: 1.0 * (genomes[:, :1] > 0)
    )
    assert ((last[:, 0] < -0.5).mean() > 0.05) == survives
