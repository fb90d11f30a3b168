"""The Skinner box of Mouret and Tonelli: learn which action each stimulus calls for."""

import itertools
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator, default_rng

from neurodev import Array, Exam, InputError, Interface, Random, Score, Step, Task, setting
from neurodev.math import Mask, Real, exp, maximum, take, where

MASTERY = 0.95
MAX_HELD_OUT = 1024  # association sets; beyond that, a sample of them


class State(NamedTuple):
    answers: tuple[Real, ...]  # the association set: the right action for each stimulus
    round: Real = 0.0
    stimulus: Real = 0.0
    judged: Mask = False  # whether this is the presentation's second step
    chosen: Real = 0.0
    correct: Real = 0.0  # choices, in the scored rounds


class SkinnerBox(Task):
    """Learn by reward and punishment which action goes with each stimulus.

    Stimuli come in turn, for two steps each. In the first the network chooses an action. In the
    second it also sees the reward or punishment and its own choice, and only then do rules act.
    Fitness is the share of right choices in the last rounds. Solved at 0.95 on the training sets.
    """

    name = "skinner-box"

    stimuli: int = setting(4, "How many there are.", ge=1, le=64)
    actions: int = setting(4, "How many there are.", ge=2, le=64)
    training_sets: int = setting(
        4, "Association sets in evolution, drawn for each run.", ge=1, le=10_000
    )
    rounds: int = setting(90, "Presentations of each stimulus in a lifetime.", ge=1, le=10_000)
    scored_rounds: int = setting(10, "How many of the last rounds count.", ge=1)
    greed: float = setting(10.0, "Actions are drawn in proportion to exp(greed * output).", ge=0)
    updates: int = setting(5, "Of the network, in each step.", ge=1, le=100)

    def engine_defaults(self) -> Mapping[str, Any]:
        return {"birth_weights": "plastic"}

    def interface(self) -> Interface:
        inputs, steps = self.stimuli + 2 + self.actions, 2 * self.stimuli * self.rounds
        return Interface(inputs, self.actions, steps, self.updates, target=MASTERY)

    def start(self, case: Sequence[Real], random: Random) -> State:
        return State(tuple(case))

    def observe(self, state: State, random: Random) -> Sequence[Real]:
        """The stimuli, reward, punishment, and the action just chosen."""
        right = state.chosen == take(state.answers, state.stimulus)
        stimuli = [state.stimulus == each for each in range(self.stimuli)]
        feedback = [right, ~right, *(state.chosen == each for each in range(self.actions))]
        return [*stimuli, *(state.judged & signal for signal in feedback)]

    def may_learn(self, state: State) -> Mask:
        return state.judged

    def step(self, state: State, action: Sequence[Real], random: Random) -> Step:
        chosen = self._choose(action, random)
        right = chosen == take(state.answers, state.stimulus)
        scored = right & (state.round >= self.rounds - self.scored_rounds)
        judged = state._replace(judged=True, chosen=chosen, correct=state.correct + scored)

        wraps = state.stimulus == self.stimuli - 1
        stimulus = where(wraps, 0.0, state.stimulus + 1)
        following = state._replace(judged=False, stimulus=stimulus, round=state.round + wraps)
        reward = where(state.judged, 0.0, where(right, 1.0, -1.0))
        return Step(where(state.judged, following, judged), reward, trial_over=state.judged)

    def _choose(self, outputs: Sequence[Real], random: Random) -> Real:
        top = reduce(maximum, outputs)
        edges = list(itertools.accumulate(exp(self.greed * (each - top)) for each in outputs))
        draw = random.uniform() * edges[-1]
        return sum(where(draw >= edge, 1.0, 0.0) for edge in edges[:-1])

    def score(self, state: State, total_reward: Real) -> Score:
        share = state.correct / (self.scored_rounds * self.stimuli)
        return Score(share, {"mastered": share >= MASTERY}, [share])

    def trace(self, state: State, action: Sequence[Real]) -> Mapping[str, Real]:
        columns = {name: getattr(state, name) for name in ("round", "stimulus", "judged", "chosen")}
        return {
            **columns,
            "answer": take(state.answers, state.stimulus),
            **super().trace(state, action),
        }

    def cases(self, rng: Generator) -> Array:
        """A case is an association set."""
        if self.scored_rounds > self.rounds:
            raise InputError(f"task.scored_rounds cannot exceed task.rounds ({self.rounds}).")
        if self.training_sets > self._all_sets:
            raise InputError(f"task.training_sets cannot exceed the {self._all_sets} that exist.")
        return self._draw_sets(self.training_sets, set(), rng)

    def held_out(self, cases: Array) -> Exam:
        unseen = min(self._all_sets - len(cases), MAX_HELD_OUT)
        if not unseen:
            return Exam(self, cases, "share of right choices in fresh lifetimes; no set is unseen")
        sets = self._draw_sets(unseen, set(map(tuple, cases.tolist())), default_rng(0))
        return Exam(self, sets, f"share of right choices on {unseen} unseen association sets")

    @property
    def _all_sets(self) -> int:
        return int(self.actions**self.stimuli)

    def _draw_sets(self, count: int, taken: set[tuple[int, ...]], rng: Generator) -> Array:
        drawn: dict[tuple[int, ...], None] = {}
        while len(drawn) < count:
            batch = map(tuple, rng.integers(self.actions, size=(256, self.stimuli)).tolist())
            drawn |= dict.fromkeys(answers for answers in batch if answers not in taken)
        return np.array(list(drawn)[:count], float)
