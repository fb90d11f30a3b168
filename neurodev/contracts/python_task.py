"""Tasks written as ordinary Python objects that change as they are stepped."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol, final

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from neurodev.compiler.paths import call_on_table
from neurodev.contracts.task import Score, Step, Task
from neurodev.foreign_generators import BorrowedGenerators, find_foreign_draw, global_state
from neurodev.math import Real
from neurodev.network import Array
from neurodev.streams import Random, generator


class World(Protocol):
    """One lifetime's world."""

    def observe(self) -> Sequence[float]:
        """The network's inputs."""

    def step(self, action: Sequence[float]) -> tuple[Any, ...]:
        """Act. Returns the reward, whether the lifetime is done, and any more of Step's fields."""


class _OpenWorld(NamedTuple):
    task: "PythonTask"
    world: Any
    generators: BorrowedGenerators | None  # if the task draws from the global ones

    def finish(self, total_reward: float) -> float:
        with self.generators.in_place() if self.generators else nullcontext():
            return self.task.finish(self.world, total_reward)


# The engine holds only a ticket for each world, small enough for a float32.
_worlds: dict[float, _OpenWorld] = {}
_tickets = itertools.count()
_to_close: ContextVar[set[float] | None] = ContextVar("_to_close", default=None)
_OUTCOME = len(Step._fields) - 1
_TRIAL_STEPS = 200
_DRAWS_GLOBALLY = "_draws_globally"


@contextmanager
def closing_worlds() -> Iterator[None]:
    """Finishes the worlds that were opened inside, and whose lifetimes were cut short."""
    tickets: set[float] = set()
    token = _to_close.set(tickets)
    try:
        yield
    finally:
        _to_close.reset(token)
        for ticket in tickets & _worlds.keys():
            with suppress(Exception):  # the error that cut it short is the one to show
                _worlds.pop(ticket).finish(0.0)


class _State(NamedTuple):
    ticket: Real
    observation: tuple[Real, ...]


class PythonTask(Task):
    """Stepped from Python, while the networks and their rules stay compiled."""

    @abstractmethod
    def world(self, case: Sequence[float], rng: Generator) -> World:
        """A new world for one lifetime, with that lifetime's own random generator."""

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

    def one_world_at_a_time(self) -> bool:
        """Whether a world must be finished before the next is made, as with one simulator."""
        return False

    @final
    def look_for_global_generators(self, case: Sequence[float]) -> None:
        """Lending each world the global generators is slow, so find out whether it is needed."""
        with BorrowedGenerators(0).in_place():
            before, world = global_state(), self._lived_at_random(case)
            drew = global_state() != before
        named = find_foreign_draw([type(self), type(world), *self.depends_on()], self)
        vars(self)[_DRAWS_GLOBALLY] = drew or bool(named)

    def _lived_at_random(self, case: Sequence[float]) -> World:
        rng, interface = generator(0), self.interface()
        world = self.world(case, rng)
        try:
            for _ in range(min(interface.max_steps, _TRIAL_STEPS)):
                action = rng.uniform(-1, 1, (1, interface.outputs))
                _, outcomes = self.step_worlds([world], action)
                if Step(None, *np.asarray(outcomes)[0]).done:
                    break
        finally:
            self.finish(world, 0.0)
        return world

    @final
    def start(self, case: Sequence[Real], random: Random) -> _State:
        key = int(random.state[0])  # no tape can record this, so the method runs in Python
        ticket = float(next(_tickets) % 2**24)
        generators = BorrowedGenerators(key) if vars(self).get(_DRAWS_GLOBALLY, True) else None
        with generators.in_place() if generators else nullcontext():
            world = self.world(case, generator(key))
            _worlds[ticket] = _OpenWorld(self, world, generators)
            if (to_close := _to_close.get()) is not None:
                to_close.add(ticket)
            return _State(ticket, tuple(map(float, world.observe())))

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
        opened, actions = [_worlds[ticket] for ticket in table[:, 0].tolist()], table[:, 1:]
        if not any(each.generators for each in opened):
            return np.concatenate(self.step_worlds([each.world for each in opened], actions), 1)
        rows = []
        for each, action in zip(opened, actions, strict=True):
            with each.generators.in_place() if each.generators else nullcontext():
                rows.append(np.concatenate(self.step_worlds([each.world], action[None]), 1))
        return np.concatenate(rows)

    @final
    def trace(self, state: _State, action: Sequence[Real]) -> Mapping[str, Real]:
        inputs, outputs = self.interface().labels()
        return dict(zip([*inputs, *outputs], [*state.observation, *action], strict=True))

    @final
    def score(self, state: _State, total_reward: Real) -> Score:
        ticket = float(state.ticket)
        if (to_close := _to_close.get()) is not None:
            to_close.discard(ticket)
        return Score(_worlds.pop(ticket).finish(total_reward))
