"""`run`, and resuming one."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, cast

from neurodev.capacity import refuse_oversize
from neurodev.cohort import Cohort
from neurodev.config import merge, read_config
from neurodev.continuity import discrepancy
from neurodev.contracts.component import Component
from neurodev.contracts.encoding import Encoding
from neurodev.contracts.search import Search
from neurodev.contracts.task import Task
from neurodev.errors import InputError
from neurodev.evaluation import Evaluator
from neurodev.experiment import Experiment, resolve, resolve_saved
from neurodev.files import make_folder
from neurodev.machine import count_workers
from neurodev.naming import Names, Plasticity, folder_name
from neurodev.provenance import manifest_of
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
    if rule := next((each for each in experiment.rules if each.matches()), None):
        raise InputError(f"'{rule.name}' can match '{rule.matches()}' only in a study of both.")
    threads = count_workers(workers)
    refuse_oversize(experiment, threads)
    manifest, evaluator = manifest_of(experiment), Evaluator(experiment, threads)
    path = _new_folder(experiment) if out is None else Path(out)
    with RunFolder.create(path, manifest) as folder:
        return _finish(evaluator, folder, listener)


def resume_run(
    path: Path,
    budget: int | None,
    workers: int | None,
    components: Sequence[Component],
    listener: Listener | None,
) -> RunResult:
    saved, threads = RunFolder.open(path), count_workers(workers)
    with saved.locked():
        saved.load_checkpoint()  # a damaged folder is refused before anything is written
        settings = saved.manifest.settings | ({} if budget is None else {"budget": budget})
        experiment, result = resolve_saved(settings, components), saved.load_result()
        budget, spent = experiment.run.budget, saved.spent()
        ended = result is not None and result.stop_reason != "interrupted"
        if ended and budget < min([spent, *saved.kept_states()]):
            raise InputError(
                f"The run has already spent {spent:,} evaluations: more than {budget:,}."
            )
        if budget < spent:
            saved.set_budget(budget)
            result = saved.load_result()
        if result and result.is_final(budget):
            return result

        refuse_oversize(experiment, threads)
        now, evaluator = manifest_of(experiment), Evaluator(experiment, threads)
        if changed := now.changed_since(saved.manifest):
            _refuse_to_continue(
                f"The code of {', '.join(changed)} has changed since this run began"
            )
        if problem := discrepancy([saved], evaluator):
            _refuse_to_continue(f"Code or data have changed since this run began: {problem}")
        saved.manifest = replace(now, settings=saved.manifest.settings)
        saved.set_budget(budget)
        return saved.load_result() or _finish(evaluator, saved, listener)


def _refuse_to_continue(problem: str) -> NoReturn:
    raise InputError(
        f"{problem}, so it would not continue as the same run. Undo the change, or start a new run."
    )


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


def _finish(evaluator: Evaluator, folder: RunFolder, listener: Listener | None) -> RunResult:
    cohort: Cohort[RunResult | None] = Cohort(evaluator)
    runner = Runner(evaluator.experiment, folder, cohort, listener)
    try:
        return cast(RunResult, cohort.run([runner.evolve()])[0])
    except KeyboardInterrupt:
        raise Interrupted(runner.interrupted()) from None
