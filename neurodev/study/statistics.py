"""Estimates with 95% intervals, and tests. A sample has one number for each run.

scipy.stats is slow to import, so only the tests load it.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from neurodev.network import Array
from neurodev.study.results import Estimate

ALPHA = 0.05
UNKNOWN = Estimate(None, None, None)
_TAILS = (ALPHA / 2, 1 - ALPHA / 2)
_RESAMPLES, _BLOCK = 2000, 1_000_000


def _estimate(*numbers: float) -> Estimate:
    return Estimate(*(float(each) if math.isfinite(each) else None for each in numbers))


def share_interval(successes: Array, trials: int) -> tuple[Array, Array]:
    """Clopper and Pearson's."""
    low = special.betaincinv(successes, trials - successes + 1, _TAILS[0])
    high = special.betaincinv(successes + 1, trials - successes, _TAILS[1])
    return np.where(successes > 0, low, 0.0), np.where(successes < trials, high, 1.0)


def share(successes: int, trials: int) -> Estimate:
    if not trials:
        return UNKNOWN
    return _estimate(successes / trials, *map(float, share_interval(np.array(successes), trials)))


def median(sample: Array) -> Estimate:
    """With the interval between two order statistics. Infinity stands for a censored run."""
    if not len(sample):
        return UNKNOWN
    ranked = np.concatenate([[-np.inf], np.sort(sample), [np.inf]])
    outside = np.count_nonzero(special.bdtr(np.arange(len(sample)), len(sample), 0.5) <= _TAILS[0])
    return _estimate(float(np.median(sample)), ranked[outside], ranked[-1 - outside])


def mean(sample: Array) -> Estimate:
    return _bootstrap(lambda picks: sample[picks].mean(axis=-1), len(sample))


def expected_running_time(spent: Array, solved: Array) -> Estimate:
    """All evaluations over the runs solved: the cost of one solution, restarting at the budget."""
    with np.errstate(divide="ignore"):
        return _bootstrap(lambda picks: spent[picks].sum(-1) / solved[picks].sum(-1), len(spent))


def _bootstrap(statistic: Callable[[Array], Array], size: int) -> Estimate:
    """The percentile interval. Unlike scipy's, it takes resamples whose statistic is infinite."""
    if size < 2:
        return _estimate(float(statistic(np.arange(1))), math.inf, math.inf) if size else UNKNOWN
    rng, rows = np.random.default_rng(0), max(1, min(_RESAMPLES, _BLOCK // size))
    blocks = (rng.integers(size, size=(rows, size)) for _ in range(math.ceil(_RESAMPLES / rows)))
    ends = np.quantile(np.concatenate(list(map(statistic, blocks))), _TAILS, method="inverted_cdf")
    return _estimate(float(statistic(np.arange(size))), *ends)


def rank_test(first: Array, second: Array) -> tuple[float, Estimate]:
    """Mann and Whitney's two-sided p, and the chance that a run of `first` is the higher.

    Runs censored at one budget tie, which makes this Gehan's test. The interval is Newcombe's
    score interval (2006, method 5), with its variance corrected for ties as the test's is.
    """
    from scipy import optimize, stats

    m, n, ranks = len(first), len(second), stats.rankdata(np.concatenate([first, second]))
    if not (untied := stats.tiecorrect(ranks)):
        return 1.0, Estimate(0.5, None, None)
    test = stats.mannwhitneyu(ranks[:m], ranks[m:])
    chance, z = test.statistic / (m * n), special.ndtri(_TAILS[1])

    def excess(theta: float) -> float:
        skew = ((m + n) / 2 - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta))
        variance = untied * theta * (1 - theta) * (1 + skew) / (m * n)
        return float((theta - chance) ** 2 - z * z * variance)

    inside = min(max(chance, 1e-12), 1 - 1e-12)
    ends = (end if chance == end else optimize.brentq(excess, inside, end) for end in (0.0, 1.0))
    return float(test.pvalue), _estimate(chance, *ends)


def contrast(samples: Sequence[Array], signs: Sequence[int]) -> tuple[float, Estimate]:
    """Welch's two-sided p for a signed sum of means, and that sum."""
    if min(map(len, samples)) < 2:
        return 1.0, UNKNOWN
    value = float(np.dot(signs, [sample.mean() for sample in samples]))
    parts = np.array([(sample - sample[0]).var(ddof=1) / len(sample) for sample in samples])
    if not parts.any():
        return 1.0, Estimate(value, None, None)
    weights = parts / parts.sum()
    freedom = 1 / (weights**2 / [len(sample) - 1 for sample in samples]).sum()
    error = math.sqrt(parts.sum())
    margin = error * special.stdtrit(freedom, _TAILS[1])
    p = 2 * special.stdtr(freedom, -abs(value) / error)
    return float(p), _estimate(value, value - margin, value + margin)


def holm(p_values: Sequence[float]) -> list[float]:
    order, corrected = np.argsort(p_values), np.zeros(len(p_values))
    steps = np.sort(p_values) * np.arange(len(p_values), 0, -1)
    corrected[order] = np.maximum.accumulate(steps).clip(max=1)
    return list(corrected.tolist())
