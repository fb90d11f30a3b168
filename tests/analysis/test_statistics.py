"""Worked examples, other implementations, and simulated studies."""

import itertools
import json
from dataclasses import asdict, astuple
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from neurodev.analysis import rank_tests, statistics
from neurodev.analysis.comparison import compare_pair, corrected, interaction

INF = np.inf
SPEED = {"measure": "evaluations_to_solve", "margin": 0.25}
SCORE = {"measure": "held_out", "margin": 0.05}


def condition(values, budget=INF):
    """The values serve as evaluations to solve, and as held-out scores."""
    runs = [
        SimpleNamespace(seed=seed, held_out=x, evaluations_to_solve=x if x < budget else None)
        for seed, x in enumerate(values)
    ]
    return SimpleNamespace(name="", task="task", budget=budget, finished=runs)


def covers(estimate, truth):
    low = -INF if estimate.low is None else estimate.low
    high = INF if estimate.high is None else estimate.high
    return low <= truth <= high


def log_normal_runs(rng, conditions, runs, correlation=0.0):
    shared, own = rng.normal(size=runs), rng.normal(size=(conditions, runs))
    return np.exp(correlation**0.5 * shared + (1 - correlation) ** 0.5 * own)


def within_one_in_twenty(alarms):
    """Whether the count is one that a rate of 5% could give."""
    return stats.binomtest(sum(alarms), len(alarms), 0.05, "greater").pvalue > 0.01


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
    spent, solved = np.array([100.0, 300, 1000, 1000]), np.array([True, True, False, False])
    assert statistics.expected_running_time(spent, solved).value == 1200


def test_too_few_runs_get_no_interval():
    few = np.arange(1.0, 6)
    assert astuple(statistics.median(few)) == (3, None, None)
    assert astuple(statistics.mean(few)) == (3, None, None)
    assert astuple(statistics.expected_running_time(few, few > 0)) == (3, None, None)
    assert astuple(compare_pair(condition([5, 6, 7]), condition([2, 3, 1]), **SCORE).effect) == (
        4,
        None,
        None,
    )


@pytest.mark.parametrize("spread", [1, 1.5])
@pytest.mark.parametrize("budget", [INF, 3])
def test_intervals_cover_the_truth_for_ten_log_normal_runs(spread, budget):
    rng = np.random.default_rng(0)
    law = stats.lognorm(spread)
    expected = law.expect(lambda x: min(x, budget)) / law.cdf(budget)
    medians, running_times, ratios = [], [], []
    for _ in range(400):
        times, others = rng.lognormal(0, spread, (2, 10))
        solved = times < budget
        medians.append(covers(statistics.median(np.where(solved, times, INF)), 1))
        running_time = statistics.expected_running_time(times.clip(max=budget), solved)
        running_times.append(covers(running_time, expected))
        test = compare_pair(condition(times, budget), condition(others / 2, budget), **SPEED)
        ratios.append(covers(test.effect, 2))
    assert min(map(np.mean, (medians, running_times, ratios))) >= 0.9


def test_a_means_interval_allows_for_rare_failures_and_shrinks_to_the_usual_one():
    rng = np.random.default_rng(0)
    samples = np.where(rng.random((300, 20)) < 0.15, 0.3, 0.95) + rng.normal(0, 0.02, (300, 20))
    truth = 0.15 * 0.3 + 0.85 * 0.95
    assert np.mean([covers(statistics.mean(sample), truth) for sample in samples]) >= 0.9
    large = rng.normal(size=2000)
    usual = stats.ttest_1samp(large, 0).confidence_interval()
    assert astuple(statistics.mean(large))[1:] == pytest.approx(usual, abs=0.006)


def test_the_rank_test_on_a_case_counted_by_hand():
    # The first wins 11 of 12 pairs. Of the 35 ways to split the ranks, 2 are as extreme each way.
    first, second = np.array([3.0, 5, 6, 7]), np.array([1.0, 2, 4])
    assert rank_tests.rank_sum_p(first, second) == pytest.approx(4 / 35)
    chance = rank_tests.superiority(first, second)
    assert chance.value == pytest.approx(11 / 12)
    assert chance.low < 0.5 < chance.value < chance.high < 1


def test_four_of_ten_against_none_is_fishers_exact_test():
    four, none = np.array([1.0] * 4 + [0.0] * 6), np.zeros(10)
    fisher = stats.fisher_exact([[4, 6], [0, 10]]).pvalue
    assert rank_tests.rank_sum_p(four, none) == pytest.approx(fisher)
    assert round(compare_pair(condition(four), condition(none), **SCORE).p, 2) == 0.09


