"""From a study's folder to its summaries and tests."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from neurodev.experiment import NO_PLASTICITY, SHAM
from neurodev.network import Array
from neurodev.results import RunResult
from neurodev.study import rank_tests, statistics
from neurodev.study.folder import StudyFolder
from neurodev.study.plan import Condition, Plan
from neurodev.study.questions import questions, warnings_on_power
from neurodev.study.rank_tests import Runs
from neurodev.study.results import (
    Changes,
    Comparison,
    ConditionResult,
    Estimate,
    PrimaryMeasure,
    StudyResult,
)
from neurodev.study.verdict import notes_on, verdict_on

USUAL_MARGINS = {"evaluations_to_solve": 0.25, "held_out": 0.05}
_RUNS_TO_BE_ALIKE = 10
_NAIVE_MARGIN = 0.03  # of the naive score: a control that only wobbles around it is not below it
_INTERACTION = (1, -1, -1, 1)
_CHANGES: dict[tuple[bool, bool], Changes] = {
    (False, False): "none",
    (True, False): "topology",
    (False, True): "weights",
    (True, True): "both",
}


def analyse(study: StudyFolder) -> StudyResult:
    plan, groups = study.plan, study.plan.by_task()
    found = {c.folder: _summary(study, c) for group in groups.values() for c in group}
    measures = {task: plan.measure_on(group[0]) for task, group in groups.items()}
    margins = {task: plan.margin or USUAL_MARGINS[measure] for task, measure in measures.items()}
    # The runs that end first are the ones that solve early, so a part of a study is no sample.
    complete, tests = not any(each.unfinished for each in found.values()), []
    if complete:
        for question in questions(plan):
            compared = [found[each.folder] for each in question.conditions]
            task = compared[0].task
            if not all(each.finished for each in compared):
                continue
            if question.kind == "pair":
                tests.append(compare_pair(*compared, measure=measures[task], margin=margins[task]))
            else:
                tests.append(interaction(compared, measures[task]))
    result = StudyResult(
        conditions=list(found.values()),
        tests=corrected(tests),
        measure=plan.measure,
        measures=measures,
        margins=margins,
        complete=complete,
        exploratory=plan.exploratory,
        verdict={},
        notes=[],
        out=study.path,
    )
    verdict = {task: list(verdict_on(result, task)) for task in groups}
    notes = [*notes_on(result), *warnings_on_power(plan), *_notes_on_plan(plan), *plan.notes]
    return replace(result, verdict=verdict, notes=notes)


def _notes_on_plan(plan: Plan) -> Iterator[str]:
    if (most := max(plan.earlier_runs, default=0)) > plan.runs:
        yield f"The study once had {most:,} runs. Those past {plan.runs:,} are kept, not counted."
    for task, group in plan.by_task().items():
        if (most := max(plan.earlier_budgets.get(task, [0]))) > group[0].manifest.budget:
            yield f"The budget on {task} was once {most:,}. That work is kept, not counted."
    if any(each.has_target and each.confirmation == "fixed" for each in plan.conditions):
        yield (
            "Candidates were confirmed by one fixed exam (engine.confirmation=fixed, as in 0.1). "
            "On a noisy task, many that pass it are below the target."
        )


def corrected(tests: Sequence[Comparison]) -> list[Comparison]:
    pairs = zip(tests, statistics.holm([test.p for test in tests]), strict=True)
    return [replace(test, p_holm=p, significant=p <= statistics.ALPHA) for test, p in pairs]


def _summary(study: StudyFolder, condition: Condition) -> ConditionResult:
    chosen = study.chosen(condition)
    series = study.series(condition, chosen or condition.candidates[0])
    ended = [each for each in map(series.outcome, series.seeds) if each] if chosen else []
    runs = [each for each in ended if isinstance(each, RunResult)]
    budget, plasticity = series.manifest.budget, series.manifest.settings["plasticity"]
    solved, to_solve = np.array([run.solved for run in runs]), _to_solve(runs)
    scores = _scores([run.held_out for run in runs])
    held_out, naive = statistics.mean(scores), condition.naive
    below_naive = False
    if condition.control and naive is not None and runs:
        below_naive = bool(scores.mean() < naive - _NAIVE_MARGIN * abs(naive))

    acts = any(n != NO_PLASTICITY and not n.startswith(SHAM) for n in plasticity.split("+"))
    # 0.1 looked only at the evaluation. Beside its runs, so must the others.
    examined = bool(runs) and all(run.held_out_changes for run in runs)
    used = [run.used_plasticity if examined else run.changed_in_training for run in runs]
    frozen = gain = statistics.UNKNOWN
    if examined:
        frozen_scores = _scores([run.held_out_frozen for run in runs])
        frozen = statistics.mean(frozen_scores)
        both = [Runs(_seeds(runs), each, each) for each in (scores, frozen_scores)]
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
    live, exam = run.edits.live if run.edits else {}, run.held_out_changes
    if run.wiring_change is None:  # 0.1 only counted edits
        return any(count for kind, count in live.items() if kind != "weight")
    held_out = exam and (exam.wiring_change or exam.live_edits.get("activation"))
    return bool(run.wiring_change or live.get("activation") or held_out)


def _changed_weights(run: RunResult) -> bool:
    if run.wiring_change is None and run.edits and run.edits.live.get("weight"):
        return True
    return bool(run.weight_change or (run.held_out_changes and run.held_out_changes.weight_change))


def _seeds(runs: Sequence[RunResult]) -> Array:
    return np.array([run.seed for run in runs])


def _to_solve(runs: Sequence[RunResult]) -> Array:
    return np.array([run.evaluations_to_solve or np.inf for run in runs], float)


def _scores(scores: Sequence[float | None]) -> Array:
    return np.array([-np.inf if score is None else score for score in scores], float)


def _merits(condition: ConditionResult, measure: PrimaryMeasure) -> Runs:
    """The scores; or minus log2 of the evaluations, which an unsolved run only bounds."""
    runs = condition.finished
    if measure == "held_out":
        scores = _scores([run.held_out for run in runs])
        return Runs(_seeds(runs), scores, scores)
    to_solve = _to_solve(runs)
    return Runs(_seeds(runs), -np.log2(to_solve), -np.log2(to_solve.clip(max=condition.budget)))


def _as_effect(shift: Estimate, measure: PrimaryMeasure) -> Estimate:
    """A shift of merits is a difference of scores, or a ratio of evaluations."""
    if measure == "held_out":
        return shift
    powers = (shift.value, shift.high, shift.low)
    return Estimate(*(None if each is None else 2.0**-each for each in powers))


def compare_pair(*pair: ConditionResult, measure: PrimaryMeasure, margin: float) -> Comparison:
    first, second = (_merits(each, measure) for each in pair)
    outcome = rank_tests.compare_two(first, second)
    if measure == "held_out":
        samples = [first.low, second.low]
        allowed = margin * max(abs(np.median(each)) for each in samples)
        # The typical runs may agree while a few of one condition fail.
        with np.errstate(invalid="ignore"):
            means_agree = abs(first.low.mean() - second.low.mean()) <= allowed
    else:
        samples = [_to_solve(each.finished).clip(max=each.budget) for each in pair]
        allowed, means_agree = math.log2(1 + margin), True
    ends = outcome.shift.low, outcome.shift.high
    within = all(end is not None and abs(end) <= allowed for end in ends)
    enough = min(len(first.seeds), len(second.seeds)) >= _RUNS_TO_BE_ALIKE
    return Comparison(
        task=pair[0].task,
        kind="pair",
        conditions=[each.name for each in pair],
        p=outcome.p,
        p_holm=outcome.p,
        significant=False,
        difference=statistics.signed_sum(samples, [1, -1]),
        superiority=rank_tests.superiority(first.low, second.low),
        effect=_as_effect(outcome.shift, measure),
        alike=bool(within and means_agree and enough),
        paired=outcome.paired,
    )


def interaction(four: Sequence[ConditionResult], measure: PrimaryMeasure) -> Comparison:
    """Of A+B, A, B and none. Scores would add up, and evaluations would multiply."""
    merits = [_merits(each, measure) for each in four]
    outcome = rank_tests.compare_sum(merits, _INTERACTION)
    samples = [each.low if measure == "held_out" else -each.low for each in merits]
    return Comparison(
        task=four[0].task,
        kind="interaction",
        conditions=[each.name for each in four],
        p=outcome.p,
        p_holm=outcome.p,
        significant=False,
        difference=statistics.signed_sum(samples, _INTERACTION),
        superiority=None,
        effect=_as_effect(outcome.shift, measure),
        alike=False,
        paired=True,
    )
