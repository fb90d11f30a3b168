"""Hand-written policies, competent and naive, in the arena."""

import math

import numpy as np
import pytest

from neurodev_tasks.robots.arena import Point, Pose
from support import builtin, mean_fitness, pilot

LIGHT_SWITCH, TARGET, FORAGING = map(
    builtin, ["light-switch", "target-finding", "dangerous-foraging"]
)
EAST, NORTH = (1.0, 0.0), (0.0, 1.0)


def test_equal_wheels_drive_straight_and_opposite_ones_turn_on_the_spot():
    assert LIGHT_SWITCH.drive(Pose(0, 0, *NORTH), 1.0, 5.0) == pytest.approx((0, 0.8, *NORTH))
    angle = 0.8 / 2.75
    turned = LIGHT_SWITCH.drive(Pose(1, 2, *EAST), -1.0, 1.0)
    assert turned == pytest.approx((1, 2, math.cos(angle), math.sin(angle)))
    assert LIGHT_SWITCH.drive(Pose(27, 0, *EAST), 1.0, 1.0).x == 30 - 2.75


def test_feelers_and_eyes_follow_the_geometry():
    slanted = 1 - (4 / math.cos(math.radians(50)) - 2.75) / 5
    assert LIGHT_SWITCH.feel(Pose(26, 0, *EAST)) == pytest.approx([slanted, 0.75, slanted, 0])
    assert LIGHT_SWITCH.feel(Pose(0, -16, *NORTH)) == pytest.approx([0, 0, 0, 0.75])
    seen = Pose(0, 0, *NORTH).facing(Point(-5, 5), [90, 45, 0, -90])
    assert seen == pytest.approx([0.5**0.5, 1, 0.5**0.5, 0])


def steer(left, front, right):
    """Wheels that turn toward what three eyes see, or look around for it."""
    turn = 3 * (left - right) if front > 0.3 else math.copysign(1, left - right + 0.1)
    return (front > 0.3) - turn, (front > 0.3) + turn


def light_switcher():
    looking_around = 0

    def policy(senses):
        nonlocal looking_around
        if senses[4:7].max() > 0.1:
            return steer(*senses[4:7])
        looking_around = looking_around - 1 if looking_around else 21 * (senses[1] > 0.6)
        return (1, -1) if looking_around else steer(*senses[7:])

    return policy


def bouncer():
    """Straight ahead, and at a wall a turn of a varying size."""
    turning, turns = 0, iter(np.random.default_rng(0).integers(4, 10, 1000))

    def policy(senses):
        nonlocal turning
        turning = turning - 1 if turning else next(turns) * (senses[1] > 0.1)
        return (1, -1) if turning else (1, 1)

    return policy


def target_finder():
    wander = bouncer()
    return lambda senses: steer(*senses[4:7]) if senses[4:].max() > 0.1 else wander(senses)


def straight():
    return lambda senses: (1, 1)


def test_light_switch():
    assert mean_fitness(LIGHT_SWITCH, light_switcher, 30) == pytest.approx(0.78, abs=0.03)
    assert mean_fitness(LIGHT_SWITCH, bouncer, 30) == pytest.approx(0.02, abs=0.02)


def test_heading_for_the_lamp_earns_nothing_while_it_is_off():
    def to_the_lamp():
        return lambda senses: np.negative(steer(*senses[7:])[::-1]) if senses[8] > 0.9 else (1, -1)

    scores = pilot(LIGHT_SWITCH.replace(steps=200), to_the_lamp, 8)
    assert not any(score.fitness for score in scores if not score.counters["switched_on"])
    assert sum(not score.counters["switched_on"] for score in scores) >= 6


def test_target_finding():
    lit, dark = (TARGET.replace(lighting=each) for each in ("lit", "dark"))
    assert mean_fitness(lit, target_finder, 40) == pytest.approx(0.94, abs=0.02)
    assert mean_fitness(dark, target_finder, 100) == pytest.approx(0.55, abs=0.08)
    assert mean_fitness(TARGET, straight, 60) == pytest.approx(0.12, abs=0.08)


def forager(careful):
    hurt = False

    def policy(senses):
        nonlocal hurt
        hurt |= careful and senses[11] > 0
        eyes = senses[:5] + senses[5:10]
        left, right = steer(eyes[0] + eyes[1], eyes[2], eyes[3] + eyes[4])
        turn = (right - left) / 2
        return (0, 0, 0) if hurt else (turn, -turn, (left + right) / 2)

    return policy


def test_dangerous_foraging():
    assert mean_fitness(FORAGING, lambda: forager(True), 40) == pytest.approx(3.5, abs=0.15)
    greedy = [score.fitness for score in pilot(FORAGING, lambda: forager(False), 8)]
    assert greedy == [8, -8] * 4
