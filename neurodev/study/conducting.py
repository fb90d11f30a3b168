"""Carrying out a study's plan: tuning, the runs, the analysis and the report."""

import re
import secrets
import time
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from neurodev.contracts.component import Component
from neurodev.contracts.task import Task
from neurodev.errors import InputError
from neurodev.experiment import resolve_saved
from neurodev.report_files import set_report_aside
from neurodev.results import Interrupted, RunResult
from neurodev.study.amending import refuse_mixing
from neurodev.study.analysis import analyse
from neurodev.study.crews import Crew
from neurodev.study.folder import Series, StudyFolder
from neurodev.study.jobs import Assignment, code_of
from neurodev.study.matching import match_controls
from neurodev.study.plan import Condition, Objects
from neurodev.study.questions import warnings_on_power
from neurodev.study.results import StudyProgress, StudyResult, StudyStart
from neurodev.study.scheduling import Queue, execute

StudyListener: TypeAlias = Callable[[StudyStart | StudyProgress], None]


@dataclass(frozen=True)
class Shard:
    """Every `count`-th run. Shards may be numbered from 0 or from 1, as N is the same as 0."""

    number: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str | None) -> "Shard":
        if text is None:
            return cls()
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not match or not int(match[2]) or int(match[1]) > int(match[2]):
            raise InputError(f"--shard takes I/N, such as 1/4, with I at most N; not '{text}'.")
        return cls(int(match[1]) % int(match[2]), int(match[2]))


@dataclass(frozen=True)
class Conductor:
    shard: Shard
    objects: Objects  # of the conditions that were named just now
    components: Sequence[Component]  # for the others
    listener: StudyListener | None

    def conduct(self, study: StudyFolder, crew: Crew, report: bool) -> StudyResult:
        began, plan = time.perf_counter(), study.plan
        names = {task: [c.name for c in group] for task, group in plan.by_task().items()}
        too_small = warnings_on_power(plan)
        if too_small and not self.listener:
            warnings.warn(too_small[0], stacklevel=4)
        notes = [*too_small, *plan.notes]
        self._tell(StudyStart(names, plan.runs, plan.seed, plan.measure, notes, study.path))
        try:
            self._run(study, "tuning", crew, [(c, study.tuning(c)) for c in plan.conditions])
            self._compare(study, crew)
            if match_controls(study, self.objects_of):
                self._compare(study, crew, [each for each in study.plan.conditions if each.matches])
        except KeyboardInterrupt:
            crew.close()
            raise Interrupted(analyse(study)) from None
        result = analyse(study)
        if report and result.complete:
            from neurodev.reporting.pages import report_study  # matplotlib is slow to import

            result = replace(result, report=report_study(study, result, self.objects_of).page)
        return replace(result, seconds=time.perf_counter() - began)

    def _compare(self, study: StudyFolder, crew: Crew, only: Sequence[Condition] = ()) -> None:
        """Those conditions whose settings are known by now."""
        picks = ((each, study.chosen(each)) for each in only or study.plan.conditions)
        self._run(
            study, "comparing", crew, [(c, [study.series(c, p)] if p else []) for c, p in picks]
        )

    def _run(
        self,
        study: StudyFolder,
        stage: Literal["tuning", "comparing"],
        crew: Crew,
        lots: list[tuple[Condition, list[Series]]],
    ) -> None:
        queues, total, shard = [], 0, self.shard
        for place, (condition, all_series) in enumerate(lots):
            for series in all_series:
                mine = series.seeds[(shard.number - 1 - place) % shard.count :: shard.count]
                total += len(mine)
                if seeds := deque(s for s in mine if not isinstance(series.outcome(s), RunResult)):
                    queues.append(Queue(self._assignment(condition, series), seeds))
        for queue in queues:
            for seed in queue.waiting:
                queue.assignment.series.crash_note(seed).unlink(missing_ok=True)

        def tell(left: int, seconds: float | None) -> None:
            self._tell(StudyProgress(stage, total - left, total, seconds))

        if queues:
            set_report_aside(study.path)
            execute(queues, crew, tell)

    def _assignment(self, condition: Condition, series: Series) -> Assignment:
        objects = self.objects_of(condition)
        if (condition.task, condition.name) not in self.objects:  # else it was checked just now
            refuse_mixing(condition, condition.as_now(objects))
        components = resolve_saved(series.manifest.settings, objects).components
        anywhere = replace(series, path=series.path.resolve())
        return Assignment(secrets.token_hex(8), anywhere, tuple(components), code_of(components))

    def objects_of(self, condition: Condition) -> Sequence[Component]:
        """One that was not named just now may still meet a task that came as an object."""
        if (condition.task, condition.name) in self.objects:
            return self.objects[condition.task, condition.name]
        of_task = (each for (task, _), each in self.objects.items() if task == condition.task)
        return [*self.components, *(each for each in next(of_task, ()) if isinstance(each, Task))]

    def _tell(self, event: StudyStart | StudyProgress) -> None:
        if self.listener:
            self.listener(event)
