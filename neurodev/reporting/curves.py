"""Figures that compare conditions."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from neurodev.network import Array
from neurodev.reporting.style import looks, new_figure, plain_logarithmic, shortened
from neurodev.results import RunResult
from neurodev.storage import RunFolder
from neurodev.study.statistics import share_interval

_POINTS = 200


class Runs(NamedTuple):
    """One condition's."""

    name: str
    runs: Sequence[RunResult]
    frozen: Mapping[int, float]  # by seed: the held-out score without plasticity


def comparison(tasks: Mapping[str, Sequence[Runs]]) -> Figure:
    """A row for each task: the share solved, the fitness, and the held-out scores."""
    heights = [max(2.9, 1.2 + 0.3 * len(group)) for group in tasks.values()]
    figure = new_figure(11, sum(heights))
    rows = figure.subfigures(len(tasks), 1, height_ratios=heights, squeeze=False)[:, 0]
    names = list(dict.fromkeys(each.name for group in tasks.values() for each in group))
    for row, (task, group) in zip(rows, tasks.items(), strict=True):
        row.suptitle(shortened(task, 100), x=0.005, ha="left", weight="bold")
        solved, fitness, held_out = row.subplots(1, 3)
        styles = [looks(names.index(each.name)) for each in group]
        _curves(solved, fitness, group, styles)
        _held_out(held_out, group, styles)
    handles = [Line2D([], [], **looks(number)) for number in range(len(names))]
    columns = max(1, min(8, 180 // (8 + max(len(shortened(name)) for name in names))))
    figure.legend(handles, list(map(shortened, names)), loc="outside lower center", ncols=columns)
    figure.set_figheight(sum(heights) + 0.22 * -(-len(names) // columns))
    return figure


def _curves(solved: Any, fitness: Any, group: Sequence[Runs], styles: Sequence[Any]) -> None:
    runs = [run for each in group for run in each.runs]
    first = min((run.evaluations_to_solve or run.evaluations for run in runs), default=1)
    last = max((run.evaluations for run in runs), default=1)
    grid = np.geomspace(max(1, min(first / 2, last / 100)), max(2, last), _POINTS)
    for each, style in zip(group, styles, strict=True):
        if not each.runs:
            continue
        times = np.sort([run.evaluations_to_solve or np.inf for run in each.runs])
        counts = times.searchsorted(grid, "right")
        shade = {"color": style["color"], "alpha": 0.09, "linewidth": 0}
        solved.step(grid, counts / len(times), where="post", **style)
        solved.fill_between(grid, *share_interval(counts, len(times)), step="post", **shade)
        table = np.array([_best_so_far(run, grid) for run in each.runs])
        low, middle, high = np.quantile(table, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf")
        fitness.plot(grid, middle, **style)
        fitness.fill_between(grid, low, high, **shade)
    solved.set(ylabel="share of runs solved", ylim=(-0.03, 1.03))
    fitness.set(ylabel="best fitness so far")
    least, most = fitness.dataLim.intervaly
    if 0 < 100 * least < most:
        fitness.set_yscale("log")
        plain_logarithmic(fitness.yaxis)
    for axes in (solved, fitness):
        axes.set(xscale="log", xlabel="evaluations", xlim=(grid[0], grid[-1]))
        plain_logarithmic(axes.xaxis)


def _best_so_far(run: RunResult, grid: Array) -> Array:
    history = RunFolder.open(run.out).load_history()
    best = np.concatenate([[-np.inf], np.maximum.accumulate(history["best"])])
    return np.asarray(best[history["evaluations"].searchsorted(grid, "right")])


def _held_out(axes: Any, group: Sequence[Runs], styles: Sequence[Any]) -> None:
    rng = np.random.default_rng(0)
    for row, (each, style) in enumerate(zip(group, styles, strict=True)):
        scores = [run.held_out for run in each.runs if run.held_out is not None]
        frozen = [score for score in each.frozen.values() if np.isfinite(score)]
        for sample, shift, face in (
            (scores, -0.18 * bool(frozen), style["color"]),
            (frozen, 0.18, "none"),
        ):
            heights = row + shift + rng.uniform(-0.08, 0.08, len(sample))
            axes.scatter(
                sample,
                heights,
                14,
                facecolors=face,
                edgecolors=style["color"],
                linewidths=0.7,
                alpha=0.75,
            )
    axes.set_yticks(range(len(group)), [shortened(each.name, 30) for each in group])
    with_frozen = "\n● as evolved    ○ frozen at birth" * any(each.frozen for each in group)
    axes.set(xlabel=f"held-out score{with_frozen}", ylim=(len(group) - 0.5, -0.5))
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
