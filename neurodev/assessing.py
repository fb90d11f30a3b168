"""`assess`, for a run or a study."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from neurodev.assessment.measures import measure
from neurodev.champions import SavedChampion
from neurodev.contracts.assessment import Evidence
from neurodev.contracts.component import Component
from neurodev.errors import InputError
from neurodev.machine import count_workers
from neurodev.results import Assessed, Assessment
from neurodev.study.amending import ObjectsOf
from neurodev.study.analysis import analyse
from neurodev.study.evidence import conclusions, stables
from neurodev.study.folder import StudyFolder, is_study
from neurodev.study.results import StudyResult


def assess(folder: str | Path, *, components: Sequence[Component] = ()) -> Assessment:
    """Put a run's champion, or each of a study's, to the held-out tests of its task.

    `components` are those that are not installed. Nothing is written.
    """
    path = Path(folder)
    if is_study(path):
        study = StudyFolder.open(path)
        return assess_study(study, analyse(study), lambda _: components)
    return assess_run(SavedChampion.open(path, components))


def assess_run(champion: SavedChampion) -> Assessment:
    return replace(_measured(champion), changed_components=champion.changed_components)


def _measured(champion: SavedChampion) -> Assessment:
    task, result = champion.experiment.task, champion.folder.load_result()
    found = measure(champion)
    values = {each.name: each.value for each in found if math.isfinite(each.value)}
    remarks = list(task.conclude([Evidence(task, bool(result and result.solved), values)]))
    if broken := [each.name for each in found if each.name not in values]:
        remarks.append(
            f"A lifetime met NaN or infinity, so these are missing: {', '.join(broken)}."
        )
    return Assessment(
        measures=values,
        descriptions={each.name: each.description for each in found},
        remarks=remarks,
        runs=[Assessed("", task.name, champion.experiment.run.seed, values)],
        changed_components=[],
    )


def assess_study(study: StudyFolder, result: StudyResult, objects_of: ObjectsOf) -> Assessment:
    if not any(each.finished for each in result.conditions):
        raise InputError(f"No run of {study.path} has ended yet. Use `neurodev resume`.")
    whole, evidence = Assessment({}, {}, [], [], []), []
    for stable in stables(study, result, objects_of, count_workers(None)):
        condition, own = stable.condition, []
        whole.remarks.extend(filter(None, [stable.problem]))
        whole.changed_components.extend(set(stable.changed) - set(whole.changed_components))
        for run in stable.runs:
            champion = stable.champion(run)
            one = _measured(champion)
            own.append(one.measures)
            whole.descriptions.update(one.descriptions)
            whole.runs.append(Assessed(condition.name, condition.task, run.seed, one.measures))
            evidence.append(
                (condition.name, Evidence(champion.experiment.task, run.solved, one.measures))
            )
        label = f"{condition.task}, " * (len(result.verdict) > 1) + condition.name
        for name in dict.fromkeys(name for measures in own for name in measures):
            whole.measures[f"{label}: {name}"] = fmean(each[name] for each in own if name in each)
    whole.remarks.extend(conclusions(evidence))
    if not result.complete:
        whole.remarks.append("The study has not ended, so runs that solve early weigh too much.")
    return whole
