"""A study's plan, as study.json holds it: drawn up from a design, and extended by later ones."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, TypeAlias

from pydantic import Field

from neurodev.capacity import refuse_oversize
from neurodev.config import assignments_text, dotted, merge
from neurodev.contracts.component import Component
from neurodev.errors import InputError, unknown
from neurodev.experiment import resolve
from neurodev.naming import folder_name
from neurodev.provenance import manifest_of
from neurodev.registry import normal_name
from neurodev.storage import Manifest
from neurodev.study.design import MAX_RUNS, Cell, Design
from neurodev.study.fairness import facts_of, level
from neurodev.study.results import PrimaryMeasure

MAX_CONDITIONS = 200  # on one task: every pair is tested
MAX_STUDY_RUNS = 1_000_000


@dataclass(frozen=True)
class Candidate:
    """Settings that a condition may run with. Without tuning it has just one."""

    label: str
    manifest: Manifest
    facts: dict[str, str]


@dataclass(frozen=True)
class Condition:
    name: str
    task: str
    folder: Annotated[str, Field(pattern=r"^[a-z0-9+-]*$")]  # under runs/ and tuning/
    control: bool
    naive: float | None
    candidates: Annotated[list[Candidate], Field(min_length=1)]

    @property
    def manifest(self) -> Manifest:
        return self.candidates[0].manifest

    @property
    def digests(self) -> list[str]:
        return [each.manifest.digest for each in self.candidates]

    def as_now(self, objects: Sequence[Component], budget: int | None = None) -> "Condition":
        """With the same settings, and the code that its components have now."""

        def now(candidate: Candidate) -> Candidate:
            longer = {} if budget is None else {"budget": budget}
            experiment = resolve(merge(candidate.manifest.settings, longer), objects)
            return Candidate(candidate.label, manifest_of(experiment), facts_of(experiment))

        return replace(self, candidates=list(map(now, self.candidates)))

    def with_budget(self, budget: int) -> "Condition":
        longer = [
            replace(c, manifest=c.manifest.with_settings(budget=budget)) for c in self.candidates
        ]
        return replace(self, candidates=longer)


@dataclass(frozen=True)
class Plan:
    seed: int
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)]
    tuning_runs: Annotated[int, Field(ge=1, le=MAX_RUNS)]
    measure: PrimaryMeasure
    exploratory: bool
    conditions: list[Condition]
    notes: list[str] = field(default_factory=list)

    def by_task(self) -> dict[str, list[Condition]]:
        groups: dict[str, list[Condition]] = {}
        for condition in self.conditions:
            groups.setdefault(condition.task, []).append(condition)
        return groups


Objects: TypeAlias = dict[str, Sequence[Component]]
"""The components of each condition, by the digest of its first candidate."""


def draw_up(design: Design, processes: int = 1) -> tuple[Plan, Objects]:
    """Resolves every condition, so that a fault in any is found before the first run.

    This machine's memory must hold `processes` runs at a time.
    """
    groups: dict[str, list[Cell]] = {}
    for cell in design.cells():
        groups.setdefault(cell.task, []).append(cell)
    notes = [note for cells in groups.values() for note in level(cells)]
    cells = [cell for cells in groups.values() for cell in cells]
    design.refuse_unused(cells)

    conditions: list[Condition] = []
    objects: Objects = {}
    for cell in cells:
        tried = {label: each.resolve() for label, each in design.candidates(cell)}
        for each in tried.values():
            refuse_oversize(each, processes=min(processes, design.settings.runs * len(cells)))
        candidates = [Candidate(k, manifest_of(each), facts_of(each)) for k, each in tried.items()]
        if len(candidates) > design.settings.tuning_runs:
            raise InputError(
                f"tuning_runs should be at least {len(candidates)}: one for each candidate."
            )
        first = next(iter(tried.values()))
        control = all(rule.control or rule.name in first.shams for rule in first.rules)
        new = Condition(cell.name, cell.task, "", control, first.task.interface().naive, candidates)
        if twin := _twin(new, conditions):
            raise InputError(
                f"'{twin.name}' and '{new.name}' have the same settings on {new.task}."
            )
        conditions.append(_housed(new, conditions))
        objects[new.digests[0]] = cell.objects

    starts = {(c.manifest.settings["seed"], c.manifest.settings["keep_going"]) for c in conditions}
    if len(starts) != 1:
        raise InputError("seed and keep_going hold for the whole study: set them at the top.")
    ((seed, keep_going),), settings = starts, design.settings
    measure: PrimaryMeasure = "held_out" if keep_going else "evaluations_to_solve"
    return _checked(
        Plan(seed, settings.runs, settings.tuning_runs, measure, False, conditions, notes)
    ), objects


def extend(old: Plan, new: Plan, rerun: Sequence[str]) -> tuple[Plan, list[Condition]]:
    """The old plan with what the new one adds, and the conditions whose runs must be set aside."""
    for name in ("seed", "measure", "tuning_runs"):
        if getattr(old, name) != getattr(new, name):
            raise InputError(
                f"Its {name} is {getattr(old, name)}, and cannot become {getattr(new, name)}."
            )
    names = {normal_name(each.name) for each in new.conditions}
    for name in set(map(normal_name, rerun)) - names:
        raise unknown("condition to rerun", name, names)

    conditions, retired, notes = list(old.conditions), [], [*old.notes, *new.notes]
    for condition in new.conditions:
        named = (c for c in conditions if (c.task, c.name) == (condition.task, condition.name))
        known = _twin(condition, conditions) or next(named, None)
        if known is None:
            conditions.append(_housed(condition, conditions))
            notes.append(f"{condition.name} was added to {condition.task} after the study began.")
            continue
        if normal_name(condition.name) in map(normal_name, rerun):
            retired.append(known)
            notes.append(f"{condition.name} was run again on {condition.task}.")
        else:
            refuse_mixing(known, condition)
        conditions[conditions.index(known)] = replace(condition, folder=known.folder)

    plan = replace(old, conditions=conditions, notes=list(dict.fromkeys(notes)))
    plan = replace(
        plan, runs=max(old.runs, new.runs), exploratory=old.exploratory or new.runs > old.runs
    )
    before = {c.task: c.manifest.settings for c in old.conditions}
    for task, group in new.by_task().items():
        settings = group[0].manifest.settings
        if any(c.manifest.settings["task"] != settings["task"] for c in plan.by_task()[task]):
            raise InputError(f"Its runs on {task} have other task settings.")
        plan = with_budget(plan, task, before.get(task, settings)["budget"], settings["budget"])
    return _checked(plan), retired


def with_budget(plan: Plan, task: str, old: int, new: int) -> Plan:
    """All of a task's conditions get the new budget."""
    if new < old:
        raise InputError(f"Its runs on {task} have a budget of {old:,}: more than {new:,}.")
    if new > old and any(len(c.candidates) > 1 for c in plan.by_task()[task]):
        raise InputError(f"Its runs on {task} were tuned for a budget of {old:,}.")
    conditions = [c.with_budget(new) if c.task == task else c for c in plan.conditions]
    return replace(plan, conditions=conditions, exploratory=plan.exploratory or new > old)


