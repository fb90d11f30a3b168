"""Figures that compare conditions."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from neurodev.analysis.statistics import share_interval
from neurodev.contracts.network import Array
from neurodev.output.report.style import looks, marker, new_figure, plain_logarithmic, shortened
from neurodev.results.runs import RunResult
from neurodev.storage.run_folder import RunFolder
from neurodev.storage.state import CurvePoint
from neurodev.util.tables import Table

_POINTS = 200
_MOST_BANDS = 6  # conditions; with more, their bands would hide the lines


class Runs(NamedTuple):
    """One condition's."""

    name: str
    runs: Sequence[RunResult]
    frozen: Mapping[int, float]  # by seed: the held-out score without plasticity
    curves: Sequence[Sequence[CurvePoint]]  # of each run; empty for one that 0.1 began
    has_target: bool

    @classmethod
    def of(
        cls, name: str, runs: Sequence[RunResult], frozen: Mapping[int, float], has_target: bool
    ) -> "Runs":
        return cls(
            name, runs, frozen, [RunFolder.open(r.out).load_curve() for r in runs], has_target
        )


def tidy_curves(tasks: Mapping[str, Sequence[Runs]]) -> Table:
    rows = [
        (task, each.name, run.seed, *point)
        for task, group in tasks.items()
        for each in group
        for run, curve in zip(each.runs, each.curves, strict=True)
        for point in curve
    ]
    return Table(["task", "condition", "seed", *CurvePoint._fields], rows)


def has_curves(group: Sequence[Runs]) -> bool:
    return all(curve for each in group for curve in each.curves)


def comparison(tasks: Mapping[str, Sequence[Runs]]) -> Figure:
    """A row for each task: the share solved, if it can be; the learning curves; the champions."""
    heights = [max(2.9, 1.2 + 0.3 * len(group)) for group in tasks.values()]
    figure = new_figure(11, sum(heights))
    rows = figure.subfigures(len(tasks), 1, height_ratios=heights, squeeze=False)[:, 0]
    names = list(dict.fromkeys(each.name for group in tasks.values() for each in group))
    styles = {name: _style(number, len(names)) for number, name in enumerate(names)}
    for row, (task, group) in zip(rows, tasks.items(), strict=True):
        row.suptitle(shortened(task, 100), x=0.005, ha="left", weight="bold")
        *solved, learning, held_out = row.subplots(1, 3 if group[0].has_target else 2)
        grid = _grid(group)
        for axes in solved:
            _solved(axes, group, styles, grid)
        _learning(learning, group, styles, grid)
        for axes in (*solved, learning):
            axes.set(xscale="log", xlabel="evaluations", xlim=(grid[0], grid[-1]))
            plain_logarithmic(axes.xaxis)
        _held_out(held_out, group, styles)
    handles = [Line2D([], [], **style) for style in styles.values()]
    for handle in handles:
        handle.set_markevery(None)
    columns = max(1, min(8, 170 // (8 + max(len(shortened(name)) for name in names))))
    labels = list(map(shortened, names))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, handlelength=3)
    figure.set_figheight(sum(heights) + 0.22 * -(-len(names) // columns))
    return figure


def _style(number: int, conditions: int) -> dict[str, Any]:
    if conditions <= _MOST_BANDS:
        return looks(number)
    every = _POINTS // 5
    staggered = {"markevery": (number * every // conditions, every), "markersize": 4.5}
    return looks(number) | {"marker": marker(number), "linewidth": 1.2} | staggered


def _band(style: Mapping[str, Any]) -> dict[str, Any]:
    return {"color": style["color"], "alpha": 0.09, "linewidth": 0}


def _grid(group: Sequence[Runs]) -> Array:
    runs = [run for each in group for run in each.runs]
    firsts = [run.evaluations_to_solve / 2 for run in runs if run.evaluations_to_solve]
    firsts += [curve[0].evaluations for each in group for curve in each.curves if curve]
    last = max([2, *(run.evaluations for run in runs)])
    return np.geomspace(max(1, min(min(firsts, default=last / 100), last / 2)), last, _POINTS)


def _solved(axes: Any, group: Sequence[Runs], styles: Mapping[str, Any], grid: Array) -> None:
    for each in (each for each in group if each.runs):
        times = np.sort([run.evaluations_to_solve or np.inf for run in each.runs])
        counts = times.searchsorted(grid, "right")
        style = styles[each.name]
        axes.step(grid, counts / len(times), where="post", **style)
        if len(group) <= _MOST_BANDS:
            axes.fill_between(
                grid, *share_interval(counts, len(times)), step="post", **_band(style)
            )
    axes.set(ylabel="share of runs solved", ylim=(-0.03, 1.03))


def _learning(axes: Any, group: Sequence[Runs], styles: Mapping[str, Any], grid: Array) -> None:
    unbiased = has_curves(group)
    for each in (each for each in group if each.runs):
        curves = each.curves if unbiased else map(_best_so_far, each.runs)
        table = np.array([_held_until_the_next(curve, grid) for curve in curves])
        low, middle, high = np.quantile(table, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf")
        axes.plot(grid, middle, **styles[each.name])
        if len(group) <= _MOST_BANDS:
            axes.fill_between(grid, low, high, **_band(styles[each.name]))
    axes.set(ylabel="fitness of the current best" if unbiased else "best fitness so far")
    least, most = axes.dataLim.intervaly
    if 0 < 100 * least < most:
        axes.set_yscale("log")
        plain_logarithmic(axes.yaxis)


def _best_so_far(run: RunResult) -> Any:
    history = RunFolder.open(run.out).load_history()
    return np.column_stack([history["evaluations"], np.maximum.accumulate(history["best"])])


def _held_until_the_next(curve: Any, grid: Array) -> Array:
    evaluations, scores = np.array(curve, float).T
    return np.asarray(np.array([-np.inf, *scores])[evaluations.searchsorted(grid, "right")])


def _held_out(axes: Any, group: Sequence[Runs], styles: Mapping[str, Any]) -> None:
    rng = np.random.default_rng(0)
    labels = []
    for row, each in enumerate(group):
        colour = styles[each.name]["color"]
        shape = styles[each.name].get("marker", "o")
        scores = [run.held_out for run in each.runs if run.held_out is not None]
        frozen = [score for score in each.frozen.values() if np.isfinite(score)]
        for sample, shift, face in (
            (scores, -0.18 if frozen else 0, colour),
            (frozen, 0.18, "none"),
        ):
            heights = row + shift + rng.uniform(-0.08, 0.08, len(sample))
            outline = {"edgecolors": colour, "linewidths": 0.7, "alpha": 0.75}
            axes.scatter(sample, heights, 14, marker=shape, facecolors=face, **outline)
        missing = len(each.runs) - len(scores)
        labels.append(shortened(each.name, 30) + (f"\n({missing} not finite)" if missing else ""))
    axes.set_yticks(range(len(group)), labels)
    key = "\nfilled: as evolved    hollow: frozen at birth" if any(e.frozen for e in group) else ""
    axes.set(xlabel=f"held-out score{key}", ylim=(len(group) - 0.5, -0.5))
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