@pytest.mark.parametrize("seed", range(4))
def test_p_values_equal_those_of_every_permutation(seed):
    first, second = np.random.default_rng(seed).integers(0, 5, (2, 7))

    def rank_sum(a, b):
        return stats.rankdata([*a, *b])[: len(a)].sum()

    every = stats.permutation_test((first, second[:5]), rank_sum, n_resamples=INF)
    assert rank_tests.rank_sum_p(first, second[:5]) == pytest.approx(every.pvalue)
    weights = first - second
    sums = np.array(list(itertools.product([-1, 1], repeat=7))) @ weights
    tails = np.mean(sums <= weights.sum()), np.mean(sums >= weights.sum())
    assert rank_tests.sign_flip_tails(weights) == pytest.approx(tails)


def test_many_runs_get_the_normal_approximation():
    first, second = np.random.default_rng(0).normal([[0.3], [0]], size=(2, 80))
    assert rank_tests.rank_sum_p(first, second) == pytest.approx(
        stats.mannwhitneyu(first, second).pvalue
    )


def test_the_chance_of_being_better_has_an_interval_that_covers_the_truth():
    rng, truth = np.random.default_rng(0), stats.norm.cdf(1 / 2**0.5)
    found = [rank_tests.superiority(rng.normal(1, 1, 15), rng.normal(0, 1, 15)) for _ in range(600)]
    assert 0.935 < np.mean([covers(each, truth) for each in found]) < 0.99


def test_holms_correction_on_a_case_worked_by_hand():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx(
        [0.04, 0.09, 0.09, 0.025, 0.9]
    )
    assert statistics.holm([]) == []


def any_differ(times, budget):
    pairs = itertools.combinations([condition(row, budget) for row in times], 2)
    return any(t.significant for t in corrected([compare_pair(*pair, **SPEED) for pair in pairs]))


@pytest.mark.parametrize(
    ("conditions", "runs", "budget", "correlation"),
    [(2, 5, INF, 0), (2, 10, 0.5, 0), (2, 10, INF, 0.7), (2, 20, 1, 0.3), (3, 10, 2, 0.7)],
)
def test_identical_conditions_differ_in_at_most_one_study_in_twenty(
    conditions, runs, budget, correlation
):
    rng = np.random.default_rng(0)
    studies = (log_normal_runs(rng, conditions, runs, correlation) for _ in range(600))
    assert within_one_in_twenty([any_differ(times, budget) for times in studies])


def test_pairing_by_seed_finds_what_an_unpaired_test_misses():
    rng = np.random.default_rng(0)
    studies = [log_normal_runs(rng, 2, 20, 0.7) * [[1.8], [1]] for _ in range(150)]
    assert np.mean([any_differ(times, INF) for times in studies]) > 0.7
    assert np.mean([stats.mannwhitneyu(*times).pvalue <= 0.05 for times in studies]) < 0.5


@pytest.mark.parametrize("budget", [INF, 30])
def test_an_interaction_is_found_only_where_there_is_one_though_runs_are_censored(budget):
    rng = np.random.default_rng(0)

    def found(*log_medians):
        four = [condition(rng.lognormal(each, 1, 20), budget) for each in log_medians]
        return interaction(four, "evaluations_to_solve").p <= 0.05

    assert within_one_in_twenty([found(1, 3, 3, 5) for _ in range(500)])
    assert np.mean([found(-3, 2, 2, 2) for _ in range(30)]) > 0.5


def test_conditions_are_alike_only_if_the_whole_interval_lies_within_the_margin():
    rng = np.random.default_rng(0)

    def compared(spread, runs):
        return compare_pair(*map(condition, rng.lognormal(5, spread, (2, runs))), **SPEED)

    assert compared(0.1, 20).alike
    assert not compared(1, 20).alike
    assert not compared(0.001, 5).alike
    unsolved = condition([INF] * 20, budget=100)
    assert not compare_pair(unsolved, unsolved, **SPEED).alike
    sound = 1 + rng.normal(0, 0.001, 20)
    assert not compare_pair(condition(sound), condition([*sound[:17], 0, 0, 0]), **SCORE).alike


@pytest.mark.parametrize(
    "times", [[[INF] * 5] * 2, [[7] * 5] * 2, [[1] * 5, [INF] * 5], [[3], [4]]]
)
def test_no_nan_arises_when_nobody_or_everybody_solves(times):
    (test,) = corrected([compare_pair(*(condition(row, 10) for row in times), **SPEED)])
    json.dumps(asdict(test), allow_nan=False)
    assert test.significant == (times[0] == [1] * 5)
