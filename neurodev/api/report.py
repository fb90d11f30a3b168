"""`report`."""

from collections.abc import Sequence
from pathlib import Path

from neurodev.analysis.comparison import analyse
from neurodev.contracts.component import Component
from neurodev.evolution.saved_champion import SavedChampion
from neurodev.output.report.run_page import report_run
from neurodev.output.report.study_page import report_study
from neurodev.results.champions import Report
from neurodev.study.folder import StudyFolder, is_study


def report(
    folder: str | Path, *, assess: bool = False, components: Sequence[Component] = ()
) -> Report:
    """Write `report/` in a run or study folder: a page, with its figures and tables as files.

    A run's page has its assessment; a study's only with `assess`, which takes a while.
    """
    path = Path(folder)
    if not is_study(path):
        return report_run(SavedChampion.open(path, components))
    study = StudyFolder.open(path)
    return report_study(study, analyse(study), lambda _: components, assess)
