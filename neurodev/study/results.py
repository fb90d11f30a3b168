"""What a study tells its caller."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from neurodev.results import RunResult

PrimaryMeasure: TypeAlias = Literal["evaluations_to_solve", "held_out"]
Changes: TypeAlias = Literal["topology", "weights", "both", "none"]


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. None stands for a number that the runs cannot bound."""

    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class CrashedRun:
    """Neither solved nor unsolved: it counts in no statistic."""

    seed: int
    error: str
    out: Path
    stop_reason: Literal["crashed"] = "crashed"
    solved: None = None


@dataclass(frozen=True)
class ConditionResult:
    name: str
    task: str
    runs: list[RunResult | CrashedRun]  # by seed
    unfinished: int
    budget: int
    changes: Changes  # as seen in the champions' lives
    control: bool
    below_naive: bool  # whether it is a control that scores less than not learning at all would
    success_rate: Estimate
    median_evaluations: Estimate  # to solve, with unsolved runs censored
    expected_evaluations: Estimate  # all that were spent before a solution, over the runs solved
    held_out: Estimate  # the mean; unknown if a score is not finite
    median_held_out: Estimate  # a score that is not finite is the lowest
    non_finite_champions: int  # those whose held-out score is not finite
    held_out_frozen: Estimate  # the mean, with the rules frozen at birth
    plasticity_gain: Estimate  # what a typical champion scores more than when it is frozen
    lifetimes: float | None  # of a run, on average, with those that confirm candidates
    confirmations: float  # likewise, those alone
    has_target: bool  # if not, no run can be solved
    used_plasticity: float | None  # share of the champions; None without a rule that acts
    facts: dict[str, str]  # what else may differ between conditions
    tuned: str  # the settings that tuning picked, or that were matched to another condition

    @property
    def finished(self) -> list[RunResult]:
        return [run for run in self.runs if isinstance(run, RunResult)]

    @property
    def crashed(self) -> list[CrashedRun]:
        return [run for run in self.runs if isinstance(run, CrashedRun)]


@dataclass(frozen=True)
class Comparison:
    """A test over runs, on the primary measure."""

    task: str
    kind: Literal["pair", "interaction"]
    conditions: list[str]  # a pair; or A+B, A, B and none
    p: float
    p_holm: float  # corrected for all the study's tests
    significant: bool  # whether p_holm is at most 0.05
    difference: Estimate  # of the means, first less second; or A+B - A - B + none
    superiority: Estimate | None  # the chance that a run of the first beats one of the second
    effect: Estimate  # a typical run's difference of scores, or its ratio of evaluations
    alike: bool  # whether the effect's whole interval lies within the margin
    paired: bool  # whether runs of one seed were compared with each other


@dataclass(frozen=True)
class StudyResult:
    conditions: list[ConditionResult]
    tests: list[Comparison]  # none until the study is complete
    measure: PrimaryMeasure  # "held_out" only if that holds on every task
    measures: dict[str, PrimaryMeasure]  # by task
    margins: dict[str, float]  # by task: the share within which conditions are alike
    complete: bool
    exploratory: bool  # whether runs or budget were changed after the study began
    verdict: dict[str, list[str]]  # sentences, by task
    notes: list[str]
    out: Path
    report: Path | None = None
    seconds: float = 0.0  # of this call


@dataclass(frozen=True)
class StudyStart:
    conditions: dict[str, list[str]]  # by task
    runs: int  # of each
    seed: int
    measure: PrimaryMeasure
    notes: list[str]
    out: Path


@dataclass(frozen=True)
class StudyProgress:
    stage: Literal["tuning", "comparing"]
    ended: int  # runs, those that crashed or had ended earlier too
    runs: int
    seconds_left: float | None
