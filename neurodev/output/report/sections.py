"""What the pages of a run and of a study share."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from neurodev.analysis.measures import moments
from neurodev.evolution.saved_champion import SavedChampion
from neurodev.output.measure_tables import assessment_tables, tidy_measures
from neurodev.output.report.curves import Runs, has_curves
from neurodev.output.report.document import Document
from neurodev.output.report.networks import life_figure
from neurodev.results.champions import Assessment
from neurodev.util.tables import Table

CHAMPION_CAPTION = (
    "{}, in the first lifetime of its evaluation. Blue synapses excite and orange ones "
    "inhibit; width shows strength. Curved ones are recurrent. Diamonds and dashes are modulatory."
)


def curves_caption(runs: Sequence[Runs], held_out: str) -> str:
    solved = "Runs solved, with 95% intervals. " if runs[0].has_target else ""
    score = "the search's current best, on lifetimes that did not select it"
    if not has_curves(runs):
        score = "the best evaluation so far, which on a noisy task is partly luck"
    return (
        f"{solved}The fitness of {score}: the median over runs, with the quartiles. Bands are "
        f"left out past six conditions. Right: one point for each champion; {held_out}."
    )


def add_assessment(page: Document, assessment: Assessment) -> None:
    page.heading("Assessment")
    page.sentences(assessment.remarks)
    several = len(assessment.runs) > 1
    for task, table in assessment_tables(assessment).items():
        page.table(
            f"{task} measures", table, f"Means over the champions on {task}." if several else ""
        )
    if several:
        page.table("meanings", Table(["measure", "meaning"], list(assessment.descriptions.items())))
    page.data("measures", tidy_measures(assessment))


def champion_figure(champion: SavedChampion) -> Figure:
    experiment = champion.experiment
    life = champion.evaluator.watch(champion.evaluation)
    return life_figure(
        experiment, life, life.snapshots(moments(life, experiment.space.layout.synapses))
    )
