"""A bee that learns which colour of flower pays, after Niv et al. (2002)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from neurodev import Array, Exam, Interface, Measure, Random, Score, Step, Subject, Task, setting
from neurodev.math import Mask, Real, floor, maximum, take, where
from neurodev_tasks.behavioural_change import behavioural_change

SIDE, HEIGHT, MARGIN = 60, 8.0, 5.0  # in flowers; no flight starts within the margin
BLUE = 0.0
YELLOW = 1.0
GRASS = 2.0
# The middle bits of a cubic are as good as random here, and depend on no library's generator.
MEADOW = tuple(float((n**3 * 2654435761 >> 20) & 1) for n in range(SIDE * SIDE))
CONE = 0.0875  # the tangent of 5 degrees
RAYS = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))


class Flight(NamedTuple):
    """Each step it drops by one, and drifts by (dx, dy)."""

    x: Real
    y: Real
    height: Real
    dx: Real
    dy: Real

    def colour_ahead(self, ray: tuple[int, int] = (0, 0)) -> Real:
        x = floor(self.x + self.height * (self.dx + CONE * ray[0]))
        y = floor(self.y + self.height * (self.dy + CONE * ray[1]))
        inside = (x >= 0) & (x < SIDE) & (y >= 0) & (y < SIDE)
        return where(inside, take(MEADOW, x + SIDE * y), GRASS)


class Visits(NamedTuple):
    certain: Real = 0.0  # landings on the flower that always pays
    risky: Real = 0.0
    last_colour: Real = GRASS
    last_paid: Mask = False
    stays_when_paid: Real = 0.0
    shifts_when_empty: Real = 0.0
    paid: Real = 0.0

    def after(self, colour: Real, certain_colour: Real, paid: Mask) -> "Visits":
        same = colour == self.last_colour
        return Visits(
            certain=self.certain + (colour == certain_colour),
            risky=self.risky + (colour == 1 - certain_colour),
            last_colour=colour,
            last_paid=paid,
            stays_when_paid=self.stays_when_paid + (same & self.last_paid),
            shifts_when_empty=self.shifts_when_empty + (~same & ~self.last_paid),
            paid=self.paid + paid,
        )


class State(NamedTuple):
    flight: Flight
    certain_colour: Real
    swap: Real  # the flight before which the colours swap
    flights: Real = 0.0
    nectar: Real = 0.0
    visits: Visits = Visits()


class BeeForaging(Task):
    """Land on the colour that pays best. Which one that is, is random, and swaps in mid-life.

    At each step of its descent the bee keeps its heading or draws a new one: the higher its
    output, the likelier a new one. Landing at random earns 0.45 a flight, and the best flower 0.7.
    """

    name = "bee-foraging"

    flights: int = setting(100, "In a lifetime.", ge=4, le=100_000)
    lifetimes: int = setting(2, "In an evaluation.", ge=1, le=1000)
    certain: float = setting(0.7, "The nectar of the flower that always pays.", ge=0)
    risky: float = setting(1.0, "The nectar of the other, when it pays.", ge=0)
    chance: float = setting(0.2, "That the other pays.", ge=0, le=1)
    updates: int = setting(2, "Of the network, in each step.", ge=1, le=100)

    def interface(self) -> Interface:
        means = self.certain, self.risky * self.chance
        naive = self.flights * sum(means) / 2
        best = self.flights * max(means)
        return Interface(
            inputs=6,
            outputs=1,
            max_steps=self.flights * int(HEIGHT + 1),
            updates=self.updates,
            target=naive + 0.8 * (best - naive) if best > naive else None,
            naive=naive,
            reward_inputs=[3],
            input_names=["blue", "yellow", "grass", "nectar", "landed", "bias"],
            output_names=["turn away"],
        )

    def cases(self, rng: Generator) -> Array:
        return np.zeros((self.lifetimes, 0))

    def start(self, case: Sequence[Real], random: Random) -> State:
        swap = floor(random.uniform(0.25, 0.75) * self.flights)
        return State(_take_off(random), random.below(2), swap)

    def observe(self, state: State, random: Random) -> Sequence[Real]:
        seen = [state.flight.colour_ahead(ray) for ray in RAYS]
        shares = [
            sum(where(each == colour, 1 / len(RAYS), 0.0) for each in seen)
            for colour in (BLUE, YELLOW, GRASS)
        ]
        return [*shares, state.nectar, state.flight.height == 0, 1.0]

    def step(self, state: State, action: Sequence[Real], random: Random) -> Step:
        x, y, height, *heading = state.flight
        fresh = _take_off(random)
        dx, dy = where(random.uniform(-1.0, 1.0) < action[0], (fresh.dx, fresh.dy), tuple(heading))
        flight = Flight(x + dx, y + dy, height - 1, dx, dy)

        lands = height == 1
        colour = flight.colour_ahead()
        gamble = where((colour != GRASS) & (random.uniform() < self.chance), self.risky, 0.0)
        nectar = where(lands, where(colour == state.certain_colour, self.certain, gamble), 0.0)
        visits = where(
            lands, state.visits.after(colour, state.certain_colour, nectar > 0), state.visits
        )
        flying = state._replace(flight=flight, nectar=nectar, visits=visits)

        swaps = state.flights + 1 == state.swap
        again = state._replace(
            flight=fresh,
            certain_colour=where(swaps, 1 - state.certain_colour, state.certain_colour),
            flights=state.flights + 1,
            nectar=0.0,
        )
        return Step(where(height == 0, again, flying), nectar, trial_over=height == 0)

    def score(self, state: State, total_reward: Real) -> Score:
        """Behaviour: the rates of keeping a colour after nectar, and of changing it after none."""
        visits = state.visits
        stays = visits.stays_when_paid / (visits.paid + 1)
        shifts = visits.shifts_when_empty / (self.flights - visits.paid + 1)
        share = visits.certain / maximum(visits.certain + visits.risky, 1.0)
        return Score(total_reward, {"certain_share": share}, (stays, shifts))

    def trace(self, state: State, action: Sequence[Real]) -> Mapping[str, Real]:
        columns = {"flight": state.flights, "certain_colour": state.certain_colour}
        return {**columns, **state.flight._asdict(), "nectar": state.nectar, "action": action[0]}

    def assess(self, champion: Subject, cases: Array) -> Iterator[Measure]:
        even = self.replace(certain=0.5, risky=1.0, chance=0.5)
        share = champion.examine(Exam(even, np.zeros((100, 0)), "", "certain_share")).mean()
        meaning = (
            "share of landings on a certain 0.5 rather than an even chance of 1; 0.5 is neutral"
        )
        yield Measure("risk_aversion", share, meaning)
        lives = [champion.watch(self, cases[0], n) for n in range(20)]
        yield from behavioural_change(
            lives, "certain_colour", lambda life: np.isclose(life.rewards, self.certain)
        )

    def draw(self, axes: Any, row: Mapping[str, float]) -> None:
        colours = np.array([[86, 180, 233], [240, 228, 66]], np.uint8)
        axes.imshow(
            colours[np.reshape(MEADOW, (SIDE, SIDE)).astype(int)],
            origin="lower",
            extent=(0, SIDE, 0, SIDE),
        )
        x = row["x"]
        y = row["y"]
        height = row["height"]
        axes.plot(
            [x, x + height * row["dx"]],
            [y, y + height * row["dy"]],
            "k:",
            marker="x",
            markevery=[1],
        )
        axes.plot(x, y, "ko", markersize=6 + height)
        certain = "yellow" if row["certain_colour"] == YELLOW else "blue"
        axes.set(
            xlim=(x - 9, x + 9),
            ylim=(y - 9, y + 9),
            title=f"flight {row['flight'] + 1:.0f}: {certain} is certain",
        )
        axes.axis("off")


def _take_off(random: Random) -> Flight:
    x, y = (random.uniform(MARGIN, SIDE - MARGIN) for _ in range(2))
    return Flight(x, y, HEIGHT, random.uniform(-1.0, 1.0), random.uniform(-1.0, 1.0))
