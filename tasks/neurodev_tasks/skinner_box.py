"""The Skinner box of Mouret and Tonelli: learn which action each stimulus calls for."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator, default_rng

from neurodev import (
    Array,
    Evidence,
    Exam,
    Geometry,
    InputError,
    Interface,
    Measure,
    Random,
    Score,
    Step,
    Subject,
    Task,
    setting,
)
from neurodev.math import Mask, Real, exp, maximum, take, where
from neurodev_tasks.behavioural_change import behavioural_change

MASTERY = 0.95
MAX_HELD_OUT = 1024  # association sets; beyond that, a sample of them
BIRTHS = 10  # from all of which a set must be mastered, to count as learnable


class Habits(NamedTuple):
    """Whether the agent repeats what was rewarded, and drops what was punished."""

    last: tuple[Real, ...]  # the action chosen for each stimulus, the coming one first
    rewards: Real = 0.0
    stays: Real = 0.0  # after a reward
    punishments: Real = 0.0
    shifts: Real = 0.0  # after a punishment

    def after(self, chosen: Real, answer: Real) -> "Habits":
        last = self.last[0]
        rewarded = last == answer
        punished = (last != answer) & (last >= 0)
        return Habits(
            last=(*self.last[1:], chosen),
            rewards=self.rewards + rewarded,
            stays=self.stays + (rewarded & (chosen == last)),
            punishments=self.punishments + punished,
            shifts=self.shifts + (punished & (chosen != last)),
        )


class State(NamedTuple):
    answers: tuple[Real, ...]  # the association set: the right action for each stimulus
    habits: Habits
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
    reversal: bool = setting(False, "Whether every right answer changes halfway through a life.")

    def engine_defaults(self) -> Mapping[str, Any]:
        return {"birth_weights": "plastic"}

    def interface(self) -> Interface:
        stimuli = range(self.stimuli)
        actions = range(self.actions)
        names = [*(f"stimulus {i}" for i in stimuli), "reward", "punishment"]
        return Interface(
            inputs=self.stimuli + 2 + self.actions,
            outputs=self.actions,
            max_steps=2 * self.stimuli * self.rounds,
            updates=self.updates,
            target=MASTERY,
            naive=1 / self.actions,
            reward_inputs=[self.stimuli, self.stimuli + 1],
            input_names=[*names, *(f"chose {i}" for i in actions)],
            output_names=[f"action {i}" for i in actions],
            geometry=Geometry.of_rows([self.stimuli, 1, 1, self.actions], [self.actions]),
        )

    def start(self, case: Sequence[Real], random: Random) -> State:
        return State(tuple(case), Habits((-1.0,) * self.stimuli))

    def observe(self, state: State, random: Random) -> Sequence[Real]:
        right = state.chosen == self._answer(state)
        stimuli = [state.stimulus == each for each in range(self.stimuli)]
        feedback = [right, ~right, *(state.chosen == each for each in range(self.actions))]
        return [*stimuli, *(state.judged & signal for signal in feedback)]

    def may_learn(self, state: State) -> Mask:
        return state.judged

    def step(self, state: State, action: Sequence[Real], random: Random) -> Step:
        chosen = self._choose(action, random)
        right = chosen == self._answer(state)
        scored = right & (state.round >= self.rounds - self.scored_rounds)
        judged = state._replace(judged=True, chosen=chosen, correct=state.correct + scored)
        judged = judged._replace(habits=state.habits.after(chosen, self._answer(state)))

        wraps = state.stimulus == self.stimuli - 1
        stimulus = where(wraps, 0.0, state.stimulus + 1)
        following = state._replace(judged=False, stimulus=stimulus, round=state.round + wraps)
        reward = where(state.judged, 0.0, where(right, 1.0, -1.0))
        return Step(where(state.judged, following, judged), reward, trial_over=state.judged)

    def _reversed(self, state: State) -> Mask:
        return self.reversal and state.round >= self.rounds // 2

    def _answer(self, state: State) -> Real:
        answer = take(state.answers, state.stimulus)
        return (
            where(self._reversed(state), (answer + 1) % self.actions, answer)
            if self.reversal
            else answer
        )

    def _choose(self, outputs: Sequence[Real], random: Random) -> Real:
        top = reduce(maximum, outputs)
        edges = list(itertools.accumulate(exp(self.greed * (each - top)) for each in outputs))
        draw = random.uniform() * edges[-1]
        return sum(where(draw >= edge, 1.0, 0.0) for edge in edges[:-1])

    def score(self, state: State, total_reward: Real) -> Score:
        """Behaviour: the rates of staying after a reward, and of shifting after a punishment."""
        share = state.correct / (self.scored_rounds * self.stimuli)
        habits = state.habits
        behaviour = habits.stays / (habits.rewards + 1), habits.shifts / (habits.punishments + 1)
        return Score(share, {"mastered": share >= MASTERY}, behaviour)

    def trace(self, state: State, action: Sequence[Real]) -> Mapping[str, Real]:
        columns = {name: getattr(state, name) for name in ("round", "stimulus", "judged", "chosen")}
        columns |= {"answer": self._answer(state), "reversed": self._reversed(state)}
        return {**columns, **super().trace(state, action)}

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

    def assess(self, champion: Subject, cases: Array) -> Iterator[Measure]:
        """Definitions 8 to 13. Past 1,024 unseen sets, a sample stands for them."""
        unseen = self.held_out(cases).cases[: self._all_sets - len(cases)]
        sets = np.concatenate([cases, unseen])
        shares = champion.examine(Exam(self, sets.repeat(BIRTHS, axis=0), "")).reshape(-1, BIRTHS)
        shares = shares.clip(min=0)  # a lifetime that went non-finite
        learnable = shares.min(axis=1) >= MASTERY
        parts = {"": slice(None), "_seen": slice(len(cases)), "_unseen": slice(len(cases), None)}
        for suffix, part in parts.items():
            if len(sets[part]):
                which = f"{len(sets[part])} {suffix.lstrip('_') or 'association'} sets"
                yield Measure(
                    f"gla{suffix}", shares[part].mean(), f"share of right choices on {which}"
                )
                meaning = f"share of {which} mastered from each of {BIRTHS} births"
                yield Measure(f"learnable{suffix}", learnable[part].mean(), meaning)
        yield Measure("sgla", bool(learnable.all()), "1 if every set is learnable (definition 11)")
        longer = self.replace(rounds=2 * self.rounds, reversal=True)
        lives = [champion.watch(longer, cases[n % len(cases)], n) for n in range(8)]
        yield from behavioural_change(lives, "reversed", lambda life: life.rewards > 0)

    def conclude(self, evidence: Sequence[Evidence]) -> Iterable[str]:
        """Definition 12, and the sTLA level of definitions 14 and 15."""
        if any(each.task.training_sets == each.task._all_sets for each in evidence):
            yield (
                "Where evolution met every association set, it shows behavioural switches, not a "
                "general ability to learn (Mouret and Tonelli, definition 12)."
            )
        passed: dict[int, list[float]] = {}
        for each in evidence:
            if each.solved and "sgla" in each.measures:
                passed.setdefault(each.task.training_sets, []).append(each.measures["sgla"])
        if len({each.task.training_sets for each in evidence}) > 1 and passed:
            level = next((sets for sets in sorted(passed) if all(passed[sets])), None)
            counts = (f"{sum(v):.0f} of {len(v)} from {p}" for p, v in sorted(passed.items()))
            yield (
                f"The sTLA level is {level or f'above {max(passed)}'}. Networks with sGLA, among "
                f"those that mastered their training sets: {', '.join(counts)}."
            )

    def draw(self, axes: Any, row: Mapping[str, float]) -> None:
        for y, label, count, lit in (
            (1, "stimulus", self.stimuli, row["stimulus"]),
            (0, "action", self.actions, row["chosen"] if row["judged"] else -1),
        ):
            colours = ["#0072B2" if i == lit else "0.85" for i in range(count)]
            axes.scatter(np.linspace(0, 1, count), [y] * count, s=2400 / max(4, count), c=colours)
            axes.text(0.5, y + 0.25, label, ha="center")
        verdict = ("punished", "rewarded")[int(row["chosen"] == row["answer"])] * int(row["judged"])
        axes.text(0.5, -0.4, verdict, ha="center", weight="bold")
        axes.set(title=f"round {row['round'] + 1:.0f}", xlim=(-0.2, 1.2), ylim=(-0.6, 1.5))
        axes.axis("off")

    @property
    def _all_sets(self) -> int:
        return int(self.actions**self.stimuli)

    def _draw_sets(self, count: int, taken: set[tuple[int, ...]], rng: Generator) -> Array:
        drawn: dict[tuple[int, ...], None] = {}
        while len(drawn) < count:
            batch = map(tuple, rng.integers(self.actions, size=(256, self.stimuli)).tolist())
            drawn |= dict.fromkeys(answers for answers in batch if answers not in taken)
        return np.array(list(drawn)[:count], float)
