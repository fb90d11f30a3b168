"""The whole state of a run between two generations."""

from dataclasses import dataclass, field
from typing import NamedTuple

from neurodev.contracts.network import Array
from neurodev.contracts.search import SearchState
from neurodev.results.runs import Edits


@dataclass(frozen=True)
class Record:
    """Which evaluation made the champion, and how it went."""

    generation: int
    individual: int
    fitness: float
    edits: Edits
    weight_change: float
    noisy: bool  # whether chance had a part in the fitness
    wiring_change: float | None = None  # 0.1 did not measure it


@dataclass(frozen=True, eq=False)
class Champion:
    genome: Array
    record: Record


@dataclass(frozen=True)
class Counts:
    generations: int = 0
    evaluations: int = 0
    evaluations_to_solve: int | None = None
    steps: int = 0
    confirmations: int = 0
    non_finite: int = 0
    non_finite_streak: int = 0  # evaluations since the last generation with a finite fitness
    idle_rules: tuple[str, ...] = ()  # those that have yet to change a live part of any network
    platforms: tuple[str, ...] = ()  # where the search has run, if its rounding depends on that
    tests: int = 0  # of candidates, each of which has spent some of the run's risk
    worst: float | None = None  # the lowest finite mark of a noisy lifetime


class CurvePoint(NamedTuple):
    """The search's best genome after some evaluations, scored on lifetimes that did not pick it."""

    evaluations: int
    score: float


@dataclass(frozen=True)
class Progress:
    """Never changed in place, so an interruption at any moment leaves a whole one to save."""

    counts: Counts = Counts()
    search: SearchState = field(default_factory=dict)
    finalists: tuple[Champion, ...] = ()  # fittest first; more than one only if that may be luck
    curve: tuple[CurvePoint, ...] = ()

    @property
    def champion(self) -> Champion | None:
        return self.finalists[0] if self.finalists else None
