"""Tasks written as ordinary Python objects that change as they are stepped."""

import itertools
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol, final

from numpy.random import Generator

from neurodev.contracts.task import Score, Step, Task
from neurodev.math import Real
from neurodev.streams import Random, generator


class World(Protocol):
    """One lifetime's world."""

    def observe(self) -> Sequence[float]:
        """The network's inputs."""

    def step(self, action: Sequence[float]) -> tuple[Any, ...]:
        """Act. Returns the reward, whether the lifetime is done, and any more of Step's fields."""


# The engine's state for a lifetime is only a ticket for its world, small enough for a float32.
_worlds: dict[int, World] = {}
_tickets = itertools.count()


class PythonTask(Task):
    """Stepped from Python, while the networks and their rules stay compiled.

    Fitness is the lifetime's total reward.
    """

    interpreted = True

    @abstractmethod
    def world(self, case: Sequence[float], rng: Generator) -> World:
        """A new world for one lifetime. Draw every random number from `rng`."""

    @final
    def start(self, case: Sequence[Real], random: Random) -> int:
        ticket = next(_tickets) % 2**24
        _worlds[ticket] = self.world(case, generator(int(random.state[0])))
        return ticket

    @final
    def observe(self, state: int, random: Random) -> Sequence[Real]:
        return _worlds[state].observe()

    @final
    def step(self, state: int, action: Sequence[Real], random: Random) -> Step:
        return Step(state, *_worlds[state].step(action))

    @final
    def score(self, state: int, total_reward: Real) -> Score:
        del _worlds[state]
        return Score(total_reward)
