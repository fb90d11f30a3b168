"""From a study's folder to its summaries and tests."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from neurodev.experiment import NO_PLASTICITY, SHAM
from neurodev.network import Array
from neurodev.results import RunResult
from neurodev.study import statistics
from neurodev.study.folder import StudyFolder
from neurodev.study.plan import Condition, Plan
from neurodev.study.results import Changes, Comparison, ConditionResult, PrimaryMeasure, StudyResult
from neurodev.study.verdict import notes_on, verdict_on

_NAIVE_MARGIN = 0.03  # of the naive score: a control that only wobbles around it is not below it
_CHANGES: dict[tuple[bool, bool], Changes] = {
    (False, False): "none",
    (True, False): "topology",
    (False, True): "weights",
    (True, True): "both",
}


def analyse(study: StudyFolder) -> StudyResult:
    plan = study.plan
    groups = {task: [_summary(study, c) for c in group] for task, group in plan.by_task().items()}
    conditions = [each for group in groups.values() for each in group]
    # The runs that end first are the ones that solve early, so a part of a study is no sample.
    complete, tests = not any(each.unfinished for each in conditions), list[Comparison]()
    for task, group in plan.by_task().items() if complete else ():
        tests += compare_pairs(groups[task], plan.measure)
        tests += _interactions(group, groups[task], plan.measure)
    tests = corrected(tests)
    result = StudyResult(
        conditions, tests, plan.measure, complete, plan.exploratory, {}, [], study.path
    )
    verdict = {task: list(verdict_on(result, task)) for task in groups}
    return replace(
        result, verdict=verdict, notes=[*notes_on(result), *_on_what_is_kept(plan), *plan.notes]
    )


def _on_what_is_kept(plan: Plan) -> Iterator[str]:
    if (most := max(plan.earlier_runs, default=0)) > plan.runs:
        yield f"The study once had {most:,} runs. Those past {plan.runs:,} are kept, not counted."
    for task, group in plan.by_task().items():
        if (most := max(plan.earlier_budgets.get(task, [0]))) > group[0].manifest.budget:
            yield f"The budget on {task} was once {most:,}. That work is kept, not counted."


def corrected(tests: Sequence[Comparison]) -> list[Comparison]:
    pairs = zip(tests, statistics.holm([test.p for test in tests]), strict=True)
    return [replace(test, p_holm=p, significant=p <= statistics.ALPHA) for test, p in pairs]


def _summary(study: StudyFolder, condition: Condition) -> ConditionResult:
    chosen = study.chosen(condition)
    series = study.series(condition, chosen or condition.candidates[0])
    ended = [each for each in map(series.outcome, series.seeds) if each] if chosen else []
    runs = [each for each in ended if isinstance(each, RunResult)]
    settings = series.manifest.settings
    solved, to_solve = np.array([run.solved for run in runs]), _to_solve(runs)
    held_out = statistics.mean(_finite(_held_out(runs)))

    topology, weights = any(map(_changed_wiring, runs)), any(map(_changed_weights, runs))
    acts = any(
        n != NO_PLASTICITY and not n.startswith(SHAM) for n in settings["plasticity"].split("+")
    )
    naive, score = condition.naive, held_out.value
    below = naive is not None and score is not None and score < naive - _NAIVE_MARGIN * abs(naive)
    return ConditionResult(
        name=condition.name,
        task=condition.task,
        runs=ended,
        unfinished=len(series.seeds) - len(ended),
        budget=settings["budget"],
        changes=_CHANGES[topology, weights],
        control=condition.control,
        below_naive=condition.control and below,
        success_rate=statistics.share(int(solved.sum()), len(runs)),
        median_evaluations=statistics.median(to_solve),
        expected_evaluations=statistics.expected_running_time(
            to_solve.clip(max=settings["budget"]), solved
        ),
        held_out=held_out,
        used_plasticity=fmean(run.used_plasticity for run in runs) if acts and runs else None,
        facts=(chosen or condition.candidates[0]).facts,
        tuned=chosen.label if chosen else "",
    )


def _changed_wiring(run: RunResult) -> bool:
    live = run.edits.live if run.edits else {}
    if run.wiring_change is None:  # 0.1 only counted edits
        return any(count for kind, count in live.items() if kind != "weight")
    return bool(run.wiring_change or live.get("activation"))


def _changed_weights(run: RunResult) -> bool:
    return bool(run.weight_change or (run.edits and run.edits.live.get("weight")))


def _to_solve(runs: Sequence[RunResult]) -> Array:
    return np.array([run.evaluations_to_solve or np.inf for run in runs], float)


def _held_out(runs: Sequence[RunResult]) -> Array:
    return np.array([-np.inf if run.held_out is None else run.held_out for run in runs], float)


def _finite(sample: Array) -> Array:
    return np.asarray(sample[np.isfinite(sample)])


def _samples(condition: ConditionResult, measure: PrimaryMeasure) -> tuple[Array, Array]:
    """The runs' merits, of which higher is better; and the measure itself, where it is finite."""
    if measure == "held_out":
        return _held_out(condition.finished), _finite(_held_out(condition.finished))
    return -_to_solve(condition.finished), _to_solve(condition.finished).clip(max=condition.budget)


def compare_pairs(
    group: Sequence[ConditionResult], measure: PrimaryMeasure
) -> Iterator[Comparison]:
    samples = {each.name: _samples(each, measure) for each in group if each.finished}
    for (a, first), (b, second) in combinations(samples.items(), 2):
        p, superiority = statistics.rank_test(first[0], second[0])
        difference = statistics.contrast([first[1], second[1]], [1, -1])[1]
        yield Comparison(group[0].task, "pair", [a, b], p, p, False, difference, superiority)


def _interactions(
    planned: Sequence[Condition], group: Sequence[ConditionResult], measure: PrimaryMeasure
) -> Iterator[Comparison]:
    """Whether A+B gains more or less over none than A and B do apart. Evaluations are in log2."""
    settings = [each.manifest.settings for each in planned]
    rules = [frozenset(s["plasticity"].split("+")) - {NO_PLASTICITY} for s in settings]

    def part_of(whole: int, wanted: frozenset[str]) -> Iterator[int]:
        return (
            i
            for i, own in enumerate(rules)
            if own == wanted and _agree(settings[i], settings[whole])
        )

    for whole, both in enumerate(rules):
        for a, first in enumerate(rules):
            if (
                first
                and first < both
                and min(both) in first
                and _agree(settings[a], settings[whole])
            ):
                rest, none = (next(part_of(whole, r), None) for r in (both - first, frozenset()))
                if rest is not None and none is not None:
                    four = [group[i] for i in (whole, a, rest, none)]
                    samples = [_samples(each, measure)[1] for each in four]
                    scaled = samples if measure == "held_out" else list(map(np.log2, samples))
                    p, size = statistics.contrast(scaled, [1, -1, -1, 1])
                    names = [each.name for each in four]
                    yield Comparison(four[0].task, "interaction", names, p, p, False, size, None)


def _agree(part: dict[str, Any], whole: dict[str, Any]) -> bool:
    return all(whole.get(key, value) == value for key, value in part.items() if key != "plasticity")
