"""`compare`, and resuming a study."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from neurodev.config import read_config
from neurodev.contracts.component import Component
from neurodev.contracts.encoding import Encoding
from neurodev.contracts.search import Search
from neurodev.contracts.task import Task
from neurodev.errors import InputError
from neurodev.files import LOCK, locked, make_folder
from neurodev.machine import count_workers
from neurodev.naming import Plasticity, folder_name
from neurodev.storage import is_free
from neurodev.study.conducting import Conductor, Shard, StudyListener
from neurodev.study.crews import Crew, hire
from neurodev.study.design import Design
from neurodev.study.folder import StudyFolder, is_study
from neurodev.study.plan import Plan, draw_up, extend
from neurodev.study.results import StudyResult

_PLANNING_SECONDS = 60.0  # that a shard waits while others read or write the plan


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
    start afresh. `components` are those that a study names and that are not installed.
    """
    arguments = {
        **{"encoding": encoding, "task": task, "plasticity": plasticity, "search": search},
        **{"runs": runs, "seed": seed, "budget": budget, "keep_going": keep_going},
        **{"sweep": sweep or None, "tune": tune or None},
    }
    given = {name: value for name, value in arguments.items() if value is not None}
    files = [
        each if isinstance(each, Mapping) else read_config(Path(each))
        for each in (config, study)
        if each
    ]
    design = Design([*files, settings or {}, given], components)
    plan, objects = draw_up(design, 0 if scheduler else count_workers(workers))
    path = Path(out or _usual_folder(study, plan))
    if "runs" not in design.given and is_study(path):
        plan = replace(plan, runs=StudyFolder.open(path).plan.runs)
    conductor = Conductor(Shard.parse(shard), objects, components, listener)
    return _carry_out(plan, path, rerun, conductor, hire(workers, scheduler, path), report)


def resume_study(
    path: Path,
    budget: int | None,
    workers: int | None,
    rerun: str | Sequence[str],
    components: Sequence[Component],
    listener: StudyListener | None,
) -> StudyResult:
    plan = StudyFolder.open(path).plan
    plan = replace(plan, conditions=[each.as_now(components, budget) for each in plan.conditions])
    conductor = Conductor(Shard(), {}, components, listener)
    return _carry_out(plan, path, rerun, conductor, hire(workers, None, path), report=True)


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
        if not is_free(path) and not is_study(path):
            raise InputError(f"{path} exists, and is neither a study nor empty. Change --out.")
        make_folder(path)
        with locked(path / f".shard-{shard.number}-of-{shard.count}{LOCK}"):
            with locked(path / LOCK, _PLANNING_SECONDS):
                study = _extended(path, plan, names) if is_study(path) else StudyFolder(path, plan)
                study.save()
            return conductor.conduct(study, crew, report)


def _extended(path: Path, plan: Plan, rerun: Sequence[str]) -> StudyFolder:
    study = StudyFolder.open(path)
    try:
        study.plan, retired = extend(study.plan, plan, rerun)
    except InputError as error:
        raise InputError(f"{path} holds a study. {error} A new study needs a new --out.") from None
    for condition in retired:
        study.set_aside(condition)
    return study


def _usual_folder(study: object, plan: Plan) -> Path:
    if isinstance(study, str | Path):
        return Path("studies", folder_name(Path(study).stem))
    encodings = dict.fromkeys(c.manifest.settings["encoding"]["name"] for c in plan.conditions)
    return Path("studies", folder_name(*encodings, *plan.by_task()))
