"""A task whose network is told rewards that have nothing to do with what it did."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from neurodev.contracts.nesting import nested
from neurodev.contracts.task import Interface, Score, Step, Task
from neurodev.math import Mask, Real, take, where
from neurodev.streams import Random


class State(NamedTuple):
    inner: Any
    earned: Real = 0.0
    lying: Mask = False  # whether the last action was rewarded or punished
    lie: Real = 0.0  # the place in `signals` of what is told instead


class Scrambled(Task):
    """Each reward or punishment is replaced by a random one of `signals`, for rules and inputs.

    Fitness still comes from the true rewards.
    """

    name = "scrambled"

    task: Task
    signals: tuple[tuple[float, ...], ...]  # each a reward, and the reward inputs that showed it

    def interface(self) -> Interface:
        return self.task.interface()

    def start(self, case: Sequence[Real], random: Random) -> State:
        return State(nested(self.task).start(case, random))

    def observe(self, state: State, random: Random) -> Sequence[Real]:
        seen = list(nested(self.task).observe(state.inner, random))
        for column, place in enumerate(self.interface().reward_inputs, 1):
            seen[place] = where(state.lying, self._told(state.lie, column), seen[place])
        return seen

    def step(self, state: State, action: Sequence[Real], random: Random) -> Step:
        true = nested(self.task).step(state.inner, action, random)
        lie = random.apart().below(len(self.signals))
        after = State(true.state, state.earned + true.reward, true.reward != 0, lie)
        return true._replace(state=after, reward=where(after.lying, self._told(lie, 0), 0.0))

    def score(self, state: State, total_reward: Real) -> Score:
        return nested(self.task).score(state.inner, state.earned)

    def teaching(self, state: State) -> Sequence[Real]:
        return nested(self.task).teaching(state.inner)

    def may_learn(self, state: State) -> Mask:
        return nested(self.task).may_learn(state.inner)

    def _told(self, lie: Real, column: int) -> Real:
        return take([signal[column] for signal in self.signals], lie)
