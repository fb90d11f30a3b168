"""Learning small binary classifications from a teacher, after Chalmers (1990)."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.random import Generator, default_rng

from neurodev import Array, Exam, Geometry, Interface, Random, Score, Step, Task, setting
from neurodev.math import Mask, Real, clip, floor, take, where

BITS = 7
MOST_EXAMPLES = 12
HELD_OUT = 100
# Inputs and examples, in the proportions of Chalmers's thirty tasks.
SHAPES = ((2, 4),) * 2 + ((3, 8),) * 3 + ((4, 8),) * 4 + ((5, 12),) * 4 + ((7, 8),) * 2


class State(NamedTuple):
    count: Real
    examples: tuple[Real, ...]  # each in binary: the input bits, and above them the label
    example: Real = 0.0
    passes: Real = 0.0
    error: Real = 0.0

    @property
    def bits(self) -> list[Real]:
        code = take(self.examples, self.example)
        halvings = [floor(code * 0.5**place) for place in range(BITS + 2)]
        return [low - 2 * high for low, high in itertools.pairwise(halvings)]


class Classification(Task):
    """Learn a linearly separable yes-or-no question from its examples, with a teacher.

    The examples pass several times while rules act, and once more to be scored. Fitness is 1 less
    the mean absolute error, on a scale of 0 to 1. Guessing earns 0.5.
    """

    name = "classification"
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"chalmers1990": {"answers": "unit"}}
    default_budget = 40_000

    tasks: int = setting(20, "Questions in evolution, drawn for each run.", ge=1, le=1000)
    passes: int = setting(10, "Over the examples, before the test.", ge=1, le=10_000)
    answers: Literal["signed", "unit"] = setting(
        "signed", "No is -1, as suits tanh; or 0, as suits a sigmoid. Yes is 1."
    )
    target: float = setting(0.95, "The mean fitness that solves it.", gt=0, le=1)

    def engine_defaults(self) -> Mapping[str, Any]:
        return {"birth_weights": "plastic", "birth_range": 1.0, "weight_limit": 20.0}

    def interface(self) -> Interface:
        return Interface(
            inputs=BITS + 1,
            outputs=1,
            max_steps=MOST_EXAMPLES * (self.passes + 1),
            target=self.target,
            naive=0.5,
            input_names=[*(f"bit {i}" for i in range(BITS)), "bias"],
            output_names=["answer"],
            geometry=Geometry.of_rows([BITS, 1], [1]),
        )

    @property
    def _no(self) -> float:
        return -1.0 if self.answers == "signed" else 0.0

    def start(self, case: Sequence[Real], random: Random) -> State:
        return State(case[0], tuple(case[1:]))

    def observe(self, state: State, random: Random) -> Sequence[Real]:
        return [*state.bits[:BITS], 1.0]

    def teaching(self, state: State) -> Sequence[Real]:
        return [where(state.bits[BITS] > 0, 1.0, self._no)]

    def may_learn(self, state: State) -> Mask:
        return state.passes < self.passes

    def step(self, state: State, action: Sequence[Real], random: Random) -> Step:
        error = abs(clip(action[0], self._no, 1.0) - self.teaching(state)[0]) / (1 - self._no)
        last = state.example + 1 == state.count
        after = state._replace(
            example=where(last, 0.0, state.example + 1),
            passes=state.passes + last,
            error=state.error + where(self.may_learn(state), 0.0, error),
        )
        return Step(after, 1 - 2 * error, done=after.passes > self.passes, trial_over=last)

    def score(self, state: State, total_reward: Real) -> Score:
        return Score(1 - state.error / state.count)

    def trace(self, state: State, action: Sequence[Real]) -> Mapping[str, Real]:
        bits = {f"bit{i}": bit for i, bit in enumerate(state.bits[:BITS])}
        return {
            "pass": state.passes,
            **bits,
            "teacher": self.teaching(state)[0],
            "answer": action[0],
        }

    def cases(self, rng: Generator) -> Array:
        """A case is a question: the number of its examples, and then the examples."""
        return np.array(list(itertools.islice(_questions(rng), self.tasks)))

    def held_out(self, cases: Array) -> Exam:
        seen = {_content(case) for case in cases.tolist()}
        unseen = (each for each in _questions(default_rng(0)) if _content(each) not in seen)
        questions = np.array(list(itertools.islice(unseen, HELD_OUT)))
        return Exam(self, questions, f"mean fitness on {HELD_OUT} unseen questions")

    def draw(self, axes: Any, row: Mapping[str, float]) -> None:
        shades = ["#0072B2" if row[f"bit{i}"] else "0.85" for i in range(BITS)]
        axes.scatter(np.linspace(self._no, 1, BITS), [2] * BITS, s=350, c=shades, marker="s")
        axes.scatter([row["teacher"], row["answer"]], [1, 0], s=200, c=["#009E73", "#D55E00"])
        axes.set_yticks([2, 1, 0], ["bits", "teacher", "answer"])
        axes.set_xticks([self._no, 1], ["no", "yes"])
        title = f"pass {row['pass'] + 1:.0f}" if row["pass"] < self.passes else "test"
        axes.set(xlim=(self._no - 0.2, 1.2), ylim=(-0.6, 2.6), title=title)


def _questions(rng: Generator) -> Iterator[list[float]]:
    """Distinct random patterns, labelled by a plane with small whole weights."""
    while True:
        inputs, count = SHAPES[rng.integers(len(SHAPES))]
        patterns = rng.choice(2**inputs, count, replace=False)
        sides = (2 * (patterns[:, None] >> np.arange(inputs) & 1) - 1) @ rng.integers(-2, 3, inputs)
        labels = sides > rng.integers(-1, 2)
        if 0 < labels.sum() < count:
            yield [count, *(patterns + 2.0**BITS * labels), *[0.0] * (MOST_EXAMPLES - count)]


def _content(question: Sequence[float]) -> frozenset[float]:
    return frozenset(question[1 : 1 + int(question[0])])