def refuse_mixing(old: Condition, new: Condition) -> None:
    """Results of different settings or different code are never pooled."""
    then, now = (dict(dotted(each.manifest.settings)) for each in (old, new))
    differing = {k: v for k, v in then.items() if k != "budget" and now.get(k, v) != v}
    pairs = zip(old.candidates, new.candidates, strict=False)
    changed = {name for a, b in pairs for name in b.manifest.changed_since(a.manifest)}
    if changed and not differing:
        problem = f"The code of {', '.join(sorted(changed))} has changed since '{old.name}' ran"
    elif old.digests != new.digests:
        problem = f"'{old.name}' ran with {assignments_text(differing) or 'another tuning grid'}"
    else:
        return
    raise InputError(
        f"{problem}, and unlike results are never pooled. "
        f"To run that condition again and keep the others, add --rerun {shlex.quote(new.name)}."
    )


def _twin(condition: Condition, others: Sequence[Condition]) -> Condition | None:
    same = (c for c in others if (c.task, c.digests) == (condition.task, condition.digests))
    return next(same, None)


def _housed(condition: Condition, others: Sequence[Condition]) -> Condition:
    folder = stem = folder_name(condition.task, condition.name)
    taken = {other.folder for other in others}
    for number in range(2, len(taken) + 2):
        folder = f"{stem}-{number}" if folder in taken else folder
    return replace(condition, folder=folder)


def _checked(plan: Plan) -> Plan:
    most, runs = max(map(len, plan.by_task().values())), plan.runs * len(plan.conditions)
    if most > MAX_CONDITIONS or runs > MAX_STUDY_RUNS:
        raise InputError(
            f"A study of {runs:,} runs, with {most:,} conditions on one task, is past the limit of "
            f"{MAX_STUDY_RUNS:,} runs and {MAX_CONDITIONS} conditions a task."
        )
    return plan
