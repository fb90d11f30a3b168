"""A study's results as tables: for reading, and tidy ones for analysis."""

from collections.abc import Callable, Sequence
from dataclasses import astuple

from neurodev.results import RunResult
from neurodev.study.results import Comparison, ConditionResult, Estimate, StudyResult
from neurodev.tables import Table, number_text

_PER_RUN = (
    *("solved", "evaluations", "evaluations_to_solve", "steps", "fitness", "held_out"),
    *("used_plasticity", "weight_change", "wiring_change", "seconds"),
)
_ESTIMATES = ("success_rate", "median_evaluations", "expected_evaluations", "held_out")


def _estimate(estimate: Estimate | None, text: Callable[[float], str], unknown: str = "-") -> str:
    if estimate is None or estimate.value is None:
        return unknown
    if estimate.low is None and estimate.high is None:
        return text(estimate.value)
    low, high = ("?" if end is None else text(end) for end in (estimate.low, estimate.high))
    return f"{text(estimate.value)} ({low} to {high})"


def _rounded(value: float) -> str:
    return number_text(float(f"{value:.3g}"))


def conditions_table(group: Sequence[ConditionResult]) -> Table:
    def row(each: ConditionResult) -> list[str]:
        runs, rate = each.finished, each.success_rate
        solved = f"{sum(run.solved for run in runs)}/{len(runs)}"
        return [
            each.name,
            each.changes,
            solved + (f" ({rate.low:.0%} to {rate.high:.0%})" if runs else ""),
            _estimate(each.median_evaluations, _rounded, f"over {each.budget:,}" if runs else "-"),
            _estimate(each.expected_evaluations, _rounded),
            _estimate(each.held_out, _rounded),
        ]

    header = ["condition", "changes", "solved", "median evaluations", "expected evaluations"]
    return Table([*header, "held out"], list(map(row, group)))


def tests_table(tests: Sequence[Comparison]) -> Table:
    def row(test: Comparison) -> list[str]:
        first, second = test.conditions[:2]
        return [
            f"{first} against {second}" if test.kind == "pair" else f"interaction in {first}",
            _estimate(test.superiority, "{:.2f}".format),
            _estimate(test.difference, _rounded),
            f"{test.p:.2g}",
            f"{test.p_holm:.2g}",
            "yes" if test.significant else "no",
        ]

    header = ["test", "chance that the first is better", "difference of means", "p", "Holm's p"]
    return Table([*header, "detected"], list(map(row, tests)))


def differences_table(group: Sequence[ConditionResult]) -> tuple[Table, dict[str, str]]:
    """What differs between the conditions, and what they all share."""
    facts = [
        each.facts | ({"tuned": each.tuned} if any(c.tuned for c in group) else {})
        for each in group
    ]
    shared = {
        key: value for key, value in facts[0].items() if all(f.get(key) == value for f in facts)
    }
    keys = [key for key in facts[0] if key not in shared]
    rows = [
        [each.name, *(own.get(key, "") for key in keys)]
        for each, own in zip(group, facts, strict=True)
    ]
    return Table(["condition", *keys], rows), shared


def tidy_tables(study: StudyResult) -> dict[str, Table]:
    def columns(*names: str) -> list[str]:
        return [name + end for name in names for end in ("", "_low", "_high")]

    def numbers(*estimates: Estimate | None) -> list[float | None]:
        return [n for each in estimates for n in (astuple(each) if each else [None] * 3)]

    runs = [
        [c.task, c.name, run.seed, run.stop_reason]
        + [getattr(run, name) if isinstance(run, RunResult) else None for name in _PER_RUN]
        for c in study.conditions
        for run in c.runs
    ]
    conditions = [
        [
            *(c.task, c.name, c.changes, len(c.finished), len(c.crashed), c.used_plasticity),
            *numbers(*(getattr(c, name) for name in _ESTIMATES)),
        ]
        for c in study.conditions
    ]
    tests = [
        [t.task, t.kind, *t.conditions[:2], t.p, t.p_holm, *numbers(t.superiority, t.difference)]
        for t in study.tests
    ]
    about = ["task", "condition", "changes", "runs", "crashed", "used_plasticity"]
    tested = ["task", "kind", "first", "second", "p", "p_holm"]
    return {
        "runs": Table(["task", "condition", "seed", "stop_reason", *_PER_RUN], runs),
        "conditions": Table([*about, *columns(*_ESTIMATES)], conditions),
        "tests": Table([*tested, *columns("superiority", "difference")], tests),
    }
