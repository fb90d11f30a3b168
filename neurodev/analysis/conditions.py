"""Summing up one condition's runs."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from neurodev.analysis import rank_tests, statistics
from neurodev.analysis.rank_tests import Runs
from neurodev.contracts.network import Array
from neurodev.experiment.plasticity import parse_plasticity
from neurodev.results.runs import RunResult
from neurodev.results.studies import (
    Changes,
    ConditionResult,
)
from neurodev.study.folder import StudyFolder
from neurodev.study.plan import Condition

_NAIVE_MARGIN = 0.03  # of the naive score: a control that only wobbles around it is not below it
_CHANGES: dict[tuple[bool, bool], Changes] = {
    (False, False): "none",
    (True, False): "topology",
    (False, True): "weights",
    (True, True): "both",
}


def summarise(study: StudyFolder, condition: Condition) -> ConditionResult:
    chosen = study.chosen(condition)
    series = study.series(condition, chosen or condition.candidates[0])
    ended = [each for each in map(series.outcome, series.seeds) if each] if chosen else []
    runs = [each for each in ended if isinstance(each, RunResult)]
    budget = series.manifest.budget
    plasticity = series.manifest.settings["plasticity"]
    solved = np.array([run.solved for run in runs])
    to_solve = evaluations_to_solve(runs)
    scores = as_scores([run.held_out for run in runs])
    held_out = statistics.mean(scores)
    naive = condition.naive
    below_naive = False
    if condition.control and naive is not None and runs:
        below_naive = bool(scores.mean() < naive - _NAIVE_MARGIN * abs(naive))

    acts = any(not rule.is_sham for rule in parse_plasticity(plasticity))
    # 0.1 looked only at the evaluation. Beside its runs, so must the others.
    examined = bool(runs) and all(run.held_out_changes for run in runs)
    used = [run.used_plasticity if examined else run.changed_in_training for run in runs]
    frozen = gain = statistics.UNKNOWN
    if examined:
        frozen_scores = as_scores([run.held_out_frozen for run in runs])
        frozen = statistics.mean(frozen_scores)
        both = [Runs(seeds_of(runs), each, each) for each in (scores, frozen_scores)]
        gain = rank_tests.compare_sum(both, [1, -1]).shift
    lifetimes = [run.lifetimes for run in runs if run.lifetimes is not None]

    facts = (chosen or condition.candidates[0]).facts
    if facts.get("birth weights") == "plastic":  # 0.1's word, which hid that conditions differ
        facts = facts | {"birth weights": f"random where {plasticity} can change them"}
    return ConditionResult(
        name=condition.name,
        task=condition.task,
        runs=ended,
        unfinished=len(series.seeds) - len(ended),
        budget=budget,
        changes=_CHANGES[any(map(_changed_wiring, runs)), any(map(_changed_weights, runs))],
        control=condition.control,
        below_naive=below_naive,
        success_rate=statistics.share(int(solved.sum()), len(runs)),
        median_evaluations=statistics.median(to_solve),
        expected_evaluations=statistics.expected_running_time(to_solve.clip(max=budget), solved),
        held_out=held_out,
        median_held_out=statistics.median(scores),
        non_finite_champions=int(np.isinf(scores).sum()),
        held_out_frozen=frozen,
        plasticity_gain=gain,
        lifetimes=fmean(lifetimes) if runs and len(lifetimes) == len(runs) else None,
        confirmations=fmean(run.confirmations for run in runs) if runs else 0.0,
        has_target=condition.has_target,
        used_plasticity=fmean(used) if acts and runs else None,
        facts=facts,
        tuned=chosen.label if chosen else "",
    )


def _changed_wiring(run: RunResult) -> bool:
    live = run.edits.live if run.edits else {}
    exam = run.held_out_changes
    if run.wiring_change is None:  # 0.1 only counted edits
        return any(count for kind, count in live.items() if kind != "weight")
    held_out = exam and (exam.wiring_change or exam.live_edits.get("activation"))
    return bool(run.wiring_change or live.get("activation") or held_out)


def _changed_weights(run: RunResult) -> bool:
    if run.wiring_change is None and run.edits and run.edits.live.get("weight"):
        return True
    return bool(run.weight_change or (run.held_out_changes and run.held_out_changes.weight_change))


def seeds_of(runs: Sequence[RunResult]) -> Array:
    return np.array([run.seed for run in runs])


def evaluations_to_solve(runs: Sequence[RunResult]) -> Array:
    """Infinite for an unsolved run."""
    return np.array([run.evaluations_to_solve or np.inf for run in runs], float)


def as_scores(scores: Sequence[float | None]) -> Array:
    """One that is not finite is the lowest."""
    return np.array([-np.inf if score is None else score for score in scores], float)
