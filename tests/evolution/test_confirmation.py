"""On a noisy task, no figure of a run owes anything to the luck that selection picks out."""

import csv

import numpy as np
import pytest

import neurodev
from neurodev import Interface, Step, Task
from neurodev.math import where


class Lottery(Task):
    """Every network earns the same on average. A lifetime fails with the chance `risk`."""

    name = "lottery"
    mean: float = 0.0
    spread: float = 1.0
    risk: float = 0.0

    def interface(self):
        return Interface(1, 1, 1, target=0.0)

    def start(self, case, random):
        return 0.0

    def observe(self, state, random):
        return [1.0]

    def step(self, state, action, random):
        failure = where(random.uniform() < self.risk, -10.0, 0.0) + 10 * self.risk
        return Step(state, self.mean + self.spread * random.normal() + failure)


def runs_of(task, runs=20, budget=2000, **settings):
    study = neurodev.compare(
        encoding="dense",
        task=task,
        search="ga",
        runs=runs,
        budget=budget,
        settings=settings,
        workers=1,
        report=False,
        out=f"study {task.mean}",
    )
    return study.conditions[0].runs


@pytest.mark.parametrize(
    "task",
    [Lottery(mean=-0.02), Lottery(mean=-0.01, spread=0.01, risk=0.03)],
    ids=["normal noise", "rare failures"],
)
def test_a_task_that_nobody_can_solve_is_solved_in_at_most_one_run_in_twenty(task):
    runs = runs_of(task)
    assert sum(run.solved for run in runs) <= 1
    assert all(run.lifetimes > run.confirmations > 0 for run in runs)


def test_one_fixed_exam_is_passed_by_luck():
    assert all(
        run.solved for run in runs_of(Lottery(mean=-0.02), **{"engine.confirmation": "fixed"})
    )


def test_a_clear_solution_is_confirmed_soon_and_a_narrow_one_takes_more():
    clear, narrow = (runs_of(Lottery(mean=mean)) for mean in (1.0, 0.15))
    assert all(run.solved for run in clear)
    assert sum(run.solved for run in narrow) >= 18
    costs = [np.median([run.confirmations for run in runs]) for runs in (clear, narrow)]
    assert costs[0] <= 150 < costs[1] / 2


def test_hopeless_candidates_cost_a_bounded_share_of_the_run():
    (run,) = runs_of(Lottery(mean=-0.02), runs=1, budget=40_000)
    assert run.confirmations < 0.4 * (run.lifetimes - run.confirmations)


def test_the_play_off_and_the_curve_show_the_true_score_and_not_the_luckiest():
    runs = runs_of(Lottery(mean=-5))
    assert np.mean([run.fitness for run in runs]) > -3.5
    assert np.mean([run.play_off for run in runs]) == pytest.approx(-5, abs=0.3)
    points = []
    for run in runs:
        with (run.out / "curve.csv").open() as file:
            points += [float(row["score"]) for row in csv.DictReader(file)]
    assert np.mean(points) == pytest.approx(-5, abs=0.05)
