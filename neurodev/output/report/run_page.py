"""What goes on the page of a run."""

from neurodev.analysis.assessment import assess_run
from neurodev.errors import InputError
from neurodev.evolution.saved_champion import SavedChampion
from neurodev.experiment.config import dotted
from neurodev.output.report.curves import Runs, comparison
from neurodev.output.report.document import Document
from neurodev.output.report.sections import (
    CHAMPION_CAPTION,
    add_assessment,
    champion_figure,
    curves_caption,
)
from neurodev.output.report.style import styled
from neurodev.results.champions import Report
from neurodev.util.tables import Table


def report_run(champion: SavedChampion) -> Report:
    experiment = champion.experiment
    folder = champion.folder
    result = champion.folder.load_result()
    if result is None or result.stop_reason == "interrupted":
        raise InputError(f"The run in {folder.path} has not ended. Use `neurodev resume`.")
    name = experiment.plasticity
    assessment = assess_run(champion)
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
    add_assessment(page, assessment)
    frozen = (
        {result.seed: assessment.measures["frozen"]}
        if experiment.rules and "frozen" in assessment.measures
        else {}
    )
    with styled():
        page.heading("Evolution")
        runs = [Runs.of(name, [result], frozen, has_target)]
        caption = curves_caption(runs, result.held_out_description)
        page.figure("evolution", comparison({experiment.task.title: runs}), caption)
        page.heading("The champion")
        page.figure("champion", champion_figure(champion), CHAMPION_CAPTION.format("The champion"))
    page.heading("Settings")
    page.table("settings", Table(["setting", "value"], list(dotted(folder.manifest.settings))))
    return page.save()
