"""What the engine promises about lifetimes: independence, resets, freezes and failures."""

import math
import threading

import numpy as np
import pytest

from neurodev import (
    Activation,
    Blueprint,
    Layer,
    Layout,
    Needs,
    PluginError,
    Score,
    Step,
    StructuralRule,
    SynapticRule,
    Trace,
)
from neurodev.engine.worker import Worker
from neurodev.math import where
from support import Scripted, Waves, builtin, engine_for, static_networks

IDENTITY = (Activation("identity", lambda x: x),)
TEN_STEPS = np.array([[10.0]])
# One neuron that reads the input and itself; a second one, dormant, that reads the input.
ADDER = Layout(1, 1, (Layer(2, 2, range(3)),), IDENTITY)


def adder(weight=1.0, memory=0.0):
    arrays = {"source": [0, 1, 0, 0], "weight": [weight, memory, 0.5, 0], "on": [1, 1, 1, 0]}
    return static_networks(**arrays, activation=[0, 0], output=[1])


class Ones(Waves):
    """Feeds 1, and makes one request of the engine after its fourth step."""

    inputs: int = 1
    outputs: int = 1
    request: str = "trial_over"

    def observe(self, state, random):
        return [1.0]

    def step(self, state, action, random):
        return super().step(state, action, random)._replace(**{self.request: state[0] == 3})


class Grow(SynapticRule):
    name = "grow"

    def change(self, synapse, genes):
        return where(synapse.weight > 0, 1.0, 0.0)


def outputs(task, rules=(), networks=None, frozen=None, **settings):
    engine = engine_for(task, ADDER, rules, log_steps=True, weight_limit=100, **settings)
    lives = engine.run(networks or adder(), np.array([0]), TEN_STEPS, frozen)
    return lives.log.columns["action0"].tolist(), lives


def test_activity_is_reset_on_request():
    found, _ = outputs(Ones(request="reset_activity"), networks=adder(memory=1.0))
    assert found == [1, 2, 3, 4, 1, 2, 3, 4, 5, 6]


def test_weights_are_reset_on_request_and_their_change_is_summed():
    found, lives = outputs(Ones(request="reset_weights"), [Grow()])
    assert found == [1, 2, 3, 4, 1, 2, 3, 4, 5, 6]
    assert lives.weight_change[0, 0] == 4 + 6


def test_a_task_can_pause_learning():
    class Pausing(Ones):
        def may_learn(self, state):
            return state[0] >= 7

    assert outputs(Pausing(), [Grow()])[0] == [1] * 8 + [2, 3]


def test_rules_add_up_and_freeze_one_by_one():
    class GrowToo(Grow):
        name = "grow-too"

    found, _ = outputs(Ones(), [Grow(), GrowToo()], frozen={"grow": 2, "grow-too": 4})
    assert found == [1, 3, 5, 6, 7, 7, 7, 7, 7, 7]


def test_birth_weights_are_random_when_the_run_says_so():
    found, lives = outputs(Ones(), birth_weights="random", birth_range=0.01)
    assert 0 < abs(found[0]) <= 0.01
    assert lives.drew.all()


def test_edits_are_counted_by_kind_live_and_silent_apart():
    script = [
        (1, 0, 0, 2.0),  # a live weight
        (1, 2, 0, 2.0),  # a dormant neuron's weight
        (1, 0, 0, 2.0),  # the weight that is already there
        (0, 0, 9, 0.0),  # no such source
        (5, 1, 2, 1.0),  # no free slot
        (4, 0, 2, 0.0),  # the output moves to the dormant neuron
        (2, 0, 0, 0.0),  # a switch of the neuron that is dormant now
    ]
    edits = outputs(Ones(), [Scripted(script=script)])[1].edits(0)
    assert {kind: n for kind, n in edits.live.items() if n} == {"weight": 1, "output": 1}
    assert {kind: n for kind, n in edits.silent.items() if n} == {"weight": 2, "switch": 1}
    assert edits.refused == 2


class Recruit(StructuralRule):
    """At the end of a trial, connects the dormant neuron with its summed activity as the weight."""

    name = "recruit"
    sees_dormant: bool = True

    def needs(self):
        return Needs(dormant_activity=self.sees_dormant, spare_slots=1)

    def traces(self):
        return [Trace("total", "pair", start=1.0)]

    def trigger(self, now):
        return True

    def edit(self, network, now):
        now.traces.total[2, 1] += network.neurons[2].activity
        if now.trial_over:
            network.connect(2, 1, now.traces.total[2, 1])


