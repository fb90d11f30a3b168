"""`assess`, for a run or a study."""

from collections.abc import Sequence
from pathlib import Path

from neurodev.analysis.assessment import assess_run, assess_study
from neurodev.analysis.comparison import analyse
from neurodev.contracts.component import Component
from neurodev.evolution.saved_champion import SavedChampion
from neurodev.results.champions import Assessment
from neurodev.study.folder import StudyFolder, is_study


def assess(folder: str | Path, *, components: Sequence[Component] = ()) -> Assessment:
    """Put a run's champion, or each of a study's, to the held-out tests of its task.

    `components` are those that are not installed. Nothing is written.
    """
    path = Path(folder)
    if is_study(path):
        study = StudyFolder.open(path)
        return assess_study(study, analyse(study), lambda _: components)
    return assess_run(SavedChampion.open(path, components))
