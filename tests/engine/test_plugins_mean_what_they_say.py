"""An ordinary run gives a plugin the right result, or a message with its file and line."""

import functools
import itertools
import os
import random
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import neurodev
from neurodev import (
    Activation,
    Change,
    Gene,
    Interface,
    Layer,
    Layout,
    Needs,
    PluginError,
    PythonTask,
    Step,
    StructuralRule,
    SynapticRule,
    Task,
    Trace,
    nested,
)
from neurodev.compiler import guards
from neurodev.engine import failures
from neurodev.math import repeat, tanh
from support import Waves, builtin, cli, engine_for, static_networks

SMALL = {"task.steps": 20, "task.inputs": 3, "task.outputs": 2}


def run(task="noise", encoding="dense", budget=12, **options):
    settings = (SMALL if task == "noise" else {}) | options.pop("settings", {})
    return neurodev.run(encoding, task, budget=budget, settings=settings, **options)


def at(function, lines_down):
    """A pattern for a line of this file."""
    return rf"{Path(__file__).name}, line {function.__code__.co_firstlineno + lines_down}\b"


class Plain(Task):
    name = "plain"

    def interface(self):
        return Interface(1, 1, 20)

    def start(self, case, random):
        return 0.0

    def observe(self, state, random):
        return [1.0]

    def step(self, state, action, random):
        return Step(state, action[0])


class Always(StructuralRule):
    name = "always"

    def trigger(self, now):
        return True

    def edit(self, network, now):
        pass


class Walks(Plain):
    def step(self, state, action, random):
        end = repeat(100, lambda x: x + random.normal(), state)
        return Step(state, end * end / 20)


def test_each_pass_of_repeat_draws_afresh():
    assert run(Walks()).held_out == pytest.approx(100, rel=0.1)


def test_repeat_lets_a_truth_value_become_a_number_and_a_constant_vary():
    class Sums(Plain):
        def step(self, state, action, random):
            count = repeat(3, lambda n: n + 1.0, state == 0)
            return Step(state, count + repeat(2, lambda x: x + state + 1, tanh(0.0)))

    assert run(Sums()).fitness == 20 * (4 + 2)


class Branching(Plain):
    def step(self, state, action, random):
        first = random.uniform()
        return Step(state, first if first > -1 else 0.0)


class Wrapper(Plain):
    """Pays the distance between its own draw and that of the task that it wraps."""

    name = "wrapper"
    inner: Task = Branching()

    def step(self, state, action, random):
        theirs = nested(self.inner).step(state, action, random).reward
        return Step(state, abs(random.uniform() - theirs) / 20)


def test_draws_made_off_the_lanes_are_not_made_again():
    result = run(Wrapper())
    assert result.held_out == pytest.approx(1 / 3, abs=0.02)
    assert run(Wrapper(), settings={"engine.interpret": True}).held_out == result.held_out


RNG, COUNTER = np.random.default_rng(0), itertools.count()


def coin():
    return random.choice([-1.0, 1.0])


FOREIGN_DRAWS = {
    "numpy": (lambda action: np.random.choice([-1.0, 1.0]), 0),
    "its own generator": (lambda action: RNG.normal(), 0),
    "an unseeded generator": (lambda action: np.random.default_rng().integers(2), 0),
    "in a branch": (lambda action: np.random.rand() if action > 0.99 else 0.0, 0),
}


@pytest.mark.parametrize("kind", [*FOREIGN_DRAWS, "in a helper"])
def test_a_draw_from_another_generator_is_refused_with_its_line(kind):
    draw, lines_down = FOREIGN_DRAWS.get(kind, (lambda action: coin(), 1))

    class Hidden(Plain):
        def step(self, state, action, random):
            return Step(state, action[0] * draw(action[0]))

    with pytest.raises(PluginError, match=at(coin if lines_down else draw, lines_down)):
        run(Hidden())
    assert not Path("runs").exists()


