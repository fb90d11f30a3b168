"""T-mazes in which the large reward moves, after Soltoggio et al. (2008)."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from neurodev import (
    Array,
    Evidence,
    Interface,
    Measure,
    Random,
    Score,
    Step,
    Subject,
    Task,
    setting,
)
from neurodev.math import Mask, Real, floor, minimum, where
from neurodev_tasks.behavioural_change import behavioural_change

HIGH_REWARD = 1.0
LOW_REWARD = 0.2
CRASH = -0.4
LOST = -0.3
TURN = 1 / 3  # an output below -TURN turns left, and one above TURN turns right
MASTERY = 0.95  # of a high reward in every trial
PHASE, JITTER = 50, 15  # the reward moves every PHASE trials, give or take JITTER
INFANCY = 10  # trials whose choices say more about the birth weights than about habits


class Tally(NamedTuple):
    crashes: Real = 0.0
    homing_failures: Real = 0.0
    right_choices: Real = 0.0


class Habits(NamedTuple):
    """How the agent's choice of an end depends on its last reward."""

    shifts_to: tuple[Real, ...]  # how often it has changed to each end, after the first trials
    last_end: Real = -1.0
    last_high: Mask = False
    shifts_after_high: Real = 0.0
    shifts_after_low: Real = 0.0
    highs: Real = 0.0
    lows: Real = 0.0

    def after(self, end: Real, high: Mask, trial: Real) -> "Habits":
        shifted = (self.last_end >= 0) & (end != self.last_end)
        counted = shifted & (trial > INFANCY)
        return Habits(
            shifts_to=tuple(n + (counted & (end == i)) for i, n in enumerate(self.shifts_to)),
            last_end=end,
            last_high=high,
            shifts_after_high=self.shifts_after_high + (shifted & self.last_high),
            shifts_after_low=self.shifts_after_low + (shifted & ~self.last_high),
            highs=self.highs + high,
            lows=self.lows + ~high,
        )


class State(NamedTuple):
    """A walk is a row of places: home, corridor, junction, corridor, ..., end, and back again."""

    place: Real
    turns: Real  # those not yet undone, as binary digits: left 0, right 1. At an end, its number.
    shown: Real  # the reward input
    trial: Real
    high_end: Real
    next_move: Real  # the trial before which the reward moves
    habits: Habits
    tally: Tally = Tally()


