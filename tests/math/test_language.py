"""What rules and tasks may write, compiled, against the same code run by Python."""

from typing import NamedTuple

import numpy as np
import pytest

from neurodev.math import floor, is_finite, maximum, minimum, put, repeat, sincos, sqrt, take, where
from neurodev.util.trees import flatten
from support import in_lanes

X = np.array([-7.5, -2.0, -0.25, 0.0, 0.5, 1.0, 2.0, 3.75, 99.0])
Y = np.array([2.0, -2.0, 3.0, 1.0, -4.0, 1.0, 0.5, 2.0, 7.0])


class Robot(NamedTuple):
    x: float
    y: float
    heading: float = 0.25
    eaten: tuple = (0.0, 0.0, 0.0)


def distance(robot, item):
    return sqrt((robot.x - item[0]) ** 2 + (robot.y - item[1]) ** 2)


def arena_step(x, y):
    """A robot drives on, stops at the wall, and eats the item that it is near."""
    robot, items = Robot(x, y), ((1.5, 1.0), (3.0, 1.0), (-1.0, -2.0))
    sine, cosine = sincos(robot.heading + y)
    moved = robot._replace(x=robot.x + cosine, y=robot.y + sine)
    robot = where(abs(moved.x) < 5, moved, robot)
    for index, item in enumerate(items):
        eaten = where(distance(robot, item) < 2, put(robot.eaten, index, 1.0), robot.eaten)
        robot = robot._replace(eaten=eaten)
    return robot


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: (x + y, 1 - x, x * 3, 2 / y, -x, +x, abs(x), x**3, np.float64(2) * x),
        lambda x, y: (x // y, x % y, x % 2, 7 // y, 7 % y, floor(x), minimum(x, y), maximum(0, x)),
        lambda x, y: ((x < y) & ~(x == 0), (x >= 1) | (y != 1), (x > 0) ^ True, is_finite(x)),
        lambda x, y: (3 * (x > 0), where(x > 0, x > 1, False), where(x, 1.0, y)),
        lambda x, y: (take([5.0, 6.0, 7.5], x), take((x, y, 3.0), y), take([(1, 2), (3, 4)], x)),
        lambda x, y: put((x, y, 0.0), x, 9.0),
        lambda x, y: repeat(5, lambda pair: (pair[1], pair[0] + pair[1]), (x, 1.0)),
        arena_step,
    ],
)
def test_compiled_equals_interpreted(function):
    expected = [flatten(function(x, y)) for x, y in zip(X, Y, strict=True)]
    np.testing.assert_allclose(in_lanes(function, X, Y).T, np.array(expected, float), atol=1e-14)


def test_take_rounds_down_and_stays_in_the_table():
    (found,) = in_lanes(lambda x: take([5.0, 6.0, 7.5], x), [-3, 0.9, 1, 2.5, 1e30, np.nan])
    assert found.tolist() == [5, 5, 6, 7.5, 7.5, 5]


def test_literals_do_not_promote_float32():
    (found,) = in_lanes(lambda x: (x + 1e-9) - x, [1.0], precision="float32")
    assert found[0] == 0


def test_nothing_is_fused_unless_written_so():
    assert not in_lanes(lambda x, y: 0.1 * x - 0.1 * y, X / 3, X / 3).any()
