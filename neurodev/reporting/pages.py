"""`report`: what goes on the page of a run, and of a study."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from neurodev.assessing import assess_run, assess_study
from neurodev.assessment.measures import moments
from neurodev.assessment.tabulating import assessment_tables, tidy_measures
from neurodev.champions import SavedChampion
from neurodev.config import dotted
from neurodev.contracts.assessment import Evidence
from neurodev.contracts.component import Component
from neurodev.errors import InputError
from neurodev.machine import count_workers
from neurodev.reporting.curves import Runs, comparison, has_curves, tidy_curves
from neurodev.reporting.document import Document
from neurodev.reporting.networks import biography
from neurodev.reporting.style import styled
from neurodev.results import Assessment, Report
from neurodev.study.amending import ObjectsOf
from neurodev.study.analysis import analyse
from neurodev.study.evidence import Stable, conclusions, stables
from neurodev.study.folder import StudyFolder, is_study
from neurodev.study.results import StudyResult
from neurodev.study.summaries import condition_tables, differences_table, tests_table, tidy_tables
from neurodev.tables import Table

_MOST_BIOGRAPHIES, _MOST_ROWS = 24, 8  # on a page; of the overview
_BIOGRAPHY = (
    "{}, in the first lifetime of its evaluation. Blue synapses excite and orange ones "
    "inhibit; width shows strength. Curved ones are recurrent. Diamonds and dashes are modulatory."
)
_MEASURES = {
    "evaluations_to_solve": "evaluations to solve, with unsolved runs tied for last",
    "held_out": "the held-out score after the whole budget",
}


def report(
    folder: str | Path, *, assess: bool = False, components: Sequence[Component] = ()
) -> Report:
    """Write `report/` in a run or study folder: a page, with its figures and tables as files.

    A run's page has its assessment; a study's only with `assess`, which takes a while.
    """
    path = Path(folder)
    if not is_study(path):
        return _report_run(SavedChampion.open(path, components))
    study = StudyFolder.open(path)
    return report_study(study, analyse(study), lambda _: components, assess)


def _report_run(champion: SavedChampion) -> Report:
    experiment, folder, result = champion.experiment, champion.folder, champion.folder.load_result()
    if result is None or result.stop_reason == "interrupted":
        raise InputError(f"The run in {folder.path} has not ended. Use `neurodev resume`.")
    name, assessment = experiment.plasticity, assess_run(champion)
    page = Document(
        folder.path, f"{experiment.encoding.name} with {name} on {experiment.task.title}"
    )
    spent = result.evaluations_to_solve or result.evaluations
    verdict = [f"{'Solved' if result.solved else 'Not solved'} in {spent:,} evaluations."]
    has_target = experiment.task.goal(experiment.cases) is not None
    if not has_target:
        verdict = [f"It ran for {spent:,} evaluations, on a task with no target."]
    if experiment.rules:
        verdict.append(
            f"The champion {'used' if result.used_plasticity else 'did not use'} its plasticity."
        )
    if changed := assessment.changed_components:
        verdict.append(
            f"The code of {', '.join(changed)} has changed since the run, and the measures use "
            "the new code."
        )
    page.sentences(verdict, verdict=True)
    page.sentences(result.notes)
    _add_assessment(page, assessment)
    frozen = (
        {result.seed: assessment.measures["frozen"]}
        if experiment.rules and "frozen" in assessment.measures
        else {}
    )
    with styled():
        page.heading("Evolution")
        runs = [Runs.of(name, [result], frozen, has_target)]
        caption = _curves_caption(runs, result.held_out_description)
        page.figure("evolution", comparison({experiment.task.title: runs}), caption)
        page.heading("The champion")
        page.figure("champion", _biography(champion), _BIOGRAPHY.format("The champion"))
    page.heading("Settings")
    page.table("settings", Table(["setting", "value"], list(dotted(folder.manifest.settings))))
    return page.save()


def report_study(
    study: StudyFolder, result: StudyResult, objects_of: ObjectsOf, assess: bool = False
) -> Report:
    plan, page = study.plan, Document(study.path, f"Study: {study.path.resolve().name}")
    runs: dict[str, list[Runs]] = {task: [] for task in result.verdict}
    portraits: dict[str, list[tuple[str, int, Figure]]] = {task: [] for task in result.verdict}
    notes, evidence = list(result.notes), []
    with styled():
        for stable in stables(study, result, objects_of, count_workers(None)):
            found = stable.condition
            notes += filter(None, [stable.problem])
            runs[found.task].append(
                Runs.of(found.name, found.finished, _frozen_scores(stable), found.has_target)
            )
            if stable.evaluator and stable.runs:
                met = stable.evaluator.experiment.task
                evidence += [(found.name, Evidence(met, run.solved, {})) for run in stable.runs]
                if sum(map(len, portraits.values())) < _MOST_BIOGRAPHIES:
                    ranked = sorted(
                        stable.runs,
                        key=lambda run: -math.inf if run.held_out is None else run.held_out,
                    )
                    typical = ranked[len(ranked) // 2]
                    portraits[found.task].append(
                        (found.name, typical.seed, _biography(stable.champion(typical)))
                    )

        seeds = f"{plan.runs} runs of each condition, with seeds from {plan.seed}."
        measures = dict.fromkeys(_MEASURES[measure] for measure in result.measures.values())
        page.sentences(
            [f"{seeds} The primary measure is {'; without a target, '.join(sorted(measures))}."]
        )
        for task, sentences in result.verdict.items():
            page.heading(f"Verdict on {task}", 3)
            page.sentences(sentences, verdict=True)
        page.sentences(notes + ([] if assess else conclusions(evidence)))
        for task, group in runs.items():
            _add_task(page, result, task, group)
            for name, seed, figure in portraits[task]:
                page.heading(f"A champion of {name}", 3)
                which = f"The champion with the median held-out score (seed {seed})"
                page.figure(f"{task} {name} champion", figure, _BIOGRAPHY.format(which))
        if 1 < len(runs) <= _MOST_ROWS:
            page.figure("overview", comparison(runs), None)
    if assess:
        _add_assessment(page, assess_study(study, result, objects_of))
    for name, table in tidy_tables(result).items():
        page.data(name, table)
    page.data("curves", tidy_curves(runs))
    frozen = [
        (t, each.name, *pair)
        for t, group in runs.items()
        for each in group
        for pair in each.frozen.items()
    ]
    page.data("frozen", Table(["task", "condition", "seed", "held_out_frozen"], frozen))
    return page.save()


def _add_task(page: Document, result: StudyResult, task: str, runs: list[Runs]) -> None:
    group = [each for each in result.conditions if each.task == task]
    meaning = next((run.held_out_description for c in group for run in c.finished), "none yet")
    page.heading(task)
    page.figure(task, comparison({task: runs}), _curves_caption(runs, meaning))
    captions = {
        "conditions": f"With 95% intervals, where the runs give one. The budget is "
        f"{group[0].budget:,} evaluations. Lifetimes are the mean for a run.",
        "champions": "Changes are those seen in the champions' lives. Held out and frozen are "
        "means, and the gain is a typical champion's.",
    }
    for name, table in condition_tables(group).items():
        page.table(f"{task} {name}", table, captions[name])
    if tests := [test for test in result.tests if test.task == task]:
        measure, margin = result.measures[task], result.margins[task]
        caption = (
            f"Rank tests over runs, on {_MEASURES[measure]}. Holm's correction covers all "
            f"{len(result.tests)} tests of the study; the 95% intervals are not corrected. "
            f"Alike is within a margin of {margin:.0%}."
        )
        page.table(f"{task} tests", tests_table(tests, measure), caption)
    differences, shared = differences_table(group)
    common = "; ".join(f"{key}: {value}" for key, value in shared.items())
    if len(differences.header) > 1:
        page.table(f"{task} differences", differences, f"What else differs. All share {common}.")
    else:
        page.sentences([f"All conditions share {common}."])


def _curves_caption(runs: Sequence[Runs], held_out: str) -> str:
    solved = "Runs solved, with 95% intervals. " if runs[0].has_target else ""
    score = "the search's current best, on lifetimes that did not select it"
    if not has_curves(runs):
        score = "the best evaluation so far, which on a noisy task is partly luck"
    return (
        f"{solved}The fitness of {score}: the median over runs, with the quartiles. Bands are "
        f"left out past six conditions. Right: one point for each champion; {held_out}."
    )


def _add_assessment(page: Document, assessment: Assessment) -> None:
    page.heading("Assessment")
    page.sentences(assessment.remarks)
    several = len(assessment.runs) > 1
    for task, table in assessment_tables(assessment).items():
        page.table(f"{task} measures", table, f"Means over the champions on {task}." * several)
    if several:
        page.table("meanings", Table(["measure", "meaning"], list(assessment.descriptions.items())))
    page.data("measures", tidy_measures(assessment))


def _frozen_scores(stable: Stable) -> dict[int, float]:
    """0.1 did not record them, so its champions sit the exam now."""
    if stable.condition.used_plasticity is None:
        return {}
    scores = {
        run.seed: -math.inf if run.held_out_frozen is None else run.held_out_frozen
        for run in stable.condition.finished
        if run.held_out_changes
    }
    for run in (run for run in stable.runs if run.seed not in scores):
        champion = stable.champion(run)
        scores[run.seed] = float(champion.examine(champion.held_out, frozen=True).mean())
    return scores


def _biography(champion: SavedChampion) -> Figure:
    experiment, life = champion.experiment, champion.evaluator.watch(champion.evaluation)
    return biography(
        experiment, life, life.snapshots(moments(life, experiment.space.layout.synapses))
    )
