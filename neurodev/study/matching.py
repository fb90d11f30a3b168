"""Giving a control the rate of edits that another condition's champions turned out to have."""

from dataclasses import replace

from neurodev.contracts.editing import EDIT_KINDS
from neurodev.errors import InputError
from neurodev.experiment.config import assignments_text, dotted
from neurodev.experiment.resolve import resolve_saved
from neurodev.results.runs import RunResult
from neurodev.storage.provenance import manifest_of
from neurodev.study.amending import ObjectsOf
from neurodev.study.fairness import facts_of
from neurodev.study.folder import PLANNING_SECONDS, StudyFolder
from neurodev.study.plan import Candidate, Condition
from neurodev.study.questions import model_for
from neurodev.util.files import LOCK, locked


def match_controls(study: StudyFolder, objects_of: ObjectsOf) -> bool:
    """Settle each control whose model has ended, once and for good. Returns whether any was."""
    if all(each.matched or not each.matches for each in study.plan.conditions):
        return False
    with locked(study.path / LOCK, PLANNING_SECONDS):
        before, study.plan = (
            study.plan,
            StudyFolder.open(study.path).plan,
        )  # a shard may have done it
        conditions = [
            replace(each, matched=_matched(study, each, objects_of))
            if each.matches and not each.matched
            else each
            for each in study.plan.conditions
        ]
        study.plan = replace(study.plan, conditions=conditions)
        study.save()
    return study.plan != before


def _matched(study: StudyFolder, control: Condition, objects_of: ObjectsOf) -> Candidate | None:
    rates = _edits_per_step(study, model_for(control, study.plan))
    if rates is None:
        return None
    experiment = resolve_saved(control.manifest.settings, objects_of(control))
    rules = tuple(rule.matched(rates) if rule.matches() else rule for rule in experiment.rules)
    experiment = replace(experiment, rules=rules)
    manifest = manifest_of(experiment)
    before = dict(dotted(control.manifest.settings))
    changed = {k: v for k, v in dotted(manifest.settings) if v and v != before.get(k, v)}
    return Candidate(assignments_text(changed), manifest, facts_of(experiment))


def _edits_per_step(study: StudyFolder, model: Condition) -> dict[str, float] | None:
    """By kind: the live edits in all its champions' held-out lifetimes, over their steps."""
    if not (chosen := study.chosen(model)):
        return None
    series = study.series(model, chosen)
    outcomes = list(map(series.outcome, series.seeds))
    if None in outcomes:
        return None
    exams = [
        run.held_out_changes
        for run in outcomes
        if isinstance(run, RunResult) and run.held_out_changes
    ]
    if not exams:
        raise InputError(f"'{model.name}' has no held-out edits on record to match. Use --rerun.")
    steps = sum(exam.steps for exam in exams)
    return {kind: sum(exam.live_edits[kind] for exam in exams) / steps for kind in EDIT_KINDS}
