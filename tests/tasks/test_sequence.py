import numpy as np
import pytest

import neurodev
from neurodev import InputError, SynapticRule
from neurodev.contracts import python_task
from neurodev.evolution.evaluator import Evaluator, Request
from neurodev.experiment.config import merge
from neurodev.experiment.resolve import resolve
from support import WalkTask, builtin, mean_fitness

SEQUENCE = builtin("sequence")


def learner():
    """Moves on to the next action for a stimulus whenever it is punished."""
    table = [0] * 4

    def policy(senses):
        stimulus = senses[:4].argmax()
        table[stimulus] = (table[stimulus] + int(senses[5])) % 4
        return np.where(np.arange(4) == table[stimulus], 1, -1)

    return policy


def test_a_learner_masters_both_sets_and_a_guesser_neither():
    assert mean_fitness(SEQUENCE, learner, 3) == 1
    assert mean_fitness(SEQUENCE, lambda: lambda senses: [0] * 4, 6) == pytest.approx(
        0.25, abs=0.06
    )


def lifetimes(task, *objects, **settings):
    experiment = resolve(merge({"encoding": "dense", "task": task}, settings), objects)
    genomes = experiment.space.sample(40, np.random.default_rng(0))
    return Evaluator(experiment).live(Request.training(experiment, genomes, 0))


def test_a_static_network_does_in_each_turn_what_it_does_on_that_task_alone():
    stages = [
        {"name": "single-pole", "steps": 40},
        {"name": "Single_Pole", "pole-length": 0.2, "steps": 60},
    ]
    recurrent = {"encoding.recurrent": True}
    together = lifetimes({"name": "sequence", "stages": stages, "order": [2, 1, 2]}, **recurrent)
    alone = [lifetimes(stage, **recurrent) for stage in stages]
    for turn, stage in (("turn1", 1), ("turn2", 0), ("turn3", 1)):
        np.testing.assert_array_equal(together.counters[turn], alone[stage].fitness)
    np.testing.assert_array_equal(together.steps, alone[0].steps + 2 * alone[1].steps)
    assert not together.drew.any()


class Creep(SynapticRule):
    name = "creep"

    def change(self, synapse, genes):
        return 2.0**-10


def test_rules_rest_in_frozen_turns_and_python_tasks_take_turns_too():
    task = {"name": "sequence", "stages": [{"name": "noise", "inputs": 3, "steps": 7}, "walk"]}
    lives = lifetimes(task | {"frozen": [2]}, Creep(), WalkTask(), plasticity="creep")
    np.testing.assert_allclose(lives.weight_change, 7 * (3 * 8 + 8 * 8) * 2.0**-10)
    assert (lives.steps > 7).all()
    assert not python_task._worlds


def test_assess_finds_no_forgetting_without_plasticity_and_some_with_it():
    stages = [
        {"name": "single-pole", "steps": 200},
        {"name": "single-pole", "cart_mass": 2, "steps": 200},
    ]
    options = {"settings": {"task.stages": stages, "task.order": [1]}, "budget": 500}
    static = neurodev.assess(neurodev.run("dense", "sequence", **options).out).measures
    assert (static["practice"], "forgetting" in static) == (0, False)
    options["settings"]["task.order"] = [1, 2]
    static = neurodev.assess(neurodev.run("dense", "sequence", **options).out).measures
    assert (static["forgetting"], static["relearning"]) == (0, 0)
    run = neurodev.run("dense", "sequence", plasticity=Creep(), **options)
    assert neurodev.assess(run.out, components=[Creep()]).measures["forgetting"] != 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stages": ["t-mase"]}, "Did you mean 't-maze'"),
        ({"stages": [{"name": "t-maze", "trails": 3}]}, "Did you mean 'trials'"),
        ({"stages": [{"trials": 3}]}, "needs a name"),
        ({"order": [3]}, "from 1 to 2"),
    ],
)
def test_bad_stages_are_refused_with_the_cause(settings, message):
    with pytest.raises(InputError, match=message):
        lifetimes({"name": "sequence", **settings})
