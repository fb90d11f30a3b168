"""Deciding whether a candidate really meets the goal, when its score is partly chance.

A run tries candidates until one passes, so sooner or later a lucky one would pass any fixed exam.
Here all of a run's tests share one risk of a false pass.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from neurodev.contracts.encoding import Genomes
from neurodev.contracts.network import Array
from neurodev.contracts.task import Exam, Goal
from neurodev.evolution.evaluator import Process, Request

RISK = 0.05  # that a run calls any genome a solution whose true mean is below the target
TRIAL_LOOKS = (8, 32)  # lifetimes so far; these only weed out, and are no evidence for a pass
TEST_LOOKS = (100, 200, 400, 800, 1600, 3200)


class Candidate(NamedTuple):
    genome: Genomes  # of one row
    occasion: tuple[int | str, ...]  # decides the draws of its exams


class Judgement(NamedTuple):
    passed: bool
    lifetimes: int  # that it took
    tested: bool = False  # whether it spent some of the run's risk
    worst: float | None = None  # the lowest mark that the run has seen, with those of this exam


def judge_once(candidate: Candidate, goal: Goal) -> Process[Judgement]:
    """By the mean of one exam."""
    for exam in filter(None, [goal.screen, goal.exam]):
        lifetimes = yield Request.examining(candidate.genome, exam, *candidate.occasion)
        if lifetimes.measure(exam.measure)[0] < goal.target:
            return Judgement(False, len(goal.exam.cases))
    return Judgement(True, len(goal.exam.cases))


def judge_sequentially(
    candidate: Candidate, goal: Goal, earlier_tests: int, worst: float | None
) -> Process[Judgement]:
    """On as few lifetimes as it takes. `worst` is the lowest mark that the run has seen."""
    spent = 0
    if goal.screen:
        screened = yield Request.examining(candidate.genome, goal.screen, *candidate.occasion)
        spent = len(goal.screen.cases)
        if screened.measure(goal.screen.measure)[0] < goal.target:
            return Judgement(False, spent, worst=worst)

    trial = _Sample(candidate, goal.exam, "trial")
    for lifetimes in TRIAL_LOOKS:
        yield from trial.grow(lifetimes)
        worst = lowest_mark(trial.marks, worst)
        if trial.mean < goal.target or not trial.noisy:
            return Judgement(trial.mean >= goal.target, spent + trial.size, worst=worst)
    spent += trial.size

    test = _Sample(candidate, goal.exam, "test")
    margin = standard_errors_needed(earlier_tests)
    for lifetimes in TEST_LOOKS:
        yield from test.grow(max(lifetimes, 2 * len(test.round)))
        worst = lowest_mark(test.marks, worst)
        # At this pace, would even the last look be convincing?
        if not test.lower_bound(margin, max(test.size, TEST_LOOKS[-1])) >= goal.target:
            break
        if lifetimes == TEST_LOOKS[-1] or test.cautious_lower_bound(margin, worst) >= goal.target:
            return Judgement(True, spent + test.size, tested=True, worst=worst)
    return Judgement(False, spent + test.size, tested=True, worst=worst)


def lowest_mark(marks: Array, earlier: float | None) -> float | None:
    """Of those that are finite."""
    start = math.inf if earlier is None else earlier
    lowest = float(marks.min(initial=start, where=np.isfinite(marks)))
    return lowest if math.isfinite(lowest) else None


def standard_errors_needed(earlier_tests: int) -> float:
    """Each test gets a smaller share of the risk, and the shares of any number add up to 1."""
    share = 1 / math.log2(earlier_tests + 2) - 1 / math.log2(earlier_tests + 3)
    return round(-NormalDist().inv_cdf(RISK * share / len(TEST_LOOKS)), 6)  # the same on any CPU


class _Sample:
    """Fresh lifetimes in whole rounds, each of which has every case of the exam."""

    def __init__(self, candidate: Candidate, exam: Exam, purpose: str) -> None:
        self.candidate = candidate
        self.exam = exam
        self.purpose = purpose
        self.round = _one_round(exam.cases)
        self.marks = np.zeros((0, len(self.round)))
        self.noisy = False

    @property
    def size(self) -> int:
        return self.marks.size

    @property
    def mean(self) -> float:
        return math.fsum(self.marks.flat) / self.size

    @property
    def variance(self) -> float:
        """Within a case. That cases differ from each other is no matter of chance."""
        return float(self.marks.var(axis=0, ddof=1).mean())

    def grow(self, lifetimes: int) -> Process[None]:
        rounds = math.ceil(lifetimes / len(self.round)) - len(self.marks)
        if rounds > 0:
            exam = self.exam._replace(cases=np.tile(self.round, (rounds, 1)))
            occasion = *self.candidate.occasion, self.purpose, self.size
            lived = yield Request.examining(self.candidate.genome, exam, *occasion)
            self.marks = np.vstack([self.marks, lived.marks(exam.measure).reshape(rounds, -1)])
            self.noisy |= bool(lived.drew.any())

    def lower_bound(self, margin: float, lifetimes: int) -> float:
        if not math.isfinite(self.mean):
            return -math.inf
        return self.mean - margin * math.sqrt(self.variance / lifetimes)

    def cautious_lower_bound(self, margin: float, worst: float | None) -> float:
        """As if one more lifetime had failed: a small sample may have missed the rare failures."""
        size = self.size + 1
        fall = 0.0 if worst is None else self.mean - worst
        return self.mean - fall / size - margin * math.sqrt((self.variance + fall**2 / size) / size)


def _one_round(cases: Array) -> Array:
    """The shortest run of cases that the others only repeat."""
    for length in range(1, len(cases)):
        if len(cases) % length == 0 and np.array_equal(cases[length:], cases[:-length]):
            return cases[:length]
    return cases
