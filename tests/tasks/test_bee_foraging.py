import numpy as np
import pytest

from support import builtin, mean_fitness, pilot

BEE = builtin("bee-foraging")


def bee(learns):
    """Keeps a heading only toward its favourite colour, which an empty flower changes."""
    favourite = 0

    def policy(senses):
        nonlocal favourite
        if learns and senses[4] and senses[favourite] and not senses[3]:
            favourite = 1 - favourite
        return [-1 if senses[favourite] > 0.5 else 1]

    return policy


def test_a_learner_nears_the_certain_flowers_70_and_the_others_get_45():
    assert mean_fitness(BEE, lambda: bee(True), 20) == pytest.approx(68, abs=1)
    assert mean_fitness(BEE, lambda: lambda senses: [0], 30) == pytest.approx(45, abs=2)
    assert BEE.interface().naive == pytest.approx(45)


def test_colours_are_dealt_at_random_and_swap_in_the_middle_half():
    shares = [score.counters["certain_share"] for score in pilot(BEE, lambda: bee(False), 20)]
    assert 0.22 < min(shares) < 0.4 < 0.6 < max(shares) < 0.78


def test_leaving_after_an_empty_flower_is_risk_averse():
    even = BEE.replace(certain=0.5, risky=1.0, chance=0.5)
    assert np.mean([s.counters["certain_share"] for s in pilot(even, lambda: bee(True), 5)]) > 0.9
