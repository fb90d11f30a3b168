"""A study's champions, and what their tasks conclude from them."""

from collections.abc import Iterable
from typing import NamedTuple

from neurodev.contracts.assessment import Evidence
from neurodev.errors import InputError
from neurodev.evolution.continuity import CHECKED_RUNS
from neurodev.evolution.evaluator import Evaluator
from neurodev.evolution.saved_champion import SavedChampion
from neurodev.experiment.resolve import resolve_saved
from neurodev.results.runs import RunResult
from neurodev.results.studies import ConditionResult, StudyResult
from neurodev.storage.provenance import changed_components
from neurodev.storage.run_folder import RunFolder
from neurodev.study.amending import ObjectsOf
from neurodev.study.folder import StudyFolder


class ConditionChampions(NamedTuple):
    """One condition's champions, ready to live again if there is an `evaluator`."""

    condition: ConditionResult
    evaluator: Evaluator | None
    changed: list[str]
    problem: str

    @property
    def runs(self) -> list[RunResult]:
        """Those with a champion that can live again."""
        return [run for run in self.condition.finished if self.evaluator and run.edits]

    def champion(self, run: RunResult) -> SavedChampion:
        assert self.evaluator
        return SavedChampion(RunFolder.open(run.out), self.evaluator)


def champions_by_condition(
    study: StudyFolder, result: StudyResult, objects_of: ObjectsOf, workers: int
) -> Iterable[ConditionChampions]:
    """Made one at a time, as each holds compiled engines."""
    planned = (each for group in study.plan.by_task().values() for each in group)
    for condition, found in zip(planned, result.conditions, strict=True):
        manifest = (study.chosen(condition) or condition.candidates[0]).manifest
        left_out = f"The champions of {found.name} on {found.task} were not evaluated again."
        try:
            experiment = resolve_saved(manifest.settings, objects_of(condition))
        except InputError as error:
            yield ConditionChampions(found, None, [], f"{left_out} {error}")
            continue
        champions = ConditionChampions(found, Evaluator(experiment, workers), [], "")
        changed = changed_components(manifest, experiment)
        checked = champions.runs if changed else champions.runs[:CHECKED_RUNS]
        saved = map(champions.champion, checked)
        altered = (c for c in saved if (not c.relives if changed else c.behaves_differently))
        if champion := next(altered, None):
            changed = changed or champion.suspects()
            cause = f"The code or data of {', '.join(changed)} have changed since"
            yield ConditionChampions(found, None, changed, f"{left_out} {cause}; see --rerun.")
        elif changed:
            problem = (
                f"The code of {', '.join(changed)} has changed since {found.name} ran on "
                f"{found.task}, but its champions repeat their evaluations to the bit."
            )
            yield champions._replace(changed=changed, problem=problem)
        else:
            yield champions


def conclusions(evidence: Iterable[tuple[str, Evidence]]) -> list[str]:
    """From each run's condition and evidence. What holds for every condition is said once."""
    groups: dict[tuple[str, str], list[Evidence]] = {}
    for name, each in evidence:
        groups.setdefault((each.task.name, name), []).append(each)
    said: dict[tuple[str, str], list[str]] = {}
    for (task, name), group in groups.items():
        for sentence in group[0].task.conclude(group):
            said.setdefault((task, sentence), []).append(name)
    conditions = [task for task, _ in groups]
    return [
        f"{task}: {sentence}"
        if len(names) == conditions.count(task)
        else f"{task}, {', '.join(names)}: {sentence}"
        for (task, sentence), names in said.items()
    ]
