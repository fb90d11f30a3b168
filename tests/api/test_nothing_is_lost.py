"""Outputs, default folders, mistyped numbers and reports: nothing of the user's is lost."""

import json
import os
import shutil
import threading
from pathlib import Path

import pytest

import neurodev
from neurodev import InputError, Interrupted
from neurodev.study import scheduler
from support import cli, saved_state, study_state

POLE = {"encoding": "dense", "task": "double-pole", "settings": {"task.steps": 100}}
STUDY = {**POLE, "plasticity": ["none", "hebbian"], "workers": 1, "out": "study", "runs": 2}


def interrupt_after(events):
    def listener(event):
        nonlocal events
        if (events := events - 1) < 0:
            raise KeyboardInterrupt

    return listener


def test_an_output_replaces_other_content_only_by_force():
    out = neurodev.run(**POLE, budget=5).out
    Path("mine").write_text("mine")
    Path("link").symlink_to("mine")
    for write in (
        lambda **force: neurodev.export(out, out="link", **force),
        lambda **force: neurodev.replay(out, trace="link", **force),
    ):
        before = Path("mine").read_text()
        with pytest.raises(InputError, match="--force"):
            write()
        assert Path("mine").read_text() == before
        write(force=True)
        write()  # the same content again
        assert (Path("link").is_symlink(), Path("mine").read_text() == before) == (True, False)
    assert cli("export", out, "--out", "mine").returncode == 2
    assert cli("export", out, "--out", "mine", "--force").returncode == 0


def test_an_output_goes_through_a_pipe_and_a_device():
    out, received = neurodev.run(**POLE, budget=5).out, []
    os.mkfifo("pipe")
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_text()))
    reader.start()
    text = neurodev.export(out, out="pipe").text
    reader.join()
    assert (received, Path("pipe").is_fifo()) == ([text], True)
    assert cli("replay", out, "--trace", "/dev/stdout").stdout.startswith("step,x,")


def test_two_study_files_never_share_a_default_folder():
    rules = {"a/study": "none", "b/study": "hebbian", "опыт": "none", "контроль": "hebbian"}

    def folder_of(name):
        study = neurodev.compare(f"{name}.toml", workers=1, report=False)
        assert [each.name for each in study.conditions] == [rules[name]]
        return study.out

    for name, rule in rules.items():
        Path(name).parent.mkdir(exist_ok=True)
        text = f'encoding="dense"\ntask="single-pole"\nruns=1\nbudget=3\nplasticity="{rule}"'
        Path(f"{name}.toml").write_text(text)
    folders = list(map(folder_of, rules))
    assert (len(set(folders)), folders[0]) == (4, Path("studies/study"))
    assert list(map(folder_of, reversed(rules))) == folders[::-1]
    Path("b").rename("c")
    rules["c/study"] = "hebbian"
    assert folder_of("c/study") == folders[1]


def test_a_mistyped_budget_of_a_run_can_be_taken_back():
    neurodev.run(**POLE, budget=50, out="run")
    finished = saved_state("run")
    with pytest.raises(Interrupted):
        neurodev.resume("run", budget=10**9, listener=interrupt_after(40))
    assert neurodev.resume("run", budget=50).evaluations == 50
    assert saved_state("run") == finished
    for budget in (80, 300, 80, 200):
        neurodev.resume("run", budget=budget)
        assert saved_state("run") == saved_state(neurodev.run(**POLE, budget=budget).out)


def test_a_first_budget_that_was_too_large_can_be_lowered():
    with pytest.raises(Interrupted):
        neurodev.run(**POLE, budget=10**9, out="run", listener=interrupt_after(40))
    neurodev.resume("run", budget=50)
    assert saved_state("run") == saved_state(neurodev.run(**POLE, budget=50).out)


@pytest.mark.parametrize("typo", [{"budget": 10**9}, {"runs": 5000}])
def test_a_mistyped_number_of_a_study_can_be_taken_back(typo, monkeypatch):
    options = {**STUDY, "budget": 50, "keep_going": True, "report": False}
    first, finished = neurodev.compare(**options), study_state("study")
    monkeypatch.setattr(scheduler, "JOB_SECONDS", 0.05)
    with pytest.raises(Interrupted):
        neurodev.compare(**options | typo, listener=interrupt_after(4))
    assert len(list(Path("study").rglob("result.json"))) >= len(finished)
    again = neurodev.compare(**options)
    assert (again.conditions, again.tests, again.exploratory) == (
        first.conditions,
        first.tests,
        False,
    )
    assert study_state("study").items() >= finished.items()
    assert any("kept, not counted" in note for note in again.notes)


def test_a_report_holds_nothing_superseded_and_loses_no_edit():
    neurodev.compare(**STUDY, budget=9, report=False)
    tables = Path(neurodev.report("study", assess=True).page.parent, "tables")
    (tables / "notes.csv").write_text("mine")
    (tables / "runs.csv").write_text("edited")
    neurodev.report("study")
    assert not (tables / "measures.csv").exists()
    assert (tables / "notes.csv").read_text() == "mine"
    assert [path.read_text() for path in Path("study/superseded").rglob("*.csv")] == ["edited"]

    neurodev.compare(**STUDY, budget=9, rerun="hebbian", report=False)
    assert [path.name for path in tables.parent.rglob("[!.]*.*")] == ["notes.csv"]


def test_a_label_that_names_a_budget_stays_true():
    neurodev.compare(**STUDY, sweep={"budget": [5, 9]}, report=False)
    with pytest.raises(InputError, match="compares budgets"):
        neurodev.resume("study", budget=20)


@pytest.mark.parametrize("other", ["hebbian/seed-0", "none/seed-1"])
def test_a_result_of_another_run_is_refused(other):
    neurodev.compare(**STUDY, budget=9, report=False)
    runs = "study/runs/double-pole-"
    shutil.copy(f"{runs}{other}/result.json", f"{runs}none/seed-0")
    with pytest.raises(InputError, match="belongs to another run"):
        neurodev.report("study")


def without_each_key(content):
    """Copies of a JSON document that each lack one key. Of a list, the first entry is varied."""
    if isinstance(content, list) and content:
        yield from ([first, *content[1:]] for first in without_each_key(content[0]))
    if isinstance(content, dict):
        for key, value in content.items():
            yield {k: v for k, v in content.items() if k != key}
            yield from ({**content, key: less} for less in without_each_key(value))


@pytest.mark.parametrize(
    "name", ["study.json", "runs/*none/seed-0/result.json", "runs/*none/seed-0/run.json"]
)
def test_a_missing_key_gets_a_message_or_does_not_matter(name):
    options = {**STUDY, "task": "noise", "settings": {"task.steps": 2, "task.inputs": 1}}
    options |= {"budget": 1, "report": False}
    whole = neurodev.compare(**options)
    (path,), refused = Path("study").glob(name), 0
    for damaged in without_each_key(json.loads(path.read_text())):
        path.write_text(json.dumps(damaged))
        try:
            assert neurodev.compare(**options).tests == whole.tests
        except InputError as error:
            assert "study" in str(error)
            refused += 1
    assert refused > 15