@pytest.mark.parametrize("number", [lambda: next(COUNTER), lambda: stats.bernoulli.rvs(1.0)])
def test_a_number_that_the_recording_would_freeze_is_refused(number):
    class Frozen(SynapticRule):
        name = "frozen"

        def change(self, synapse, genes):
            return number() * synapse.pre

    with pytest.raises(PluginError, match=at(Frozen.change, 0)):
        run(plasticity=Frozen())


def test_a_table_drawn_from_a_seed_is_no_fault():
    class Seeded(Plain):
        def step(self, state, action, random):
            return Step(state, np.random.default_rng(3).random())

    assert run(Seeded()).fitness == pytest.approx(20 * np.random.default_rng(3).random())


def test_cases_from_another_generator_are_refused():
    class Shifting(Plain):
        def cases(self, rng):
            return np.random.rand(2, 1)

    with pytest.raises(PluginError, match=at(Shifting.cases, 1)):
        run(Shifting())


def assign_a_field(network):
    network.synapses[0].weight = 0.0


def assign_by_key(network):
    network.neurons[3]["bias"] = 0.0


def fill_a_column(network):
    network.synapses.weight[:] = 0.0


def move_an_output(network):
    network.outputs[0] = 1


@pytest.mark.parametrize("interpret", [False, True])
@pytest.mark.parametrize("write", [assign_a_field, assign_by_key, fill_a_column, move_an_output])
def test_a_write_to_a_field_is_refused_with_its_line(write, interpret):
    class Writer(Always):
        def edit(self, network, now):
            write(network)

    with pytest.raises(PluginError, match=rf"{at(write, 1)}.*read-only"):
        run(plasticity=Writer(), settings={"engine.interpret": interpret})


def test_a_slot_of_minus_one_is_no_synapse():
    class Absent(Always):
        def edit(self, network, now):
            slot = network.find(network.inputs, network.inputs)
            network.disconnect(slot)
            network.set_weight(slot, 1.0)
            network.rewire(slot, 0)
            network.set_activation(slot, 0)
            network.set_output(slot, 0)
            network.connect(0, slot, 1.0)
            if network.is_live(slot):
                network.disconnect(0)

    result = run(plasticity=Absent())
    assert (result.edits.total, result.edits.refused, result.idle_rules) == (0, 6 * 19, ("always",))


class Age(SynapticRule):
    """A synapse's weight grows by its age."""

    name = "age"

    def traces(self):
        return [Trace("age")]

    def change(self, synapse, genes):
        return Change(synapse.traces.age, (synapse.traces.age + 1,))


class Renew(Always):
    how: int

    def trigger(self, now):
        return now.step == 2

    def edit(self, network, now):
        if self.how == 0:
            network.disconnect(0)
            network.connect(0, 2, 0.0)
        elif self.how == 1:
            network.rewire(0, 1)
        else:
            network.switch(0, False)
            network.switch(0, True)


@pytest.mark.parametrize(
    ("how", "fresh", "weights"),
    [
        (0, True, [0, 0, 1, 0, 0, 1]),
        (1, True, [0, 0, 1, 3, 3, 4]),
        (2, True, [0, 0, 1, 3, 6, 10]),
        (0, False, [0, 0, 1, 0, 3, 7]),
    ],
)
def test_a_new_synapse_has_fresh_traces_and_a_switched_one_keeps_its_own(how, fresh, weights):
    class Ones(Waves):
        def observe(self, state, random):
            return [1.0, 1.0]

    layout = Layout(2, 1, (Layer(1, 1, range(2)),), (Activation("x", lambda x: x),))
    settings = {"log_steps": True, "weight_limit": 99, "fresh_traces": fresh}
    engine = engine_for(Ones(inputs=2, outputs=1), layout, [Age(), Renew(how=how)], **settings)
    networks = static_networks(source=[0], weight=[0], on=[1], activation=[0], output=[2])
    assert engine.run(networks, [0], np.array([[6.0]])).log.columns["action0"].tolist() == weights


