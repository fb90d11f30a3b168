"""A round, two-wheeled robot in a rectangular arena. Units are centimetres and steps of 0.1 s."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from neurodev import Array, Random, Task, setting
from neurodev.math import Mask, Real, clip, copysign, maximum, minimum, sincos, sqrt

FEELERS = {"left": 50.0, "front": 0.0, "right": -50.0, "back": 180.0}  # degrees from straight ahead


class Point(NamedTuple):
    """From the arena's centre."""

    x: Real
    y: Real


class Pose(NamedTuple):
    """Where a robot is, and which way it faces."""

    x: Real
    y: Real
    cos: Real  # of the heading
    sin: Real

    def gap(self, place: Point) -> Real:
        """The squared distance."""
        return (self.x - place.x) ** 2 + (self.y - place.y) ** 2

    def within(self, radius: float, place: Point) -> Mask:
        return self.gap(place) < radius**2

    def turned(self, cos: Real, sin: Real) -> "Pose":
        return self._replace(
            cos=self.cos * cos - self.sin * sin, sin=self.sin * cos + self.cos * sin
        )

    def facing(self, place: Point, directions: Sequence[float]) -> list[Real]:
        """For sensors at these angles: the cosine of the place's angle off their axis, or 0."""
        dx, dy = place.x - self.x, place.y - self.y
        near = 1 / sqrt(dx * dx + dy * dy + 1e-6)
        ahead = near * (dx * self.cos + dy * self.sin)
        left = near * (dy * self.cos - dx * self.sin)
        axes = (_axis(degrees) for degrees in directions)
        return [maximum(ahead * cos + left * sin, 0.0) for cos, sin in axes]


class Robot(Task):
    """What the arena's tasks share."""

    width: float = setting(60.0, "Of the arena, in centimetres.", ge=30, le=10_000)
    depth: float = setting(40.0, "Of the arena, in centimetres.", ge=30, le=10_000)
    steps: int = setting(500, "In a lifetime, 0.1 s each.", ge=1, le=1_000_000)
    lifetimes: int = setting(4, "In an evaluation, each from a random place.", ge=1, le=1000)
    radius: float = setting(2.75, "Of the robot, whose wheels are at its rim.", ge=0.5, le=10)
    speed: float = setting(0.8, "Of a wheel at full output, in centimetres a step.", gt=0, le=10)
    noise: float = setting(0.02, "Each sensor is off by up to this, either way.", ge=0)

    def cases(self, rng: Generator) -> Array:
        return np.zeros((self.lifetimes, 0))

    def random_place(self, random: Random, margin: float) -> Point:
        half_x = self.width / 2 - margin
        half_y = self.depth / 2 - margin
        return Point(random.uniform(-half_x, half_x), random.uniform(-half_y, half_y))

    def random_pose(self, random: Random) -> Pose:
        sin, cos = sincos(random.uniform(-math.pi, math.pi))
        return Pose(*self.random_place(random, self.radius), cos, sin)

    def drive(self, pose: Pose, left: Real, right: Real) -> Pose:
        """The wheels' outputs are held within [-1, 1]. At a wall the robot slides along it."""
        left, right = (self.speed * clip(wheel, -1.0, 1.0) for wheel in (left, right))
        sin, cos = sincos((right - left) * (0.5 / self.radius))
        pose = pose.turned(cos, sin)
        ahead = 0.5 * (left + right)
        half_x = self.width / 2 - self.radius
        half_y = self.depth / 2 - self.radius
        x = clip(pose.x + ahead * pose.cos, -half_x, half_x)
        return pose._replace(x=x, y=clip(pose.y + ahead * pose.sin, -half_y, half_y))

    def blur(self, senses: Sequence[Real], random: Random) -> list[Real]:
        return [sense + random.uniform(-self.noise, self.noise) for sense in senses]

    def draw_arena(self, axes: Any, row: Mapping[str, float]) -> None:
        """The walls, and the robot at the pose in a row of the trace."""
        x = self.width / 2
        y = self.depth / 2
        pose = Pose(*(row[name] for name in Pose._fields))
        axes.plot([-x, x, x, -x, -x], [-y, -y, y, y, -y], color="0.3")
        draw_disc(axes, Point(pose.x, pose.y), self.radius, "#0072B2", zorder=3)
        nose = [pose.x, pose.x + self.radius * pose.cos], [pose.y, pose.y + self.radius * pose.sin]
        axes.plot(*nose, color="white", linewidth=2, zorder=4)
        axes.set(xlim=(-x - 0.3, x + 0.3), ylim=(-y - 0.3, y + 0.3), aspect=1)
        axes.axis("off")


class FeelingRobot(Robot):
    """One that also senses the walls."""

    feeler_range: float = setting(5.0, "How far from its rim the robot senses a wall.", gt=0)

    def feel(self, pose: Pose) -> list[Real]:
        """Each feeler's nearness to a wall: 1 at the rim, and 0 beyond its range."""
        nearness = []
        for degrees in FEELERS.values():
            x, y, cos, sin = pose.turned(*_axis(degrees))
            distance = minimum(_to_wall(x, cos, self.width / 2), _to_wall(y, sin, self.depth / 2))
            nearness.append(clip(1 - (distance - self.radius) * (1 / self.feeler_range), 0.0, 1.0))
        return nearness


def draw_disc(axes: Any, centre: Point, radius: float, colour: str, **style: Any) -> None:
    rim = radius * np.exp(1j * np.linspace(0, 2 * np.pi, 33))
    axes.fill(centre.x + rim.real, centre.y + rim.imag, color=colour, **style)


def _to_wall(position: Real, direction: Real, half: float) -> Real:
    return (half - position * copysign(1.0, direction)) / (abs(direction) + 1e-9)


def _axis(degrees: float) -> tuple[float, float]:
    """Rounded, so that it does not depend on the machine's sine."""
    return round(math.cos(math.radians(degrees)), 9), round(math.sin(math.radians(degrees)), 9)
