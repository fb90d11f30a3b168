import itertools

import numpy as np
import pytest

from neurodev import Activation, InputError, Layer, Layout
from neurodev.math import tanh
from support import builtin, engine_for, static_networks

BOX, RULE = builtin("skinner-box"), builtin("modulated")
ALL_SETS = np.array(list(itertools.product(range(4), repeat=4)), float)
REWARD, PUNISHMENT, FEEDBACK = 4, 5, 6


def hand_wired():
    """For each action, two modulatory neurons detect "chosen and rewarded" and "chosen and
    punished". Their difference gates the rule "change by pre" on that action's stimulus synapses.
    """
    layout = Layout(
        10, 4, (Layer(8, 2, range(10)), Layer(4, 6, range(18))), (Activation("tanh", tanh),)
    )
    source, weight = [], []
    for action, verdict in itertools.product(range(4), (REWARD, PUNISHMENT)):
        source += [FEEDBACK + action, verdict]
        weight += [10, 10]
    for action in range(4):
        source += [0, 1, 2, 3, 10 + 2 * action, 11 + 2 * action]
        weight += [0, 0, 0, 0, 1, -1]
    neurons = {"bias": [-15] * 8 + [0] * 4, "modulatory": [1] * 8 + [0] * 4, "activation": [0] * 12}
    networks = static_networks(
        source=source, weight=weight, on=[1] * 40, output=range(18, 22), **neurons
    )
    rate_a_b_c_d = np.array([[1 / RULE.rule.max_rate, 0.5, 1, 0.5, 0.5]])
    return layout, networks._replace(genes=networks.genes._replace(network=rate_a_b_c_d))


@pytest.mark.parametrize("birth_range", [0.1, 3.0])
def test_a_hand_wired_network_learns_all_256_sets_and_scores_chance_when_frozen(birth_range):
    layout, networks = hand_wired()
    engine = engine_for(
        BOX, layout, [RULE], weight_limit=10, birth_range=birth_range, **BOX.engine_defaults()
    )
    learned = engine.run(networks, np.array([0]), ALL_SETS)
    assert learned.fitness.min() >= 0.95
    assert learned.counters["mastered"].all()
    frozen = engine.run(networks, np.array([0]), np.tile(ALL_SETS, (4, 1)), {"modulated": 0})
    assert frozen.fitness.mean() == pytest.approx(0.25, abs=0.02)


def test_plastic_weights_differ_at_each_birth():
    layout, networks = hand_wired()
    engine = engine_for(
        BOX, layout, [RULE], log_steps=True, weight_limit=10, **BOX.engine_defaults()
    )
    first = [
        engine.run(networks, np.array([key]), ALL_SETS[:1]).log.columns["action0"][0]
        for key in range(9)
    ]
    assert len(set(first)) == 9
    assert max(map(abs, first)) < 0.1


def test_held_out_sets_are_all_those_not_trained_on():
    task = BOX.replace(training_sets=7)
    trained = task.cases(np.random.default_rng(0))
    both = np.concatenate([trained, task.held_out(trained).cases])
    assert len(trained) == 7
    assert sorted(both.tolist()) == ALL_SETS.tolist()
    assert (trained != task.cases(np.random.default_rng(1))).any()
    with pytest.raises(InputError, match="256"):
        BOX.replace(training_sets=257).cases(np.random.default_rng(0))


def test_other_sizes():
    task = BOX.replace(stimuli=20, actions=3)
    assert task.interface()[:2] == (25, 3)
    assert task.held_out(task.cases(np.random.default_rng(0))).cases.shape == (1024, 20)
