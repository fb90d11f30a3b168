"""Finding a target in the light and in the dark, after Nolfi, Miglino and Parisi (1994)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from neurodev import (
    Array,
    Exam,
    Geometry,
    Interface,
    Measure,
    Random,
    Score,
    Step,
    Subject,
    setting,
)
from neurodev.math import Mask, Real, where
from neurodev_tasks.robots.arena import FEELERS, FeelingRobot, Point, Pose, draw_disc

TARGET_RADIUS, MARGIN = 4.0, 8.0  # the target's centre keeps the margin from every wall


class State(NamedTuple):
    pose: Pose
    target: Point
    lit: Mask
    steps: Real = 0.0
    found: Mask = False


class TargetFinding(FeelingRobot):
    """Reach a small target that lies anywhere. In a lit arena a lamp marks it; in a dark one, not.

    Fitness is the share of its life that the robot has left on arriving, or 0.
    """

    name = "target-finding"
    default_budget = 30_000

    depth: float = setting(35.0, "Of the arena, in centimetres.", ge=30, le=10_000)
    lifetimes: int = setting(5, "In an evaluation, for each lighting.", ge=1, le=1000)
    lighting: Literal["both", "lit", "dark"] = setting("both", "Of an evaluation's lifetimes.")
    target: float = setting(0.68, "The mean fitness that solves it.", gt=0, le=1)

    def interface(self) -> Interface:
        names = [f"{what} {side}" for what in ("wall", "light") for side in FEELERS]
        return Interface(
            inputs=len(names),
            outputs=2,
            max_steps=self.steps,
            target=self.target,
            input_names=names,
            output_names=["left wheel", "right wheel"],
            geometry=Geometry.of_rows([len(FEELERS)] * 2, [2]),
        )

    def cases(self, rng: Generator) -> Array:
        """A case is 1 for a lit arena."""
        lit = {"both": [1.0, 0.0], "lit": [1.0], "dark": [0.0]}[self.lighting]
        return np.tile(lit, self.lifetimes)[:, None]

    def start(self, case: Sequence[Real], random: Random) -> State:
        return State(self.random_pose(random), self.random_place(random, MARGIN), case[0] > 0)

    def observe(self, state: State, random: Random) -> Sequence[Real]:
        light = state.pose.facing(state.target, list(FEELERS.values()))
        return self.blur(
            [*self.feel(state.pose), *(where(state.lit, x, 0.0) for x in light)], random
        )

    def step(self, state: State, action: Sequence[Real], random: Random) -> Step:
        pose = self.drive(state.pose, *action)
        found = pose.within(TARGET_RADIUS, state.target)
        reward = where(found, 1 - state.steps * (1 / self.steps), 0.0)
        return Step(state._replace(pose=pose, steps=state.steps + 1, found=found), reward, found)

    def score(self, state: State, total_reward: Real) -> Score:
        behaviour = state.found & state.lit, state.found & ~state.lit
        return Score(total_reward, {"found": state.found}, behaviour)

    def trace(self, state: State, action: Sequence[Real]) -> Mapping[str, Real]:
        place = {"target_x": state.target.x, "target_y": state.target.y, "lit": state.lit}
        return {**state.pose._asdict(), **place, "left": action[0], "right": action[1]}

    def assess(self, champion: Subject, cases: Array) -> Iterator[Measure]:
        for name, case in (("lit", 1.0), ("dark", 0.0)):
            score = champion.examine(Exam(self, np.full((100, 1), case), "")).mean()
            yield Measure(name, score, f"mean fitness of 100 lifetimes in a {name} arena")
        lives = [
            [champion.watch(self, np.array([case]), n) for case in (1.0, 0.0)] for n in range(10)
        ]
        grown = [[life.snapshots([len(life.rewards)])[0].live for life in pair] for pair in lives]
        differing = float(np.mean([(lit != dark).sum() for lit, dark in grown]))
        meaning = "synapses that are live at death in only one of a lit and a dark arena"
        yield Measure("lit_dark_difference", differing, meaning)

    def draw(self, axes: Any, row: Mapping[str, float]) -> None:
        target = Point(row["target_x"], row["target_y"])
        draw_disc(axes, target, TARGET_RADIUS, "#F0E442" if row["lit"] else "0.7")
        self.draw_arena(axes, row)
        axes.set_title("lit" if row["lit"] else "dark")
