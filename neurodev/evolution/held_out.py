"""A champion's held-out exam, with its plasticity and without."""

import math
from typing import NamedTuple

from neurodev.contracts.editing import EDIT_KINDS, SILENT
from neurodev.engine.lifetimes import Lifetimes
from neurodev.evolution.evaluator import Process, Request
from neurodev.experiment.experiment import Experiment
from neurodev.results.runs import LifetimeChanges
from neurodev.storage.state import Champion

HELD_OUT = "held out"  # the occasion of that exam


class HeldOut(NamedTuple):
    """A score is None if it is not finite. The last two are None too if no rule may act."""

    score: float | None = None
    frozen: float | None = None
    changes: LifetimeChanges | None = None


def examine_held_out(champion: Champion, experiment: Experiment) -> Process[HeldOut]:
    """The frozen lifetimes have the same cases and the same draws."""
    exam = experiment.task.held_out(experiment.cases)
    request = Request.examining(champion.genome[None], exam, experiment.run.seed, HELD_OUT)
    plastic = yield request
    score = finite(plastic.measure(exam.measure)[0])
    if len(experiment.rules) == len(experiment.shams):
        return HeldOut(score)
    frozen = yield request._replace(frozen=True)
    return HeldOut(score, finite(frozen.measure(exam.measure)[0]), _changes(plastic))


def finite(number: float | None) -> float | None:
    return float(number) if number is not None and math.isfinite(number) else None


def _changes(lifetimes: Lifetimes) -> LifetimeChanges:
    live_edits = lifetimes.tallies[0, :, :SILENT].mean(axis=0).tolist()
    return LifetimeChanges(
        share_changed=float((lifetimes.acted != 0).mean()),
        live_edits=dict(zip(EDIT_KINDS, live_edits, strict=True)),
        weight_change=finite(lifetimes.weight_change.mean()),
        wiring_change=float(lifetimes.wiring_change.mean()),
        steps=float(lifetimes.steps.mean()),
    )
