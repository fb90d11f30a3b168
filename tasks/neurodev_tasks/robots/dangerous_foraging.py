"""Dangerous foraging, after Stanley, Bryant and Miikkulainen (2003)."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from neurodev import Array, Geometry, Interface, Random, Score, Step, setting
from neurodev.math import Mask, Real, clip, maximum, where
from neurodev_tasks.robots.arena import Point, Pose, Robot, draw_disc

ITEMS = 8
TASTE_STEPS = 20
EYES = (90.0, 45.0, 0.0, -45.0, -90.0)
EATEN = Point(1e5, 1e5)  # where an item goes


class State(NamedTuple):
    pose: Pose
    items: tuple[Point, ...]
    second_type: Mask
    edible: Mask
    taste: Real = 0.0  # steps for which pleasure or pain has yet to last
    eaten: Real = 0.0


class DangerousForaging(Robot):
    """Eight items of one of two types are all food or all poison, and only a taste tells which.

    Food earns 1 and poison -1. The best policy tastes one item, and eats the rest only if it was
    food: 3.5 on average. Eating everything or nothing earns 0.
    """

    name = "dangerous-foraging"

    width: float = setting(40.0, "Of the arena, in centimetres.", ge=30, le=10_000)
    steps: int = setting(300, "In a lifetime, 0.1 s each.", ge=1, le=1_000_000)
    lifetimes: int = setting(1, "For each pairing of type and edibility.", ge=1, le=1000)
    target: float = setting(3.1, "The mean fitness that solves it.", gt=0)

    def interface(self) -> Interface:
        names = [f"{kind} at {degrees:g}" for kind in "AB" for degrees in EYES]
        return Interface(
            inputs=len(names) + 3,
            outputs=3,
            max_steps=self.steps,
            target=self.target,
            naive=0.0,
            reward_inputs=[len(names), len(names) + 1],
            input_names=[*names, "pleasure", "pain", "bias"],
            output_names=["left", "right", "forward"],
            geometry=Geometry.of_rows([len(EYES), len(EYES), 1, 1, 1], [1, 1, 1]),
        )

    def cases(self, rng: Generator) -> Array:
        """A case is the items' type, and whether they are edible."""
        return np.tile([[0.0, 1.0], [0.0, 0.0], [1.0, 1.0], [1.0, 0.0]], (self.lifetimes, 1))

    def start(self, case: Sequence[Real], random: Random) -> State:
        items = tuple(self.random_place(random, self.radius) for _ in range(ITEMS))
        return State(self.random_pose(random), items, case[0] > 0, case[1] > 0)

    def observe(self, state: State, random: Random) -> Sequence[Real]:
        """The eyes of the items' type point out the nearest."""
        nearest = state.items[0]
        least = state.pose.gap(state.items[0])
        for item in state.items[1:]:
            gap = state.pose.gap(item)
            nearest, least = where(gap < least, (item, gap), (nearest, least))
        seen = [where(state.eaten < ITEMS, each, 0.0) for each in state.pose.facing(nearest, EYES)]
        eyes = [where(state.second_type == second, each, 0.0) for second in (0, 1) for each in seen]
        tasting = state.taste > 0
        return [*self.blur(eyes, random), tasting & state.edible, tasting & ~state.edible, 1.0]

    def step(self, state: State, action: Sequence[Real], random: Random) -> Step:
        left, right, forward = (clip(each, 0.0, 1.0) for each in action)
        pose = self.drive(state.pose, forward + right - left, forward + left - right)
        touched = [pose.within(self.radius, item) for item in state.items]
        items = tuple(
            where(hit, EATEN, item) for hit, item in zip(touched, state.items, strict=True)
        )
        bites = sum(where(hit, 1.0, 0.0) for hit in touched)
        taste = where(bites > 0, float(TASTE_STEPS), maximum(state.taste - 1, 0.0))
        after = state._replace(pose=pose, items=items, taste=taste, eaten=state.eaten + bites)
        return Step(after, where(state.edible, bites, -bites), after.eaten == ITEMS, bites > 0)

    def score(self, state: State, total_reward: Real) -> Score:
        food, poison = where(state.edible, (state.eaten, 0.0), (0.0, state.eaten))
        return Score(total_reward, {"food": food, "poison": poison}, (food / ITEMS, poison / ITEMS))

    def trace(self, state: State, action: Sequence[Real]) -> Mapping[str, Real]:
        items = {
            f"{axis}{i}": value
            for i, item in enumerate(state.items)
            for axis, value in item._asdict().items()
        }
        return {**state.pose._asdict(), "edible": state.edible, "eaten": state.eaten, **items}

    def draw(self, axes: Any, row: Mapping[str, float]) -> None:
        for i in range(ITEMS):
            item = Point(row[f"x{i}"], row[f"y{i}"])
            if item != EATEN:
                draw_disc(axes, item, 0.9, "#009E73" if row["edible"] else "#D55E00")
        self.draw_arena(axes, row)
        axes.set_title(
            f"{row['eaten']:.0f} of {ITEMS} eaten: {'food' if row['edible'] else 'poison'}"
        )
