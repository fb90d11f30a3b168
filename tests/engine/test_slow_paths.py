"""Code that cannot run in lanes still runs, and gives what its lane-friendly twin gives."""

import math
from typing import NamedTuple

import numpy as np
import pytest

import neurodev
from neurodev import (
    Change,
    Gene,
    Interface,
    PluginError,
    SlowPathWarning,
    Step,
    StructuralRule,
    SynapticRule,
    Task,
    Trace,
    setting,
)
from neurodev.contracts import python_task
from neurodev.engine.model import draw_blueprint
from neurodev.engine.settings import EngineSettings
from neurodev.math import exp, take, where
from support import WalkTask, Waves, builtin, engine_for


def live(task, *rules, encoding="direct", **settings):
    space = builtin(encoding).space(draw_blueprint(task, rules, EngineSettings()))
    engine = engine_for(task, space.layout, rules, **settings)
    networks = space.develop(space.sample(21, np.random.default_rng(0)))
    lives = engine.run(networks, np.arange(21), task.cases(None))
    numbers = np.column_stack(
        [lives.fitness, lives.steps, lives.weight_change, lives.tallies[:, 0]]
    )
    return numbers, {method: path.kind for (_, method), path in engine.paths.items()}


class InLanes(SynapticRule):
    name = "rule"
    gain: float = 0.3

    def genes(self):
        return [Gene("rate", 0.0, 0.2, "synapse")]

    def traces(self):
        return [Trace("echo", start=1.0)]

    def change(self, synapse, genes):
        change = where(
            synapse.pre > 0, genes.rate * exp(-synapse.post), -self.gain * synapse.traces.echo
        )
        return Change(change, (synapse.pre,))


def fade(x):
    return math.exp(-x)


class WithIf(InLanes):
    def change(self, synapse, genes):
        if synapse.pre > 0:
            return Change(genes.rate * fade(synapse.post), (synapse.pre,))
        return Change(-self.gain * synapse.traces.echo, (synapse.pre,))


class BeyondNumba(WithIf):
    def change(self, synapse, genes):
        return super().change(synapse, genes)


@pytest.mark.parametrize("encoding", ["direct", "dense"])
def test_a_rule_with_if_and_math_exp_is_compiled_lane_by_lane(encoding):
    expected, fast = live(Waves(), InLanes(), encoding=encoding)
    found, slow = live(Waves(), WithIf(), encoding=encoding)
    assert (fast["change"], slow["change"], slow["step"]) == ("lanes", "compiled", "lanes")
    assert expected[:, 2].max() > 1
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_modulation_gates_a_slow_rule_without_becoming_slower_itself():
    gate = builtin("modulated")
    found, paths = live(Waves(), gate.replace(rule=WithIf()))
    assert "python" not in paths.values()
    np.testing.assert_allclose(found, live(Waves(), gate.replace(rule=InLanes()))[0], atol=1e-9)


def test_what_numba_refuses_runs_in_python_with_a_warning_that_says_where():
    with pytest.warns(SlowPathWarning, match=r"change of 'rule'.*test_slow_paths.py, line \d+"):
        found, paths = live(Waves(), BeyondNumba())
    assert paths["change"] == "python"
    np.testing.assert_allclose(found, live(Waves(), InLanes())[0], atol=1e-9)


class Place(NamedTuple):
    cell: int
    tired: bool


class Corridor(Task):
    """Walk to the far cell."""

    name = "corridor"
    lights: tuple[float, ...] = setting((0.9, -0.3, 0.5, 0.2, -0.8), "Seen in each cell.")

    def interface(self):
        return Interface(inputs=2, outputs=1, max_steps=12, target=1.0)

    def start(self, case, random):
        return Place(0, False)

    def observe(self, state, random):
        return [take(self.lights, state.cell), random.uniform()]

    def step(self, state, action, random):
        cell = where(action[0] > 0, state.cell + 1, state.cell)
        return Step(Place(cell, ~state.tired), where(cell == 4, 1.0, 0.0), done=cell == 4)


class CorridorWithIf(Corridor):
    def observe(self, state, random):
        return [self.lights[int(state.cell)], random.uniform()]

    def step(self, state, action, random):
        if action[0] <= 0:
            return Step(Place(state.cell, not state.tired), 0.0, False)
        arrived = state.cell == 3
        return Step(Place(state.cell + 1, not state.tired), 1.0 if arrived else 0.0, done=arrived)


class CorridorBeyondNumba(Corridor):
    def observe(self, state, random):
        return np.array([self.lights[state.cell], random.uniform()])


def test_a_task_with_if_is_compiled_lane_by_lane():
    (found, paths), (expected, _) = live(CorridorWithIf()), live(Corridor())
    assert (paths["observe"], paths["step"]) == ("compiled", "compiled")
    assert 0 < expected[:, 0].sum() < 21
    np.testing.assert_array_equal(found, expected)
    with pytest.warns(SlowPathWarning):
        np.testing.assert_array_equal(live(CorridorBeyondNumba())[0], expected)


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_a_plain_python_class_is_a_task(precision):
    settings = {"engine.precision": precision}
    result = neurodev.run("dense", WalkTask(), plasticity="hebbian", settings=settings)
    assert (result.solved, result.held_out > 0.85, result.confirmations >= 100) == (
        True,
        True,
        True,
    )
    again = neurodev.replay(result.out, components=[WalkTask()], trace="trace.csv")
    assert (again.fitness, again.weight_change) == (result.fitness, result.weight_change)
    assert not python_task._worlds


class Sorting(StructuralRule):
    name = "sorting"

    def trigger(self, now):
        return now.step > 3 and now.random.uniform() < 0.2

    def edit(self, network, now):
        sizes = {slot: abs(synapse.weight) for slot, synapse in enumerate(network.synapses)}
        network.set_weight(max(sizes, key=sizes.get), now.random.uniform())


class Argmax(Sorting):
    def edit(self, network, now):
        network.set_weight(np.abs(network.synapses.weight).argmax(), now.random.uniform())


def test_an_edit_that_numba_refuses_runs_in_python():
    with pytest.warns(SlowPathWarning, match="edit of 'sorting'"):
        found, slow = live(Waves(), Sorting())
    expected, fast = live(Waves(), Argmax())
    assert (slow["edit"], fast["edit"], fast["trigger"]) == ("python", "compiled", "compiled")
    assert expected[:, 3:].sum() > 50
    np.testing.assert_array_equal(found, expected)


def test_a_fault_in_a_rule_is_one_message_with_its_line():
    class Typo(InLanes):
        def change(self, synapse, genes):
            return genes.rat

    class Late(InLanes):
        interpreted = True

        def change(self, synapse, genes):
            return {}["missing"]

    for rule, cause in ((Typo(), "no attribute 'rat'"), (Late(), "KeyError: 'missing'")):
        line = type(rule).change.__code__.co_firstlineno + 1
        with pytest.raises(PluginError, match=rf"{cause}.*test_slow_paths.py, line {line}\)"):
            live(Waves(), rule)
