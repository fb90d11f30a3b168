"""What runs and replays tell their callers, and the plugins that listen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from neurodev.study.results import StudyResult

StopReason: TypeAlias = Literal["solved", "budget", "non-finite", "interrupted"]

NOT_REPEATABLE = (
    "The same lifetime gave two results, so the task or a rule has a source of chance, or a "
    "memory, that the seed does not decide. The scores are samples, and will not replay exactly."
)


def platform_note(platforms: Sequence[str]) -> str:
    return (
        f"The search's rounding depends on the CPU and its libraries ({'; '.join(platforms)}). "
        "On others a seed gives another run, as valid as this one. Champions replay on any."
    )


@dataclass(frozen=True)
class Edits:
    """Structural edits by kind. A live edit changed something that the outputs depend on."""

    live: dict[str, int]
    silent: dict[str, int]
    refused: int

    @property
    def total(self) -> int:
        return sum(self.live.values()) + sum(self.silent.values())


@dataclass(frozen=True)
class LifetimeChanges:
    """What the rules did to a champion in an exam, as means over its lifetimes."""

    share_changed: float  # of the lifetimes: those in which a live part changed
    live_edits: dict[str, float]  # by kind
    weight_change: float | None  # None if a weight became NaN
    wiring_change: float
    steps: float


@dataclass(frozen=True)
class RunStart:
    config: dict[str, Any]  # every setting, resolved
    out: Path
    evaluations: int  # already spent, if the run is being resumed


class Generation(NamedTuple):
    """One row of history.csv. Counts are totals for the run; -inf stands for no finite fitness."""

    generation: int
    evaluations: int
    steps: int
    best: float  # the generation's best fitness
    mean: float  # of its finite fitnesses
    champion: float  # the champion's fitness so far
    changed: float  # share of the generation's lifetimes that made an edit or changed a weight
    non_finite: int  # evaluations in which a number became NaN or infinite


@dataclass(frozen=True)
class RunResult:
    solved: bool
    stop_reason: StopReason
    evaluations: int  # genomes evaluated, in order, up to the solver or the end of the budget
    evaluations_to_solve: int | None
    confirmations: int  # lifetimes spent on checking candidates; not among the evaluations
    non_finite: int
    steps: int  # of the evaluations
    fitness: float | None  # the champion's; None if no genome had a finite one
    held_out: float | None  # None too after an interruption
    held_out_description: str
    plasticity: str  # the rules' names, or "none"
    used_plasticity: bool  # whether a live part of the champion changed, in training or held out
    edits: Edits | None
    weight_change: float
    seed: int
    seconds: float
    out: Path
    wiring_change: float | None = None  # synapses that came or went; 0.1 did not measure it
    idle_rules: tuple[str, ...] = ()  # those that changed no network in the whole run
    repeatable: bool = True  # false if the same lifetime was seen to give two results
    platforms: tuple[str, ...] = ()  # the seed repeats only on these; empty if it does on any
    lifetimes: int | None = None  # of the evaluations and the confirmations; 0.1 did not count
    play_off: float | None = None  # an unsolved noisy champion's fitness in fresh lifetimes
    held_out_frozen: float | None = None  # the held-out score with the rules frozen at birth
    held_out_changes: LifetimeChanges | None = None  # None if no rule may act

    @property
    def changed_in_training(self) -> bool:
        """Whether a live part of the champion changed in the evaluation that made it champion."""
        return bool(self.weight_change or (self.edits and any(self.edits.live.values())))

    @property
    def notes(self) -> list[str]:
        """What a reader of this result should know."""
        notes = [
            f"{rule} never acted: it changed no network in this run. It may need something that "
            "the task or the encoding does not give, such as a reward or a synapse that is off."
            for rule in self.idle_rules
        ]
        if not self.repeatable:
            notes.append(NOT_REPEATABLE)
        if self.platforms:
            notes.append(platform_note(self.platforms))
        return notes

    def is_final(self, budget: int) -> bool:
        """Whether resuming with this budget would add nothing."""
        spent = self.stop_reason == "budget" and self.evaluations >= budget
        return spent or self.stop_reason in ("solved", "non-finite")


@dataclass(frozen=True)
class ReplayResult:
    fitness: float | None  # None if a number became NaN or infinite
    recorded_fitness: float
    steps: int
    structural_edits: int
    edits: Edits
    weight_change: float  # summed over live weights, from birth to death; mean over lifetimes
    wiring_change: float  # synapses that came or went between live neurons, likewise
    counters: dict[str, float]
    changed_components: list[str]  # those whose code or data are no longer what the run used
    repeatable: bool  # as in the run's result


@dataclass(frozen=True)
class Assessed:
    """One champion's measures."""

    condition: str  # empty for a run on its own
    task: str
    seed: int
    measures: dict[str, float]


@dataclass(frozen=True)
class Assessment:
    measures: dict[str, float]  # of a run; of a study, each mean under "CONDITION: MEASURE"
    descriptions: dict[str, str]
    remarks: list[str]
    runs: list[Assessed]
    changed_components: list[str]  # a study leaves out the conditions that now behave differently


@dataclass(frozen=True)
class Export:
    format: str
    text: str
    snapshot: str  # for a plastic champion, which moment of its life is frozen here
    out: Path | None


@dataclass(frozen=True)
class Report:
    page: Path
    figures: list[Path]
    tables: list[Path]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run or a study. It was saved, and `resume` continues it."""

    def __init__(self, result: "RunResult | StudyResult") -> None:
        super().__init__(f"saved in {result.out}")
        self.result = result
