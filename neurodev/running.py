"""`run`, and resuming one."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from neurodev.capacity import refuse_oversize
from neurodev.cohort import Cohort
from neurodev.config import merge, read_config
from neurodev.contracts.component import Component
from neurodev.contracts.encoding import Encoding
from neurodev.contracts.search import Search
from neurodev.contracts.task import Task
from neurodev.errors import InputError
from neurodev.evaluation import Evaluator
from neurodev.experiment import Experiment, resolve
from neurodev.files import make_folder
from neurodev.machine import count_workers
from neurodev.naming import Names, Plasticity, folder_name
from neurodev.provenance import changed_components, manifest_of
from neurodev.results import Interrupted, RunResult
from neurodev.runner import Listener, Runner
from neurodev.storage import RunFolder


def run(
    encoding: str | Encoding | None = None,
    task: str | Task | None = None,
    *,
    plasticity: Plasticity | None = None,
    search: str | Search | None = None,
    seed: int | None = None,
    budget: int | None = None,
    keep_going: bool | None = None,
    settings: Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    workers: int | None = None,
    out: str | Path | None = None,
    listener: Listener | None = None,
) -> RunResult:
    """Evolve networks for a task, and save the run in the new folder `out`.

    A component is a registered name or an object. `settings` has keys such as "task.steps".
    Arguments win over `settings`, which wins over the TOML file `config`. `listener` is called
    at the start and after each generation. Ctrl-C saves the run and raises `Interrupted`.
    """
    names = Names()
    arguments = {
        "encoding": names.of(encoding),
        "task": names.of(task),
        "search": names.of(search),
        "plasticity": names.of_rules(plasticity),
        "seed": seed,
        "budget": budget,
        "keep_going": keep_going,
    }
    given = {name: value for name, value in arguments.items() if value is not None}
    from_file = {} if config is None else read_config(Path(config))
    experiment = resolve(merge(from_file, settings or {}, given), names.objects)
    threads = count_workers(workers)
    refuse_oversize(experiment, threads)
    path = _new_folder(experiment) if out is None else Path(out)
    with RunFolder.create(path, manifest_of(experiment)) as folder:
        return _finish(experiment, folder, threads, listener)


def resume_run(
    path: Path,
    budget: int | None,
    workers: int | None,
    components: Sequence[Component],
    listener: Listener | None,
) -> RunResult:
    saved, threads = RunFolder.open(path), count_workers(workers)
    with saved.locked():
        (progress, _), result = saved.load_checkpoint(), saved.load_result()
        override = {} if budget is None else {"budget": budget}
        experiment = resolve(merge(saved.manifest.settings, override), components)
        budget, spent = experiment.run.budget, (result or progress.counts).evaluations
        if budget < spent:
            raise InputError(
                f"The run has already spent {spent:,} evaluations: more than {budget:,}."
            )
        if result and result.is_final(budget):
            return result
        if changed := changed_components(saved.manifest, experiment):
            raise InputError(
                f"The code of {', '.join(changed)} has changed since this run began, so it would "
                "not continue as the same run. Restore the code, or start a new run."
            )
        refuse_oversize(experiment, threads)
        saved.reopen(budget)
        return _finish(experiment, saved, threads, listener)


def _new_folder(experiment: Experiment) -> Path:
    """Made at once, so that runs that start together get one each."""
    names = experiment.encoding.name, experiment.task.title, f"seed{experiment.run.seed}"
    make_folder(Path("runs"))
    for number in itertools.count(1):
        path = Path("runs", folder_name(*names) + f"-{number}" * (number > 1))
        with suppress(FileExistsError):
            path.mkdir()
            break
    return path


def _finish(
    experiment: Experiment, folder: RunFolder, threads: int, listener: Listener | None
) -> RunResult:
    cohort: Cohort[RunResult | None] = Cohort(Evaluator(experiment, threads))
    runner = Runner(experiment, folder, cohort.clock, listener)
    try:
        return cast(RunResult, cohort.run([runner.evolve()])[0])
    except KeyboardInterrupt:
        raise Interrupted(runner.interrupted()) from None
