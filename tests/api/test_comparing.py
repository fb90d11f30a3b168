"""Studies in this process: their results, and what running again does."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

import neurodev
from neurodev import InputError
from neurodev.study import scheduler
from support import Grow, Ramp, saved_state, study_state

POLE = {
    "encoding": "pcgpann",
    "task": "single-pole",
    "settings": {"task.steps": 3000, "task.starts": "random"},
}


def compare(**options):
    return neurodev.compare(**{"workers": 1, "report": False, "out": "study", **options})


@pytest.mark.parametrize(
    "options",
    [
        {**POLE, "budget": 400},
        {"encoding": "dense", "task": "skinner-box", "plasticity": "modulated", "budget": 90},
    ],
)
def test_runs_that_share_lanes_and_pause_equal_runs_on_their_own(options, monkeypatch):
    result = compare(runs=12, seed=5, **options)
    monkeypatch.setattr(scheduler, "JOB_SECONDS", 0.002)
    compare(runs=12, seed=5, out="paused", **options)
    assert study_state("study") == study_state("paused")
    runs = result.conditions[0].runs
    assert [run.seed for run in runs] == list(range(5, 17))
    for run in runs[::4]:
        assert saved_state(neurodev.run(seed=run.seed, **options).out) == saved_state(run.out)


class EditedGrow(Grow):
    def change(self, synapse, genes):
        return 2 * genes.rate


RAMP = {"encoding": "dense", "task": Ramp(), "budget": 60, "components": [Ramp(), Grow()]}


def test_the_verdict_names_the_winner_what_is_open_and_a_weak_control():
    result = compare(plasticity=["none", "grow", "sham:grow"], runs=8, **RAMP)
    assert [each.changes for each in result.conditions] == ["none", "weights", "none"]
    assert [each.success_rate.value for each in result.conditions] == [0, 1, 0]
    assert [test.significant for test in result.tests] == [True, False, True]
    assert result.verdict["ramp"][:3] == [
        "'grow' solves the task sooner or more often than 'none' [which takes at least 15 times "
        "the evaluations] and 'sham:grow' [which takes at least 15 times the evaluations].",
        "The study cannot tell whether 'none' and 'sham:grow' differ: the runs do not bound the "
        "ratio of evaluations.",
        "Champions that used their plasticity: 'grow' 100%.",
    ]
    assert sum("below the task's naive score" in line for line in result.verdict["ramp"]) == 2
    json.dumps(asdict(result), default=str, allow_nan=False)


def test_keep_going_tests_held_out_scores_and_a_sum_of_rules_gets_its_interaction():
    rules = ["none", "grow", "random-rewire", "grow+random-rewire"]
    result = compare(plasticity=rules, runs=6, keep_going=True, **RAMP)
    assert (result.measure, {run.evaluations for c in result.conditions for run in c.runs}) == (
        "held_out",
        {60},
    )
    none, grow, rewire, both = (each.held_out.value for each in result.conditions)
    assert result.tests[0].difference.value == pytest.approx(none - grow)
    assert result.tests[-1].conditions == [rules[3], *rules[1:3], "none"]
    assert result.tests[-1].difference.value == pytest.approx(both - grow - rewire + none)


def stamps():
    return {path: path.stat().st_mtime_ns for path in Path("study").glob("runs/*/*/*")}


def test_running_again_adds_only_what_is_new():
    assert not compare(plasticity="none", runs=3, **RAMP).exploratory
    before = stamps()
    added = compare(plasticity="grow", **RAMP)
    assert ([len(each.runs) for each in added.conditions], added.exploratory) == ([3, 3], False)
    more = compare(plasticity=["none", "grow"], runs=5, **RAMP)
    assert ([len(each.runs) for each in more.conditions], more.exploratory) == ([5, 5], True)
    assert "exploratory" in more.notes[0]
    assert stamps().items() > before.items()
    compare(plasticity=["none", "grow"], runs=5, out="at once", **RAMP)
    assert study_state("study") == study_state("at once")


def test_a_larger_budget_reaches_every_condition(monkeypatch):
    compare(plasticity=["none", "hebbian"], runs=3, **POLE, budget=20)
    assert neurodev.resume("study", budget=90, workers=1).exploratory
    compare(plasticity=["none", "hebbian"], runs=3, **POLE, budget=90, out="at once")
    assert study_state("study") == study_state("at once")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"settings": {"encoding.hidden": [2]}}, r"ran with encoding.hidden=\[8\]"),
        ({"task": Ramp(updates=2), "plasticity": "hebbian"}, "other task settings"),
        ({"seed": 1}, "seed is 0"),
        ({"keep_going": True}, "measure is evaluations_to_solve"),
        ({"budget": 59}, "budget of 60"),
        ({"rerun": "grew"}, "Did you mean 'grow'"),
    ],
)
def test_other_settings_are_never_pooled(change, message):
    compare(plasticity="grow", runs=2, **RAMP)
    before = stamps(), Path("study/study.json").read_text()
    with pytest.raises(InputError, match=message):
        compare(**{"plasticity": "grow", **RAMP, **change})
    assert (stamps(), Path("study/study.json").read_text()) == before


def test_after_a_rule_is_edited_each_command_says_so_and_one_condition_can_be_rerun():
    old = compare(plasticity=["none", "grow"], runs=2, **RAMP)
    edited = [Ramp(), EditedGrow()]
    baselines = {k: v for k, v in stamps().items() if "none" in str(k)}
    options = {**RAMP, "plasticity": ["none", "grow"], "components": edited}
    with pytest.raises(InputError, match=r"code of grow has changed.*--rerun grow"):
        compare(**options)
    with pytest.raises(InputError, match="code of grow has changed"):
        neurodev.resume("study", components=edited)
    with pytest.raises(InputError, match="code of grow has changed"):
        compare(**{**options, "plasticity": "none", "runs": 3})
    assessed = neurodev.assess("study", components=edited)
    assert (assessed.changed_components, {run.condition for run in assessed.runs}) == (
        ["grow"],
        {"none"},
    )

    new = compare(**options, rerun="grow")
    assert new.conditions[1].runs[0].fitness != old.conditions[1].runs[0].fitness
    assert stamps().items() > baselines.items()
    assert len(list(Path("study/superseded").glob("*/runs/seed-*/result.json"))) == 2


def test_tuning_gives_each_condition_the_same_runs_on_other_seeds():
    tune = {"search.founders": [1, 30], "hebbian.max_rate": [1e-9, 1]}
    result = compare(
        plasticity=["grow", "hebbian"], runs=2, tune=tune, settings={"tuning_runs": 8}, **RAMP
    )
    for folder in Path("study/tuning").iterdir():
        seeds = [json.loads(path.read_text())["seed"] for path in folder.glob("*/*/result.json")]
        assert (len(seeds), min(seeds)) == (8, 10**9)
    assert "hebbian" not in result.conditions[0].tuned
    assert result.conditions[1].tuned.endswith("hebbian.max_rate=1")
    assert (
        json.loads((result.conditions[1].runs[0].out / "run.json").read_text())["settings"][
            "hebbian"
        ]["max_rate"]
        == 1
    )


class Fragile(Ramp):
    """Its Python code fails in the lifetimes of some runs."""

    interpreted = True

    def cases(self, rng):
        return rng.random((1, 1))

    def start(self, case, random):
        if case[0] > 0.7 and random.state[0]:
            raise ZeroDivisionError("a bad case")
        return 0.0, 0.0


def test_a_crashed_run_is_not_an_unsolved_one_and_the_others_finish():
    result = compare(encoding="dense", task=Fragile(), runs=8, budget=5)
    (condition,) = result.conditions
    assert 0 < len(condition.crashed) < 8 == len(condition.runs)
    assert result.complete
    assert [note for note in result.notes if "a bad case" in note] == [
        f"{len(condition.crashed)} runs crashed: {condition.crashed[0].error}"
    ]
    assert "Traceback" in condition.crashed[0].out.with_suffix(".crash.txt").read_text()
    for run in condition.finished:
        assert saved_state(
            neurodev.run("dense", Fragile(), seed=run.seed, budget=5).out
        ) == saved_state(run.out)
    for run in condition.crashed:
        with pytest.raises(neurodev.PluginError, match="a bad case"):
            neurodev.run("dense", Fragile(), seed=run.seed, budget=5)


def test_part_of_a_study_gets_no_verdict():
    result = compare(plasticity=["none", "grow"], runs=6, shard="1/2", **RAMP)
    assert (result.complete, result.tests, [each.unfinished for each in result.conditions]) == (
        False,
        [],
        [3, 3],
    )
    assert result.verdict["ramp"][0].startswith("No verdict")


def test_a_run_that_was_extended_on_its_own_is_not_pooled():
    run = compare(runs=2, **RAMP).conditions[0].runs[0]
    neurodev.resume(run.out, budget=99, components=[Ramp()])
    with pytest.raises(InputError, match="larger budget than the other runs"):
        compare(runs=2, **RAMP)
