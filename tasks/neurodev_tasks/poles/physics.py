"""A cart with hinged poles, by Wieland's equations as Gomez et al. (2008, appendix A) give them.

Units are metres, kilograms, seconds and radians from the upright.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from neurodev.math import Real, fma, sincos, where

GRAVITY = -9.8

Motion: TypeAlias = tuple[Real, ...]
"""x, x', then theta and theta' of each pole."""
Rates: TypeAlias = Callable[[Motion], Motion]


class Pole(NamedTuple):
    mass: float
    half_length: float


class Cart(NamedTuple):
    """A cart with its poles, and the equations of their motion."""

    mass: float
    poles: Sequence[Pole]
    track_friction: float
    hinge_friction: float

    def rates(self, motion: Motion, force: Real) -> Motion:
        """The time derivative of `motion`. For each pole, of mass m and half-length l:

        k = hinge_friction theta' / (m l) + g sin(theta)
        F~ = m l theta'^2 sin(theta) + 3/4 m cos(theta) k
        m~ = m (1 - 3/4 cos^2(theta))
        x'' = (F - track_friction sgn(x') + sum F~) / (M + sum m~),  with sgn(0) = 1
        theta'' = -3/4 (x'' cos(theta) + k) / l
        """
        speed = motion[1]
        angles = motion[2::2]
        spins = motion[3::2]
        push = force - where(speed < 0, -self.track_friction, self.track_friction)
        inertia: Real = self.mass + sum(pole.mass for pole in self.poles)
        hinges = []
        for (mass, half_length), angle, spin in zip(self.poles, angles, spins, strict=True):
            sin, cos = sincos(angle)
            k = fma(GRAVITY, sin, self.hinge_friction / (mass * half_length) * spin)
            leverage = 0.75 * mass * cos
            push = fma(leverage, k, fma(mass * half_length * spin * spin, sin, push))
            inertia = fma(-leverage, cos, inertia)
            hinges.append((cos, k))
        acceleration = push / inertia
        rates = [speed, acceleration]
        for pole, spin, (cos, k) in zip(self.poles, spins, hinges, strict=True):
            rates += [spin, -0.75 / pole.half_length * fma(acceleration, cos, k)]
        return tuple(rates)


def _ahead(motion: Motion, rates: Motion, seconds: float) -> Motion:
    return tuple(fma(seconds, rate, value) for value, rate in zip(motion, rates, strict=True))


def euler(rates: Rates, motion: Motion, seconds: float) -> Motion:
    return _ahead(motion, rates(motion), seconds)


def runge_kutta(rates: Rates, motion: Motion, seconds: float) -> Motion:
    """The classical fourth-order step."""
    probe = motion
    result = motion
    for reach, share in ((1 / 2, 1 / 6), (1 / 2, 1 / 3), (1, 1 / 3), (0, 1 / 6)):
        slope = rates(probe)
        probe = _ahead(motion, slope, reach * seconds)
        result = _ahead(result, slope, share * seconds)
    return result
