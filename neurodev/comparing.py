"""`compare`, and resuming a study."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from neurodev.config import read_config
from neurodev.contracts.component import Component
from neurodev.contracts.encoding import Encoding
from neurodev.contracts.search import Search
from neurodev.contracts.task import Task
from neurodev.errors import InputError
from neurodev.experiment import configure
from neurodev.files import LOCK, locked, make_folder
from neurodev.machine import count_workers
from neurodev.naming import Plasticity, folder_name
from neurodev.storage import is_free
from neurodev.study.amending import amend, refuse_changed_behaviour
from neurodev.study.conducting import Conductor, Shard, StudyListener
from neurodev.study.crews import Crew, hire
from neurodev.study.design import Design, StudySettings
from neurodev.study.folder import PLANNING_SECONDS, StudyFolder, is_study
from neurodev.study.plan import Plan, draw_up
from neurodev.study.questions import check_names
from neurodev.study.results import StudyResult


def compare(
    study: str | Path | Mapping[str, Any] | None = None,
    *,
    encoding: str | Encoding | Sequence[str | Encoding] | None = None,
    task: str | Task | Sequence[str | Task] | None = None,
    plasticity: Plasticity | Sequence[Plasticity] | None = None,
    search: str | Search | Sequence[str | Search] | None = None,
    runs: int | None = None,
    seed: int | None = None,
    budget: int | None = None,
    keep_going: bool | None = None,
    settings: Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    tune: Mapping[str, Sequence[Any]] | None = None,
    baseline: str | None = None,
    margin: float | None = None,
    rerun: str | Sequence[str] = (),
    workers: int | None = None,
    shard: str | None = None,
    scheduler: str | None = None,
    report: bool = True,
    out: str | Path | None = None,
    components: Sequence[Component] = (),
    listener: StudyListener | None = None,
) -> StudyResult:
    """Run every condition on every task with the same seeds, and test the differences.

    `study` is a TOML file, or its content. A list of components gives one condition, or task, for
    each. Called again on the folder `out`, it adds only what is new. `rerun` names conditions to
    start afresh. With a `baseline`, each condition is tested only against that one. Two are alike
    within the share `margin`. `components` are those that a study names and that are not installed.
    """
    arguments = {
        **{"encoding": encoding, "task": task, "plasticity": plasticity, "search": search},
        **{"runs": runs, "seed": seed, "budget": budget, "keep_going": keep_going},
        **{"sweep": sweep or None, "tune": tune or None, "baseline": baseline, "margin": margin},
    }
    given = {name: value for name, value in arguments.items() if value is not None}
    files = [
        each if isinstance(each, Mapping) else read_config(Path(each))
        for each in (config, study)
        if each
    ]
    design = Design([*files, settings or {}, given], components)
    plan, objects = draw_up(design, 0 if scheduler else count_workers(workers))
    file = next((Path(each) for each in (study, config) if isinstance(each, str | Path)), None)
    path = Path(out) if out else _usual_folder(_usual_name(study, plan), file, plan)
    if file:
        plan = replace(plan, source=os.path.relpath(file.resolve(), path.resolve()))
    if "runs" not in design.given and is_study(path):
        plan = replace(plan, runs=StudyFolder.open(path).plan.runs)
    conductor = Conductor(Shard.parse(shard), objects, components, listener)
    return _carry_out(plan, path, rerun, conductor, hire(workers, scheduler, path), report)


def resume_study(
    path: Path,
    budget: int | None,
    runs: int | None,
    workers: int | None,
    rerun: str | Sequence[str],
    components: Sequence[Component],
    listener: StudyListener | None,
) -> StudyResult:
    plan = StudyFolder.open(path).plan
    if budget is not None:
        _refuse_one_budget_for_all(plan)
    plan = replace(
        plan,
        conditions=[each.as_now(components, budget) for each in plan.conditions],
        runs=plan.runs if runs is None else configure(StudySettings(), "", {"runs": runs}).runs,
    )
    conductor = Conductor(Shard(), {}, components, listener)
    return _carry_out(plan, path, rerun, conductor, hire(workers, None, path), report=True)


def _refuse_one_budget_for_all(plan: Plan) -> None:
    """If the budget is what names a task, or tells two apart."""
    digests = [each.manifest.digest for each in plan.conditions]
    if len(set(digests)) < len(digests) or any("budget=" in task for task in plan.by_task()):
        raise InputError(
            "This study compares budgets, so one budget for all would make its labels false. "
            "Add the new budget to its sweep, and run `compare` again."
        )


def _carry_out(
    plan: Plan,
    path: Path,
    rerun: str | Sequence[str],
    conductor: Conductor,
    crew: Crew,
    report: bool,
) -> StudyResult:
    names, shard = [rerun] if isinstance(rerun, str) else rerun, conductor.shard
    with closing(crew):
        if names and shard.count > 1:
            raise InputError("Every shard would start the condition afresh: leave out --shard.")
        if is_study(path):  # this takes a while, so other shards are not kept waiting for it
            study = StudyFolder.open(path)
            with _about_the_study(path):
                amendment = amend(study, plan, names, conductor.objects_of)
                check_names(amendment.plan)
                refuse_changed_behaviour(study, amendment, conductor.objects_of)
        elif not is_free(path) and not is_study(path):
            raise InputError(f"{path} exists, and is neither a study nor empty. Change --out.")
        else:
            check_names(plan)
        make_folder(path)
        with locked(path / f".shard-{shard.number}-of-{shard.count}{LOCK}"):
            with locked(path / LOCK, PLANNING_SECONDS):
                study = _saved(path, plan, names, conductor)
            return conductor.conduct(study, crew, report)


def _saved(path: Path, plan: Plan, rerun: Sequence[str], conductor: Conductor) -> StudyFolder:
    if not is_study(path):
        study = StudyFolder(path, plan)
        study.save()
        return study
    study = StudyFolder.open(path)
    with _about_the_study(path):
        amendment = amend(study, plan, rerun, conductor.objects_of)
    study.change_plan(amendment.plan, amendment.retired)
    return study


@contextmanager
def _about_the_study(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path} holds a study. {error} A new study needs a new --out.") from None


def _usual_name(study: object, plan: Plan) -> str:
    if isinstance(study, str | Path):
        return folder_name(Path(study).stem)
    encodings = dict.fromkeys(c.manifest.settings["encoding"]["name"] for c in plan.conditions)
    return folder_name(*encodings, *plan.by_task())


def _usual_folder(name: str, file: Path | None, plan: Plan) -> Path:
    """The first of NAME, NAME-2 and so on that does not belong to another study file."""
    for number in itertools.count(1):
        path = Path("studies", name if number == 1 else f"{name}-{number}")
        if not is_study(path) or _is_of(file, plan, path):
            break
    return path


def _is_of(file: Path | None, plan: Plan, path: Path) -> bool:
    """If the study's file has moved, or was never recorded, its conditions tell."""
    stored = StudyFolder.open(path).plan
    if stored.source and (source := path / stored.source).exists():
        return file is not None and source.samefile(file)
    wanted, there = ({(c.task, c.name) for c in each.conditions} for each in (plan, stored))
    return there <= wanted or (file is None and not stored.source)