class Regrow(Always):
    """Cuts each synapse, and makes it again in the first free slot."""

    nudge: float

    def edit(self, network, now):
        for slot in range(len(network.synapses)):
            old = network.synapses[slot]
            source, target, weight = old.source, old.target, old.weight
            network.disconnect(slot)
            network.connect(source, target, weight + self.nudge)


@pytest.mark.parametrize("nudge", [0.0, 0.01])
def test_a_regrown_synapse_has_changed_its_weight_and_no_wiring(nudge):
    result, synapses = run(plasticity=Regrow(nudge=nudge)), 3 * 8 + 8 * 2
    assert result.weight_change == pytest.approx(19 * nudge * synapses)
    assert result.wiring_change == 0


def test_wiring_change_counts_what_came_and_went():
    class Once(Always):
        def edit(self, network, now):
            network.disconnect(0)  # one went
            network.rewire(len(network.synapses) - 1, 0)  # one went, and one came
            network.switch(4, now.step % 2 == 0)  # it is back by the end

    result = run(plasticity=Once())
    assert (result.wiring_change, result.weight_change) == (3, 0)


class Stuck(Always):
    def edit(self, network, now):
        while not network.rewire(0, network.inputs):
            pass


def test_an_endless_edit_stops_with_its_line(monkeypatch):
    monkeypatch.setattr(guards, "MAX_PASSES", 100_000)
    with pytest.raises(PluginError, match=rf"edit of 'always'.*not ended.*{at(Stuck.edit, 1)}"):
        run(plasticity=Stuck(), out="run")
    assert Path("run/checkpoint.npz").exists()


@pytest.mark.parametrize("interpret", [False, True])
def test_ctrl_c_reaches_an_endless_edit_and_names_it(interpret, monkeypatch):
    options = {"plasticity": Stuck(), "settings": {"engine.interpret": interpret}}
    monkeypatch.setattr(guards, "MAX_PASSES", 10**18)
    monkeypatch.setattr(failures, "_STUCK_SECONDS", 0.0)
    alarm = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])

    def once_in_the_loop(*_):
        if not alarm.ident:
            alarm.start()

    if interpret:
        monkeypatch.setattr("neurodev.contracts.editing._refuse", once_in_the_loop)
    else:
        monkeypatch.setattr(guards, "stop_requested", type("Spy", (), {"get": once_in_the_loop}))
    with pytest.warns(UserWarning, match="edit of 'always'"), pytest.raises(neurodev.Interrupted):
        run(out="run", **options)
    assert Path("run/checkpoint.npz").exists()


def test_an_error_in_a_compiled_method_has_its_line():
    class Table(Plain):
        values: tuple[float, ...] = (1.0, 2.0)

        def step(self, state, action, random):
            reward = self.values[int(state)] if state >= 0 else 0.0
            return Step(state + 1, reward)

    with pytest.raises(PluginError, match=rf"step of 'plain'.*IndexError.*{at(Table.step, 1)}"):
        run(Table())


@pytest.mark.parametrize(
    ("layer", "problem"),
    [
        (
            Layer(2, 4, range(4), (range(4),)),
            r"span its own first neuron.*range\(0, 2\), range\(2, 4\)",
        ),
        (Layer(2, 3, range(2), (range(2),)), "3 slots for 2 sources"),
        (Layer(2, 2, range(2), (range(2, 4),)), "beyond its reach"),
        (Layer(2, 2, range(9)), "only 4 neurons"),
        (Layer(2, 2, range(0, 4, 2)), "not a run of neurons"),
        (Layer(2, 0, range(2)), "one synapse"),
    ],
)
def test_an_illegal_layout_is_refused_when_it_is_made(layer, problem):
    def make():
        return Layout(2, 1, (layer,), (Activation("tanh", tanh),))

    with pytest.raises(PluginError, match=f"{problem}.*{at(make, 1)}"):
        make()


