import numpy as np

from neurodev import Outcomes
from support import builtin

SEARCH = builtin("one-plus-lambda").replace(founders=3, offspring=2, patience=6)


class Counting:
    """Founders are 100, 200, ...; child i of a parent is the parent plus i + 1."""

    def sample(self, count, rng):
        return 100.0 * np.arange(1, count + 1)[:, None]

    def mutate(self, genomes, rng):
        return genomes + np.arange(1, len(genomes) + 1)[:, None]


def asked(search, *fitnesses, noisy=False):
    """What the search asks for after being told these fitnesses in turn."""
    state = {}
    for fitness in fitnesses:
        genomes = search.ask(state, Counting(), None)
        search.tell(
            state, genomes, Outcomes(np.array(fitness, float), None, np.full(len(fitness), noisy))
        )
    return search.ask(state, Counting(), None).ravel().tolist()


def test_the_best_founder_becomes_the_parent():
    assert asked(SEARCH, [1, 5, -np.inf]) == [201, 202]


def test_a_child_wins_a_tie_but_not_a_loss():
    assert asked(SEARCH, [1, 5, 2], [4, 5]) == [203, 204]
    assert asked(SEARCH, [1, 5, 2], [4, 4]) == [201, 202]


def test_it_restarts_after_its_patience_unless_it_improves():
    assert asked(SEARCH, [1, 5, 2], [4, 4], [5, 4], [4, 4]) == [100, 200, 300]
    assert asked(SEARCH, [1, 5, 2], [4, 4], [9, 4], [4, 4]) == [202, 203]
    assert asked(SEARCH.replace(patience=0), [1, 5, 2], *[[4, 4]] * 50) == [201, 202]


def test_each_restart_lengthens_the_patience():
    search, climb = SEARCH.replace(patience_growth=2), [[1, 5, 2], *[[4, 4]] * 3]
    assert asked(search, *climb, *climb) == [201, 202]
    assert asked(search, *climb, *climb, *[[4, 4]] * 3) == [100, 200, 300]


def test_a_lucky_parent_loses_its_place_but_a_certain_one_is_not_evaluated_again():
    search, lucky = SEARCH.replace(patience=0, recheck=2), [[1, 99, 2], [4, 4], [4, 4]]
    assert asked(search, *lucky, noisy=True) == [200]
    assert asked(search, *lucky, [3], [4, 1], noisy=True) == [202, 203]
    assert asked(search, *lucky) == [201, 202]
