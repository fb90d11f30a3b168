import runpy
from typing import ClassVar

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import neurodev
from neurodev import InputError
from neurodev.champions import SavedChampion
from neurodev.streams import branch, generator, key_of, stream_key

BOX = spaces.Box(np.float32([[-1, 0]]), np.float32([[3, np.inf]]))
SPACES = {
    "box": BOX,
    "discrete": spaces.Discrete(3, start=5),
    "tuple": spaces.Tuple([spaces.Discrete(2), spaces.Tuple([BOX])]),
    "dict": spaces.Dict({"a": BOX}),
}


class Probe(gymnasium.Env):
    """Checks each action, pays 1 for it, and ends only by truncation."""

    resets: ClassVar = []

    def __init__(self, seen="box", done="box"):
        self.observation_space, self.action_space = SPACES[seen], SPACES[done]

    def reset(self, seed=None, options=None):
        self.resets.append(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        return self.observation_space.sample(), 1.0, False, False, {}


gymnasium.register("Probe-v0", Probe, max_episode_steps=6, reward_threshold=7)


def probe(seen, done, **settings):
    settings["task.options"] = [f"seen = '{seen}'", f"done = '{done}'"]
    return neurodev.run("dense", "gym:Probe-v0", budget=5, settings=settings)


@pytest.mark.parametrize(
    ("seen", "done"), [("box", "discrete"), ("discrete", "tuple"), ("tuple", "box")]
)
def test_each_kind_of_space_works_on_either_side(seen, done):
    result = probe(seen, done)
    assert (result.fitness, result.steps, result.solved) == (6, 5 * 4 * 6, False)


def test_a_lifetime_of_several_episodes_is_seeded_once_and_scores_their_mean():
    Probe.resets.clear()
    result = probe("box", "box", **{"task.episodes": 3, "task.steps": 8, "task.lifetimes": 1})
    assert (result.fitness, result.steps, result.solved) == (8, 24, True)
    seeded = [seed for seed in Probe.resets if seed is not None]
    assert len(set(seeded)) > 200
    assert Probe.resets.count(None) == pytest.approx(2 * len(seeded), abs=10)


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("gym:Probe-v0", ["seen = 'dict'"], "has a Dict space"),
        ("gym:CartPol-v1", [], "Did you mean: `CartPole`"),
        ("gym:CartPole-v1", ["colour = 3"], "colour"),
        ("gym:antigravity:Fly-v0", [], "not a package that registers"),
        ("t-maze:large", [], "takes nothing after a colon"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(task, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        neurodev.run("dense", task, settings={"task.options": options} if options else {})
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(("name", "budget"), [("CartPole-v1", 2000), ("Pendulum-v1", 10)])
def test_an_exported_controller_earns_the_same_return_in_plain_gymnasium(name, budget):
    run = neurodev.run("dense", f"gym:{name}", budget=budget)
    assert run.solved == (name == "CartPole-v1")
    neurodev.export(run.out, "python", out="controller.py")
    controller, env = runpy.run_path("controller.py")["Controller"](), gymnasium.make(name)
    returns, root = [], SavedChampion.open(run.out).evaluation.root
    for lifetime in range(4):
        rng = generator(stream_key(branch(root, lifetime), key_of("start"), 0))
        observation, over = env.reset(seed=int(rng.integers(2**31)))[0], False
        controller.reset()
        returns.append(0.0)
        while not over:
            observation, reward, *ends, _ = env.step(controller.act(observation))
            returns[-1], over = returns[-1] + reward, any(ends)
    assert np.mean(returns) == pytest.approx(run.fitness, rel=1e-6)
    assert neurodev.replay(run.out).fitness == run.fitness