class Maze(Task):
    """What the single and the double maze share: a walk out to one of the ends, and back."""

    junctions: ClassVar[int]  # on the way out

    trials: int
    homing: bool = setting(True, "Whether the agent must walk back home after each reward.")
    moving: bool = setting(True, "Whether the high reward moves during a lifetime.")
    noise: float = setting(0.01, "Each input but the bias is off by up to this, either way.", ge=0)
    updates: int = setting(3, "Of the network, in each step.", ge=1, le=100)
    repeats: int = setting(
        1, "Lifetimes in an evaluation for each first place of the reward.", ge=1, le=1000
    )

    @property
    def ends(self) -> int:
        return 1 << self.junctions

    @property
    def end(self) -> int:
        """The place of the maze's ends."""
        return 2 * self.junctions + 2

    @property
    def last(self) -> int:
        return 2 * self.end if self.homing else self.end

    def interface(self) -> Interface:
        return Interface(
            inputs=5,
            outputs=1,
            max_steps=self.trials * (self.last + 1),
            updates=self.updates,
            target=MASTERY * self.trials,
            naive=self.trials * (LOW_REWARD + (HIGH_REWARD - LOW_REWARD) / self.ends),
            reward_inputs=[3],
            input_names=["home", "junction", "maze end", "reward", "bias"],
            output_names=["turn"],
        )

    def start(self, case: Sequence[Real], random: Random) -> State:
        habits = Habits(shifts_to=(0.0,) * self.ends)
        return State(0.0, 0.0, 0.0, 0.0, case[0], _jittered(PHASE, random), habits)

    def observe(self, state: State, random: Random) -> Sequence[Real]:
        senses = *self._surroundings(state.place), state.shown
        return [*(sense + random.uniform(-self.noise, self.noise) for sense in senses), 1.0]

    def step(self, state: State, action: Sequence[Real], random: Random) -> Step:
        _, junction, at_end = self._surroundings(state.place)
        turning = abs(action[0]) > TURN
        right = action[0] > 0
        outward = state.place < self.end
        crashed = ~at_end & (turning ^ junction)
        # The way home mirrors the last turn that has not been undone.
        earlier = floor(0.5 * state.turns)
        lost = junction & turning & ~outward & ~(right ^ (state.turns > 2 * earlier))
        turns = where(junction, where(outward, 2 * state.turns + right, earlier), state.turns)

        arrived = (state.place == self.end - 1) & ~crashed
        found = arrived & (turns == state.high_end)
        shown = where(found, HIGH_REWARD, where(arrived, LOW_REWARD, 0.0))
        reward = where(crashed, CRASH, where(lost, LOST, shown))
        events = zip(state.tally, (crashed, lost, found), strict=True)
        tally = Tally(*(count + where(happened, 1.0, 0.0) for count, happened in events))

        walking = state._replace(place=state.place + 1, turns=turns, shown=shown, tally=tally)
        habits = where(arrived, state.habits.after(turns, found, state.trial), state.habits)
        walking = walking._replace(habits=habits)
        over = crashed | lost | (state.place == self.last)
        after = where(over, self._next_trial(walking, random), walking)
        return Step(after, reward, done=after.trial >= self.trials, trial_over=over)

    def _surroundings(self, place: Real) -> tuple[Mask, Mask, Mask]:
        home = (place == 0) | (place == 2 * self.end)
        at_end = place == self.end
        return home, (floor(0.5 * place) == 0.5 * place) & ~home & ~at_end, at_end

    def _next_trial(self, state: State, random: Random) -> Any:
        state = state._replace(place=0.0, turns=0.0, shown=0.0, trial=state.trial + 1)
        if not self.moving:
            return state
        phase = floor(state.next_move * (1 / PHASE) + 0.5)
        moved = state._replace(
            high_end=self._new_end(state.high_end, random),
            next_move=_jittered(PHASE * (phase + 1), random),
        )
        return where((state.trial == state.next_move) & (PHASE * phase < self.trials), moved, state)

    def _new_end(self, old: Real, random: Random) -> Real:
        """With two ends the reward changes sides. With more it is drawn afresh, and may stay."""
        return 1 - old if self.junctions == 1 else random.below(self.ends)

    def score(self, state: State, total_reward: Real) -> Score:
        """Behaviour: the rates of crashing, of getting lost, and of changing ends after a high and
        after a low reward; and whether each end gets a third of an even share of those changes.
        """
        tally = state.tally
        habits = state.habits
        behaviour = (
            tally.crashes / self.trials,
            tally.homing_failures / self.trials,
            habits.shifts_after_high / (habits.highs + 1),
            habits.shifts_after_low / (habits.lows + 1),
            3 * self.ends * reduce(minimum, habits.shifts_to) > sum(habits.shifts_to) + 1,
        )
        return Score(total_reward, tally._asdict(), behaviour)

    def trace(self, state: State, action: Sequence[Real]) -> Mapping[str, Real]:
        columns = {name: getattr(state, name) for name in ("trial", "place", "turns", "high_end")}
        return {**columns, "reward_shown": state.shown, "action": action[0]}

    def cases(self, rng: Generator) -> Array:
        """A case is the end where the high reward starts, so no end can be ignored by luck."""
        return np.tile(np.arange(self.ends, dtype=float), self.repeats)[:, None]

    def assess(self, champion: Subject, cases: Array) -> Iterable[Measure]:
        moving = self.replace(moving=True)
        lives = [champion.watch(moving, cases[n % len(cases)], n) for n in range(20)]
        return behavioural_change(lives, "high_end", lambda life: life.rewards == HIGH_REWARD)

    def conclude(self, evidence: Sequence[Evidence]) -> Iterable[str]:
        yield (
            "Evolution met every place of the reward, so this shows behavioural switches, not a "
            "general ability to learn (Mouret and Tonelli, definition 12)."
        )

    def draw(self, axes: Any, row: Mapping[str, float]) -> None:
        paths = [self._path(end) for end in range(self.ends)]
        for end, path in enumerate(paths):
            high = end == row["high_end"]
            axes.plot(*path.T, color="0.85", linewidth=22, solid_capstyle="projecting", zorder=0)
            axes.plot(*path[-1], "*", color="#E69F00", markersize=24 if high else 8)
        # `turns` holds only the turns made so far, which is all that the agent's place depends on.
        place = int(min(row["place"], 2 * self.end - row["place"]))
        made = (place - (row["place"] <= self.end)) // 2 if place else 0
        end = int(row["turns"]) << (self.junctions - min(made, self.junctions))
        axes.plot(*paths[end][place], "o", color="#0072B2", markersize=14)
        axes.set(title=f"trial {row['trial'] + 1:.0f}", xlim=(-3, 3), ylim=(-0.8, 4.8), aspect=1)
        axes.axis("off")

    def _path(self, end: int) -> Array:
        """The places from home to an end, as (x, y)."""
        heading = 1j
        points = [0j]
        for place in range(self.end):
            if place and place % 2 == 0:
                heading *= -1j if end >> (self.junctions - place // 2) & 1 else 1j
            points.append(points[-1] + heading)
        return np.array([(point.real, point.imag) for point in points])


def _jittered(trial: Real, random: Random) -> Real:
    return trial - JITTER + random.below(2 * JITTER + 1)


class TMaze(Maze):
    """Find which of two ends holds the large reward, and find it again when it moves.

    An ideal learner expects 98.8, and an agent that always visits one end 60. Solved at 95.
    """

    name = "t-maze"
    junctions = 1

    trials: int = setting(100, "In a lifetime.", ge=1, le=100_000)


class DoubleTMaze(Maze):
    """The T-maze with two junctions on the way out, four ends, and three moves of the reward.

    An ideal learner expects 195.2, and an agent that always visits one end 80. Solved at 190.
    """

    name = "double-t-maze"
    junctions = 2

    trials: int = setting(200, "In a lifetime.", ge=1, le=100_000)
