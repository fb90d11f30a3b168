"""`replay`: the champion's lifetimes again, as they were or under changed conditions."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from neurodev.config import merge
from neurodev.contracts.component import Component
from neurodev.errors import InputError
from neurodev.evaluation import Evaluator
from neurodev.experiment import Experiment, resolve
from neurodev.files import write_atomically
from neurodev.network import Array
from neurodev.provenance import changed_components
from neurodev.reports import ReplayResult
from neurodev.storage import FILES, RUN, RunFolder
from neurodev.streams import key_of


def replay(
    folder: str | Path,
    *,
    seed: int | None = None,
    freeze: bool = False,
    freeze_at: int | None = None,
    settings: Mapping[str, Any] | None = None,
    trace: str | Path | None = None,
    components: Sequence[Component] = (),
) -> ReplayResult:
    """Evaluate a run's champion again. With no other argument the result is the same to the bit.

    `seed` gives fresh lifetimes. Plasticity stops at birth with `freeze`, or from step `freeze_at`.
    `settings` may change the task. `trace` is a CSV file for the steps of the first lifetime.
    `components` are those of the run that are not installed.
    """
    if freeze and freeze_at is not None:
        raise InputError("Give --freeze or --freeze-at, not both.")
    for name, number in (("seed", seed), ("freeze-at", freeze_at)):
        if number is not None and not 0 <= number < 2**63:
            raise InputError(f"{name} cannot be {number}: it should be 0 or more, and below 2^63.")
    saved = RunFolder.open(Path(folder))
    champion = saved.load_champion()
    experiment = _with_task_settings(saved, settings or {}, components)
    if trace is not None:
        _check_trace_path(Path(trace))

    evaluator = Evaluator(experiment, trace=trace is not None)
    genomes, record, step = champion.genome[None], champion.record, 0 if freeze else freeze_at
    frozen = {} if step is None else {rule.name: step for rule in experiment.rules}
    if seed is None:
        lives = evaluator.train(genomes, record.generation, record.individual, frozen)
    else:
        root = key_of(seed, "replay")
        lives = evaluator.live(genomes, experiment.task, experiment.cases, root, frozen)
    if trace is not None:
        _write_trace(Path(trace), lives.trace)

    fitness, edits = float(lives.measure("fitness")[0]), lives.edits(0)
    return ReplayResult(
        fitness=fitness if math.isfinite(fitness) else None,
        recorded_fitness=record.fitness,
        steps=int(lives.steps.sum()),
        structural_edits=edits.total,
        edits=edits,
        weight_change=float(lives.weight_change.mean()),
        counters={name: float(lives.measure(name)[0]) for name in lives.counters},
        changed_components=changed_components(saved.manifest, experiment),
    )


def _with_task_settings(
    saved: RunFolder, settings: Mapping[str, Any], components: Sequence[Component]
) -> Experiment:
    changes = merge(settings)
    if changes.keys() - {"task"} or "name" in changes.get("task", {}):
        raise InputError("replay can change only the task's settings: --set task.KEY=VALUE.")
    config = merge(saved.manifest.settings)
    original = resolve(config, components)
    # Given as an object, the run's task yields to a preset; spelled out, its values would not.
    config["task"] = {"name": original.task.name}
    changed = resolve(merge(config, changes), [original.task, *components])
    before, after = (each.task.interface()[:2] for each in (original, changed))
    if before != after:
        raise InputError(
            f"With these settings the task has {after[0]} inputs and {after[1]} outputs, "
            f"but the champion has {before[0]} and {before[1]}."
        )
    return changed


def _check_trace_path(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write the trace to {path}: name a file in a folder that exists.")
    if path.name in FILES and (path.parent / RUN).exists():
        raise InputError(f"{path} is part of a run. Choose another name for the trace.")


def _write_trace(path: Path, columns: Mapping[str, Array]) -> None:
    rows = enumerate(zip(*(column.tolist() for column in columns.values()), strict=True))
    lines = [",".join(["step", *columns]), *(",".join(map(repr, (n, *row))) for n, row in rows)]
    write_atomically(path, "\n".join([*lines, ""]).encode())