@pytest.mark.parametrize(("sees", "after"), [(True, [2.5, 2.5]), (False, [1.0, 1.5])])
def test_a_rule_reads_dormant_neurons_only_if_it_says_so(sees, after):
    assert outputs(Ones(), [Recruit(sees_dormant=sees)])[0][:6] == [1, 1, 1, 1, *after]


@pytest.mark.parametrize("where_", ["weight", "observation", "reward", "state", "fitness"])
def test_a_non_finite_number_ranks_last(where_):
    def poisoned(place, state, value):
        return where(state[0] >= 4, math.nan, value) if place == where_ else value

    class Poison(Ones):
        def observe(self, state, random):
            return [poisoned("observation", state, 1.0)]

        def step(self, state, action, random):
            after = state[0] + 1, state[1], (poisoned("state", state, 0.0),)
            return Step(after, poisoned("reward", state, 1.0), done=state[0] >= 9)

        def score(self, state, total_reward):
            return Score(poisoned("fitness", state, 1.0))

    _, lives = outputs(Poison(), networks=adder(math.nan if where_ == "weight" else 1.0))
    assert lives.fitness[0, 0] == -math.inf
    assert lives.steps[0, 0] == {"weight": 1, "fitness": 10}.get(where_, 5)


class Noisy(Waves):
    def observe(self, state, random):
        return [random.normal() for _ in range(self.inputs)]

    def trace(self, state, action):
        return {}


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_a_lifetime_is_the_same_in_any_batch_at_any_width_with_any_workers(precision, monkeypatch):
    threads, work = set(), Worker.run
    monkeypatch.setattr("neurodev.engine.threads._THREAD_SECONDS", 1e-9)
    monkeypatch.setattr(
        Worker, "run", lambda *given: threads.add(threading.current_thread().name) or work(*given)
    )
    encoding = builtin("cgpann").replace(rows=1, columns=15, recurrence=0.2)
    space = encoding.space(Blueprint(inputs=3, outputs=3, weight_limit=1.0))
    genomes = space.sample(300, np.random.default_rng(0))
    genomes[7, 45:90] = math.nan  # a neighbour's NaN must not spread
    rules = [builtin("structural-mutation").replace(threshold=0.1)]
    engine = engine_for(Noisy(), space.layout, rules, workers=2, precision=precision)

    def live(chosen):
        lives = engine.run(
            space.develop(genomes[chosen]), np.array(chosen), np.array([[200.0], [9]])
        )
        return np.concatenate([lives.fitness[..., None], lives.tallies], axis=2)

    alone_in_one_thread = live(list(range(300)))
    assert alone_in_one_thread[..., 1:].sum() > 1000
    assert len(threads) == 1
    for chosen in (list(range(299, -1, -1)), [3], [4], [3], [*range(5, 12)]):
        np.testing.assert_array_equal(live(chosen), alone_in_one_thread[chosen])
    assert len(threads) > 1


def test_adding_a_rule_leaves_the_tasks_draws_alone():
    class Dice(Ones):
        def step(self, state, action, random):
            return super().step(state, action, random)._replace(reward=random.uniform())

    class Restless(StructuralRule):
        name = "restless"

        def trigger(self, now):
            return now.random.uniform() < 0.9

        def edit(self, network, now):
            network.set_weight(0, now.random.normal())

    (still, plain), (moved, plastic) = outputs(Dice()), outputs(Dice(), [Restless()])
    assert moved != still
    assert plain.fitness == plastic.fitness
    assert 2 < plain.fitness[0, 0] < 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source": np.array([[0, 1, 0, 77]])}, "neuron that does not exist"),
        ({"output": np.array([[-1]])}, "neuron that does not exist"),
        ({"activation": np.array([[0, 1]])}, "activation function"),
        ({"weight": np.zeros((1, 3))}, r"`weight` with shape \(1, 3\)"),
    ],
)
def test_an_illegal_network_is_refused_not_run(change, message):
    with pytest.raises(PluginError, match=message):
        outputs(Ones(), networks=adder()._replace(**change))


def test_an_edit_out_of_bounds_is_an_error_with_its_line():
    with pytest.raises(PluginError, match=r"edit of 'scripted'.*out of bounds.*support.py, line"):
        outputs(Ones(), [Scripted(script=[(1, 99, 0, 1.0)] * 7)])


def test_only_the_first_lifetime_is_traced():
    class Counting(Ones):
        def trace(self, state, action):
            return {"length": state[1]}

    lives = engine_for(Counting(), ADDER, log_steps=True).run(
        adder(), [0], np.array([[3.0], [5.0]])
    )
    assert lives.log.columns["length"].tolist() == [3, 3, 3]
