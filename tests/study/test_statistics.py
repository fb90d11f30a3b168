"""Worked examples, other implementations, and simulated studies."""

import json
from dataclasses import asdict, astuple
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from neurodev.study import statistics
from neurodev.study.analysis import compare_pairs, corrected

INF = np.inf


@pytest.mark.parametrize(("successes", "trials"), [(0, 10), (3, 10), (10, 10), (17, 30), (1, 1)])
def test_the_success_rates_interval_is_the_exact_binomial_one(successes, trials):
    interval = stats.binomtest(successes, trials).proportion_ci(method="exact")
    assert astuple(statistics.share(successes, trials)) == pytest.approx(
        (successes / trials, *interval)
    )


def test_the_median_treats_unsolved_runs_as_censored():
    # The tables give ranks 2 and 9 of 10, and 10 and 21 of 30.
    assert astuple(statistics.median(np.arange(1.0, 11))) == (5.5, 2, 9)
    assert astuple(statistics.median(np.arange(1.0, 31))) == (15.5, 10, 21)
    sample = np.array([5, 1, INF, 3, INF, 8, 2, INF, 7, 4, INF])
    survival = stats.ecdf(stats.CensoredData.right_censored(sample.clip(max=9), sample == INF)).sf
    assert (
        statistics.median(sample).value == survival.quantiles[survival.probabilities <= 0.5][0] == 7
    )
    assert statistics.median(sample).high is None
    assert statistics.median(np.array([1, INF, INF])).value is None


def test_expected_running_time_is_all_evaluations_over_the_runs_solved():
    found = statistics.expected_running_time(
        np.array([100.0, 300, 1000, 1000]), np.array([1, 1, 0, 0])
    )
    assert (found.value, found.high) == (1200, None)  # one resample in 16 holds no success
    assert 100 <= found.low < 600


def test_the_bootstrap_agrees_with_scipys():
    sample = np.random.default_rng(1).exponential(size=40)
    interval = stats.bootstrap(
        [sample], np.mean, method="percentile", random_state=0
    ).confidence_interval
    assert astuple(statistics.mean(sample)) == pytest.approx((sample.mean(), *interval), rel=0.03)


def test_the_rank_test_on_a_case_counted_by_hand():
    # The first wins 11 of 12 pairs. Of the 35 ways to split the ranks, 2 are as extreme each way.
    p, chance = statistics.rank_test(np.array([3.0, 5, 6, 7]), np.array([1.0, 2, 4]))
    assert (p, chance.value) == pytest.approx((4 / 35, 11 / 12))
    assert chance.low < 0.5 < chance.value < chance.high < 1


def test_the_effect_sizes_interval_covers_the_truth():
    rng, truth = np.random.default_rng(0), stats.norm.cdf(1 / 2**0.5)
    found = [
        statistics.rank_test(rng.normal(1, 1, 15), rng.normal(0, 1, 15))[1] for _ in range(600)
    ]
    assert 0.935 < np.mean([each.low < truth < each.high for each in found]) < 0.99


def test_a_contrast_of_two_is_welchs_test_and_one_of_four_is_an_interaction():
    rng = np.random.default_rng(0)
    a, b = rng.normal(1, 1, 9), rng.normal(0, 3, 14)
    welch = stats.ttest_ind(a, b, equal_var=False)
    (p, difference) = statistics.contrast([a, b], [1, -1])
    assert (p, difference.low, difference.high) == pytest.approx(
        (welch.pvalue, *welch.confidence_interval())
    )
    cells = [np.array([mean - 1.0, mean + 1]) for mean in (10, 3, 4, 1)]
    p, size = statistics.contrast(cells, [1, -1, -1, 1])
    assert (size.value, p) == pytest.approx((4, 2 * stats.t.sf(4 / 2, df=4)))


def test_holms_correction_on_a_case_worked_by_hand():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx(
        [0.04, 0.09, 0.09, 0.025, 0.9]
    )
    assert statistics.holm([]) == []


def simulated(times, budget):
    return [
        SimpleNamespace(
            name=str(number),
            task="task",
            budget=budget,
            finished=[
                SimpleNamespace(evaluations_to_solve=t if t <= budget else None) for t in row
            ],
        )
        for number, row in enumerate(times)
    ]


@pytest.mark.parametrize(("conditions", "runs", "budget"), [(2, 10, 1e9), (2, 30, 0.3), (4, 20, 2)])
def test_identical_conditions_differ_in_at_most_about_one_study_in_twenty(conditions, runs, budget):
    rng = np.random.default_rng(0)

    def differ(shift):
        times = (
            rng.lognormal(0, 1.5, (conditions, runs))
            * np.r_[shift, [1] * (conditions - 1)][:, None]
        )
        tests = corrected(list(compare_pairs(simulated(times, budget), "evaluations_to_solve")))
        return any(test.significant for test in tests)

    assert np.mean([differ(1) for _ in range(600)]) < 0.065
    assert np.mean([differ(0.05) for _ in range(20)]) > 0.8


@pytest.mark.parametrize(
    "times", [[[INF] * 5] * 2, [[7] * 5] * 2, [[1] * 5, [INF] * 5], [[3], [4]]]
)
def test_no_nan_arises_when_nobody_or_everybody_solves(times):
    (test,) = corrected(list(compare_pairs(simulated(times, 10), "evaluations_to_solve")))
    json.dumps(asdict(test), allow_nan=False)
    assert test.significant == (times[0] == [1] * 5)
