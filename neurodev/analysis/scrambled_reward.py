"""A task whose network is told rewards that have nothing to do with what it did."""

from collections.abc import Sequence
from typing import NamedTuple

from neurodev.contracts.random import Random
from neurodev.contracts.task import Score, Step
from neurodev.contracts.task_wrapper import TaskWrapper, Wrapped
from neurodev.math import Mask, Real, take, where


class Lie(NamedTuple):
    earned: Real = 0.0  # in truth, so far
    is_told: Mask = False  # whether the last action was rewarded or punished
    signal: Real = 0.0  # the place in `signals` of what is told instead


class Scrambled(TaskWrapper):
    """Each reward or punishment is replaced by a random one of `signals`, for rules and inputs.

    Fitness still comes from the true rewards.
    """

    name = "scrambled"

    signals: tuple[tuple[float, ...], ...]  # each a reward, and the reward inputs that showed it

    def start(self, case: Sequence[Real], random: Random) -> Wrapped:
        return super().start(case, random)._replace(own=Lie())

    def observe(self, state: Wrapped, random: Random) -> Sequence[Real]:
        seen = list(super().observe(state, random))
        for column, place in enumerate(self.interface().reward_inputs, 1):
            seen[place] = where(state.own.is_told, self._told(state.own, column), seen[place])
        return seen

    def step(self, state: Wrapped, action: Sequence[Real], random: Random) -> Step:
        true = super().step(state, action, random)
        lie = Lie(
            earned=state.own.earned + true.reward,
            is_told=true.reward != 0,
            signal=random.apart().below(len(self.signals)),
        )
        reward = where(lie.is_told, self._told(lie, 0), 0.0)
        return true._replace(state=true.state._replace(own=lie), reward=reward)

    def score(self, state: Wrapped, total_reward: Real) -> Score:
        return super().score(state, state.own.earned)

    def _told(self, lie: Lie, column: int) -> Real:
        return take([signal[column] for signal in self.signals], lie.signal)
