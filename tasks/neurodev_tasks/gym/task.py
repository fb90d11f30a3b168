"""Any Gymnasium environment as a task."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from neurodev import Array, Interface, PythonTask, setting
from neurodev_tasks.gym import codec
from neurodev_tasks.gym.environments import Kind, kind_of, make, source_of

USUAL_STEPS = 1000  # of an episode, if the environment sets no limit


class Episodes:
    """One lifetime. `step_worlds` steps it, with all the others."""

    def __init__(self, env: Any, kind: Kind, count: int, rng: Generator) -> None:
        self.env, self.kind, self.left = env, kind, count
        self.first = env.reset(seed=int(rng.integers(2**31)))[0]

    def observe(self) -> Any:
        return codec.inputs_of(self.kind.observations, [self.first])[0]


class Gym(PythonTask):
    """A Gymnasium environment, as in `--task gym:CartPole-v1`.

    Its spaces may be Box, Discrete or tuples of them. Fitness is the mean return of a lifetime's
    episodes, and the environment's reward threshold is the target. Between episodes the network's
    activity is cleared, and all else carries over.
    """

    name = "gym"
    argument = "id"
    default_budget = 5000

    id: str = setting("CartPole-v1", "The environment's, or PACKAGE:ID for one of your own.")
    options: tuple[str, ...] = setting((), "For gymnasium.make, each as 'KEY = VALUE' in TOML.")
    episodes: int = setting(1, "In a lifetime.", ge=1, le=10_000)
    lifetimes: int = setting(4, "In an evaluation.", ge=1, le=1000)
    steps: int = setting(
        0, "The most in an episode; 0 for the environment's limit.", ge=0, le=10**7
    )

    @property
    def _making(self) -> tuple[str, tuple[str, ...], int]:
        steps = self.steps or kind_of(self.id, self.options, None).steps or USUAL_STEPS
        return self.id, self.options, steps

    def interface(self) -> Interface:
        kind = kind_of(*self._making)
        inputs, outputs = codec.size_of(kind.observations), codec.size_of(kind.actions)
        return Interface(inputs, outputs, self.episodes * self._making[2], target=kind.threshold)

    def cases(self, rng: Generator) -> Array:
        return np.zeros((self.lifetimes, 0))

    def world(self, case: Sequence[float], rng: Generator) -> Any:
        kind = kind_of(*self._making)
        return Episodes(
            kind.spare.pop() if kind.spare else make(*self._making), kind, self.episodes, rng
        )

    def step_worlds(self, worlds: list[Any], actions: Array) -> tuple[Any, Any]:
        kind = worlds[0].kind
        chosen = zip(worlds, codec.actions_of(kind.actions, actions), strict=True)
        steps = [world.env.step(action) for world, action in chosen]
        seen, rewards, terminated, truncated, _ = zip(*steps, strict=True)
        outcomes, observations = np.zeros((len(worlds), 5)), list(seen)
        outcomes[:, 0] = rewards
        for i in range(len(worlds)) if any(terminated) or any(truncated) else ():
            if terminated[i] or truncated[i]:
                worlds[i].left -= 1
                outcomes[i, 1:4] = not worlds[i].left, True, True
                if worlds[i].left:
                    observations[i] = worlds[i].env.reset()[0]
        return codec.inputs_of(kind.observations, observations), outcomes

    def finish(self, world: Any, total_reward: float) -> float:
        world.kind.spare.append(world.env)
        return total_reward / self.episodes

    def adapter(self) -> str:
        kind = kind_of(*self._making)
        return f"""{inspect.getsource(codec)}

def encode(observation):
    return inputs_of({source_of(kind.observations)}, [observation])[0]


def decode(outputs):
    return actions_of({source_of(kind.actions)}, np.array([outputs]))[0]
"""
