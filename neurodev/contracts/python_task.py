"""Tasks written as ordinary Python objects that change as they are stepped."""

import itertools
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, final

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from neurodev.compiler.paths import call_on_table
from neurodev.contracts.task import Score, Step, Task
from neurodev.math import Real
from neurodev.network import Array
from neurodev.streams import Random, generator


class World(Protocol):
    """One lifetime's world."""

    def observe(self) -> Sequence[float]:
        """The network's inputs."""

    def step(self, action: Sequence[float]) -> tuple[Any, ...]:
        """Act. Returns the reward, whether the lifetime is done, and any more of Step's fields."""


# The engine holds only a ticket for each world, small enough for a float32.
_worlds: dict[float, Any] = {}
_tickets = itertools.count()
_OUTCOME = len(Step._fields) - 1


class _State(NamedTuple):
    ticket: Real
    observation: tuple[Real, ...]


class PythonTask(Task):
    """Stepped from Python, while the networks and their rules stay compiled."""

    @abstractmethod
    def world(self, case: Sequence[float], rng: Generator) -> World:
        """A new world for one lifetime. Draw every random number from `rng`."""

    def step_worlds(self, worlds: list[Any], actions: Array) -> tuple[ArrayLike, ArrayLike]:
        """Step many worlds. For each: its next observation, and its Step's fields after `state`.

        A task can save a little time by doing this itself.
        """
        blank, padding = [0.0] * self.interface().inputs, (False,) * _OUTCOME
        observations, outcomes = [], []
        for world, action in zip(worlds, actions.tolist(), strict=True):
            outcomes.append((*world.step(action), *padding)[:_OUTCOME])
            observations.append(blank if outcomes[-1][1] else world.observe())
        return observations, outcomes

    def finish(self, world: Any, total_reward: float) -> float:
        """The fitness of a lifetime that is over. The place to close its world, too."""
        return total_reward

    @final
    def start(self, case: Sequence[Real], random: Random) -> _State:
        key = int(random.state[0])  # no tape can record this, so the method runs in Python
        ticket, world = next(_tickets) % 2**24, self.world(case, generator(key))
        _worlds[ticket] = world
        return _State(float(ticket), tuple(map(float, world.observe())))

    @final
    def observe(self, state: _State, random: Random) -> Sequence[Real]:
        return state.observation

    @final
    def step(self, state: _State, action: Sequence[Real], random: Random) -> Step:
        inputs = len(state.observation)
        row = call_on_table(self.act, [state.ticket, *action], inputs + _OUTCOME)
        reward, *events = row[inputs:]
        after = state._replace(observation=tuple(row[:inputs]))
        return Step(after, reward, *(event != 0 for event in events))

    @final
    def act(self, table: Array) -> Array:
        """From rows of a ticket and an action, to rows of an observation and an outcome."""
        worlds = [_worlds[ticket] for ticket in table[:, 0].tolist()]
        return np.concatenate(self.step_worlds(worlds, table[:, 1:]), axis=1)

    @final
    def trace(self, state: _State, action: Sequence[Real]) -> Mapping[str, Real]:
        inputs, outputs = self.interface().labels()
        return dict(zip([*inputs, *outputs], [*state.observation, *action], strict=True))

    @final
    def score(self, state: _State, total_reward: Real) -> Score:
        return Score(self.finish(_worlds.pop(float(state.ticket)), total_reward))
