"""Any Gymnasium environment as a task."""

import inspect
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from neurodev import Array, InputError, Interface, PythonTask, Step, setting
from neurodev_tasks.gym import codec
from neurodev_tasks.gym.environments import Kind, kind_of, register, source_of

LONGEST_EPISODE = 100_000  # steps, after which one without a limit is taken to be endless
_OUTCOME = np.dtype([(name, float) for name in Step._fields if name != "state"])


class Episodes:
    """One lifetime, in an environment of its own: a used one may remember more than `reset` clears.

    `step_worlds` steps it, with all the others.
    """

    def __init__(self, env: Any, kind: Kind, count: int, rng: Generator) -> None:
        self.env = env
        self.kind = kind
        self.left = count
        self.steps = 0
        self.first = env.reset(seed=int(rng.integers(2**31)))[0]

    def observe(self) -> Any:
        return self.kind.observations.inputs([self.first])[0]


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
    fallback_steps: int = setting(
        0, "The most in an episode if nothing else limits it; 0 for no cut.", ge=0, before=1000
    )
    open_actions: Literal["stretch", "clip"] = setting(
        "stretch",
        "In a Box with an infinite bound: outputs span all of it, or are the action themselves.",
        before="clip",
    )

    @cached_property
    def _kind(self) -> Kind:
        return kind_of(self.id, self.options, self.open_actions == "stretch")

    @cached_property
    def _limit(self) -> int | None:
        """Of an episode, in steps."""
        return self.steps or self._kind.spec.max_episode_steps or self.fallback_steps or None

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        if ":" not in self.id and "_kind" in vars(self):
            register(self._kind.spec)

    def depends_on(self) -> list[Any]:
        spec = self._kind.spec
        return [spec.entry_point, *self._kind.classes, spec.kwargs, spec.additional_wrappers]

    def interface(self) -> Interface:
        kind = self._kind
        steps = self.episodes * (self._limit or LONGEST_EPISODE)
        inputs = kind.observations.size()
        outputs = kind.actions.size()
        return Interface(inputs, outputs, steps, target=kind.spec.reward_threshold)

    def cases(self, rng: Generator) -> Array:
        return np.zeros((self.lifetimes, 0))

    def one_world_at_a_time(self) -> bool:
        return self._kind.one_at_a_time

    def world(self, case: Sequence[float], rng: Generator) -> Any:
        with ExitStack() as on_failure:
            env = on_failure.enter_context(self._kind.make(self._limit))
            episodes = Episodes(env, self._kind, self.episodes, rng)
            on_failure.pop_all()
        return episodes

    def step_worlds(self, worlds: list[Any], actions: Array) -> tuple[Any, Any]:
        kind = self._kind
        chosen = zip(worlds, kind.actions.actions(actions), strict=True)
        steps = [world.env.step(action) for world, action in chosen]
        seen, rewards, terminated, truncated, _ = zip(*steps, strict=True)
        outcomes = np.zeros(len(worlds), _OUTCOME)
        observations = list(seen)
        try:
            outcomes["reward"] = rewards
        except ValueError:  # some come in an array of one
            outcomes["reward"] = [np.asarray(reward).item() for reward in rewards]
        if any(terminated) or any(truncated):
            for i, world in enumerate(worlds):
                if terminated[i] or truncated[i]:
                    world.left = world.left - 1
                    world.steps = -1
                    outcome = outcomes[i]
                    outcome["done"] = not world.left
                    outcome["trial_over"] = outcome["reset_activity"] = True
                    if world.left:
                        observations[i] = world.env.reset()[0]
        if self._limit is None:
            self._refuse_endless(worlds)
        return kind.observations.inputs(observations), outcomes[:, None].view(float)

    def _refuse_endless(self, worlds: list[Episodes]) -> None:
        for world in worlds:
            world.steps += 1
            if world.steps == LONGEST_EPISODE:
                raise InputError(
                    f"'{self.id}' sets no limit, and an episode has not ended after "
                    f"{LONGEST_EPISODE:,} steps. Give it one with --set task.steps=N."
                )

    def finish(self, world: Any, total_reward: float) -> float:
        world.env.close()
        return total_reward / self.episodes

    def adapter(self) -> str:
        kind = self._kind
        return f"""{inspect.getsource(codec)}

OBSERVATIONS = {source_of(kind.observations)}
ACTIONS = {source_of(kind.actions)}


def encode(observation):
    return OBSERVATIONS.inputs([observation])[0]


def decode(outputs):
    return ACTIONS.actions(np.array([outputs]))[0]
"""
