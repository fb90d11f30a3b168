"""Light switching, after Urzelai and Floreano (2001)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from neurodev import Array, Geometry, Interface, Measure, Random, Score, Step, Subject, setting
from neurodev.math import Mask, Real, where
from neurodev_tasks.robots.arena import FEELERS, FeelingRobot, Point, Pose, draw_disc

EYES = {"left": 60.0, "front": 0.0, "right": -60.0}
SWITCH_RADIUS = 8.0
PATCH_RADIUS = 10.0
CHANGES: dict[str, tuple[str, dict[str, Any]]] = {
    "sensors": ("dark walls and a dim lamp", {"feeler_range": 2.0, "brightness": 0.5}),
    "body": ("a larger, faster robot", {"radius": 5.0, "speed": 1.2}),
    "noise": ("ten times the sensor noise", {"noise": 0.2}),
    "layout": ("the lamp and the switch at random places", {"random_layout": True}),
}


class State(NamedTuple):
    pose: Pose
    switch: Point
    lamp: Point
    lit: Mask = False
    basked: Real = 0.0  # steps under the lit lamp, which is no reward: rules never see it


class LightSwitch(FeelingRobot):
    """Cross the switch to turn the lamp on, and then stay under the lamp.

    The robot sees the stripe above the switch and the light, but senses neither the floor nor any
    reward. Fitness is the share of its life spent under the lit lamp.
    """

    name = "light-switch"
    default_budget = 30_000

    brightness: float = setting(1.0, "Of the lamp and the stripe, to the sensors.", ge=0)
    random_layout: bool = setting(False, "Whether the lamp and the switch lie anywhere.")
    target: float = setting(0.7, "The mean fitness that solves it.", gt=0, le=1)

    def interface(self) -> Interface:
        names = [f"wall {side}" for side in FEELERS]
        names += [f"{what} {side}" for what in ("light", "stripe") for side in EYES]
        return Interface(
            inputs=len(names),
            outputs=2,
            max_steps=self.steps,
            target=self.target,
            input_names=names,
            output_names=["left wheel", "right wheel"],
            geometry=Geometry.of_rows([len(FEELERS), len(EYES), len(EYES)], [2]),
        )

    def start(self, case: Sequence[Real], random: Random) -> State:
        pose = self.random_pose(random)
        if self.random_layout:
            return State(pose, self.random_place(random, 0.0), self.random_place(random, 0.0))
        return State(pose, Point(-self.width / 2, 0.0), Point(self.width / 2, 0.0))

    def observe(self, state: State, random: Random) -> Sequence[Real]:
        pose = state.pose
        eyes = list(EYES.values())
        light = [where(state.lit, each, 0.0) for each in pose.facing(state.lamp, eyes)]
        seen = [self.brightness * each for each in (*light, *pose.facing(state.switch, eyes))]
        return self.blur([*self.feel(pose), *seen], random)

    def step(self, state: State, action: Sequence[Real], random: Random) -> Step:
        pose = self.drive(state.pose, *action)
        lit = state.lit | pose.within(SWITCH_RADIUS, state.switch)
        basking = lit & pose.within(PATCH_RADIUS, state.lamp)
        return Step(state._replace(pose=pose, lit=lit, basked=state.basked + basking))

    def score(self, state: State, total_reward: Real) -> Score:
        behaviour = state.lit, state.pose.x * (1 / self.width)
        return Score(state.basked / self.steps, {"switched_on": state.lit}, behaviour)

    def trace(self, state: State, action: Sequence[Real]) -> Mapping[str, Real]:
        places = dict(
            zip(
                ("switch_x", "switch_y", "lamp_x", "lamp_y"),
                (*state.switch, *state.lamp),
                strict=True,
            )
        )
        return {
            **state.pose._asdict(),
            **places,
            "lit": state.lit,
            "left": action[0],
            "right": action[1],
        }

    def assess(self, champion: Subject, cases: Array) -> Iterator[Measure]:
        exam = self.held_out(cases)
        for name, (change, settings) in CHANGES.items():
            score = champion.examine(exam._replace(task=self.replace(**settings))).mean()
            yield Measure(f"changed_{name}", score, f"the held-out score with {change}")

    def draw(self, axes: Any, row: Mapping[str, float]) -> None:
        lamp = Point(row["lamp_x"], row["lamp_y"])
        draw_disc(axes, Point(row["switch_x"], row["switch_y"]), SWITCH_RADIUS, "0.25")
        draw_disc(axes, lamp, PATCH_RADIUS, "#F0E442" if row["lit"] else "0.85")
        self.draw_arena(axes, row)
        axes.set_title(f"lamp {'on' if row['lit'] else 'off'}")