@pytest.mark.parametrize(
    ("encoding", "field", "value", "problem"),
    [
        ("dense", "on", 0, "other than its layers' `sources`"),
        ("dense", "output", 4, "outputs other than the last neurons"),
        ("cgpann", "source", 50, "beyond its layer's reach"),
    ],
)
def test_a_network_that_breaks_its_layout_is_refused(encoding, field, value, problem):
    class Careless(type(builtin(encoding))):
        def space(self, blueprint):
            space = super().space(blueprint)
            honest = space.develop

            def develop(genomes):
                networks = honest(genomes)
                return networks._replace(**{field: 0 * getattr(networks, field) + value})

            space.develop = develop
            return space

    with pytest.raises(
        PluginError, match=f"'{encoding}' developed .*{problem}.*{at(Careless.space, 4)}"
    ):
        run(encoding=Careless())


@pytest.mark.parametrize(
    ("declared", "problem"),
    [
        ({"genes": [Gene("a", 1, 0)]}, "range 1 to 0"),
        ({"genes": [Gene("a", 0, 1), Gene("a", 0, 1)]}, "one name twice"),
        ({"genes": [Gene("a", 0, 1, "layer")]}, "per network or neuron or synapse"),
        ({"needs": Needs(spare_slots=-1)}, "negative"),
    ],
)
def test_a_declaration_that_makes_no_sense_is_refused(declared, problem):
    class Odd(Always):
        def genes(self):
            return declared.get("genes", ())

        def needs(self):
            return declared.get("needs", Needs())

    with pytest.raises(PluginError, match=rf"{problem}.*{Path(__file__).name}, line"):
        run(plasticity=Odd())


@pytest.mark.parametrize(
    ("plasticity", "idle"),
    [
        ("reward-hebbian", ("reward-hebbian",)),
        ("activity-growth", ("activity-growth",)),
        ("hebbian+reward-hebbian", ("reward-hebbian",)),
        ("reward-hebbian+structural-mutation+prune-grow", ("reward-hebbian", "prune-grow")),
        ("sham:hebbian", ()),
    ],
)
def test_a_rule_that_cannot_act_is_named(plasticity, idle):
    result = run("light-switch", plasticity=plasticity, budget=60, settings={"task.steps": 30})
    assert result.idle_rules == idle
    assert [note.split()[0] for note in result.notes] == list(idle)


def test_a_study_names_a_rule_that_cannot_act():
    options = ["--encoding", "dense", "--task", "single-pole", "--runs", 2, "--budget", 9]
    done = cli(
        "compare", *options, "--plasticity", "activity-growth", "--no-report", "--workers", 1
    )
    assert "activity-growth never acted" in done.stdout


def test_settings_may_be_lists_and_properties_cached():
    class Gains(Plain):
        gains: list[float] = [2.0]  # noqa: RUF012

        @functools.cached_property
        def gain(self):
            return self.gains[0]

        def step(self, state, action, random):
            return Step(state, self.gain)

    task = Gains()
    assert task.gain == 2
    out = run(task, settings={"task.gains": [3.0]}).out
    assert neurodev.assess(out, components=[task]).measures["scrambled_reward"] == 60


class Simulator:
    def reset(self):
        self.steps = 0
        return self

    def observe(self):
        return [1.0]

    def step(self, action):
        self.steps += 1
        return self.steps, self.steps >= 10


class SharedSimulator(PythonTask):
    name = "shared"
    in_turn: bool = False

    def interface(self):
        return Interface(1, 1, 10)

    def one_world_at_a_time(self):
        return self.in_turn

    def world(self, case, rng):
        return SIMULATOR.reset()


SIMULATOR = Simulator()


def test_worlds_that_share_a_simulator_are_refused_unless_they_take_turns():
    with pytest.raises(PluginError, match=f"share something.*{at(SharedSimulator.world, 0)}"):
        run(SharedSimulator())
    task = SharedSimulator(in_turn=True)
    study = neurodev.compare(
        encoding="dense", task=task, runs=3, budget=50, workers=1, report=False
    )
    assert {(run.fitness, run.held_out) for run in study.conditions[0].runs} == {(55, 55)}
    assert neurodev.assess(study.out, components=[task]).runs[0].measures["held_out"] == 55
