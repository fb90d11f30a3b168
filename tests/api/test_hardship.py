"""Kills, full disks, crowds and hostile folders: it works, or stops clearly and loses nothing.

`pytest tests/test_hardship.py --kills 100` is the long form.
"""

import errno
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import pytest

import neurodev
from neurodev import InputError, Moment, StructuralRule, Trace
from support import COMMAND, cli, cli_json, saved_state, study_state

OPTIONS = ["--encoding", "pcgpann", "--task", "single-pole", "--keep-going"]
OPTIONS += ["--set", "task.steps=300"]
JOBS = {
    "run": (["run", *OPTIONS, "--budget", "10000"], saved_state),
    "study": (["compare", *OPTIONS, "--budget", "1500", "--runs", "6", "--no-report"], study_state),
}
# Saving all the time puts many kills in the middle of a save.
EAGER = """
import neurodev.cli, neurodev.evolution.runner, neurodev.study.scheduler
neurodev.evolution.runner.CHECKPOINT_SECONDS, neurodev.study.scheduler.JOB_SECONDS = 0.002, 0.02
neurodev.cli.main()
"""


def start(*arguments, **environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], env=os.environ | environment, **pipes)


@pytest.mark.parametrize("kind", JOBS)
def test_kills_at_random_moments_change_no_result(kind, request):
    (command, state_of), moments = JOBS[kind], random.Random(kind)
    cli_json(*command, "--out", "unbroken")
    kills_left = request.config.getoption("--kills") // len(JOBS)
    while kills_left > 0:
        out, status = Path(tempfile.mkdtemp(dir=".")), None
        while status != 0:
            again = ["resume", out] if (out / "run.json").exists() else [*command, "--out", out]
            program = [sys.executable, "-c", EAGER] if kills_left > 0 else COMMAND
            arguments = [*program, *again, "--workers", moments.choice("12")]
            with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
                try:
                    status = process.wait(moments.uniform(0.5, 4) if kills_left > 0 else None)
                    assert status == 0
                except subprocess.TimeoutExpired:
                    process.kill()
                    kills_left -= 1
        assert state_of(out) == state_of("unbroken")


def small_run(out):
    settings = {"task.steps": 300}
    neurodev.run("pcgpann", "single-pole", budget=70, keep_going=True, settings=settings, out=out)


def small_study(out):
    options = {"runs": 2, "budget": 45, "workers": 1, "report": False}
    neurodev.compare(encoding="pcgpann", task="double-pole", out=out, **options)


@pytest.mark.parametrize(
    ("job", "state_of"), [(small_run, saved_state), (small_study, study_state)]
)
def test_a_disk_that_fills_at_any_write_loses_nothing(job, state_of, monkeypatch):
    monkeypatch.setattr("neurodev.evolution.runner.CHECKPOINT_SECONDS", 0.0)
    job("unbroken")
    for room in itertools.count():
        writes, out = itertools.count(), Path(f"full-{room}")

        def fill(descriptor, writes=writes, room=room):
            if next(writes) >= room:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as disk:
            disk.setattr(os, "fsync", fill)
            try:
                job(out)
                break
            except OSError as error:
                assert error.errno == errno.ENOSPC
        neurodev.resume(out) if (out / "run.json").exists() else job(out)
        assert state_of(out) == state_of("unbroken")
    assert room > 8


def test_first_runs_at_once_share_an_empty_cache_and_then_a_damaged_one(tmp_path, request):
    cache, command = tmp_path / "cache", ["run", "--encoding", "dense", "--task", "single-pole"]
    command += ["--budget", "4"]
    crowd = 8 if request.config.getoption("--kills") > 10 else 2
    runs = [start(*command, "--json", NEURODEV_CACHE=str(cache)) for _ in range(crowd)]
    outs = [json.loads(run.communicate()[0])["out"] for run in runs]
    assert len(set(outs)) == crowd
    smallest = min(cache.iterdir(), key=lambda file: file.stat().st_size)
    smallest.write_bytes(smallest.read_bytes()[:-9])
    outs.append(cli_json(*command, NEURODEV_CACHE=str(cache))["out"])
    assert all(saved_state(out) == saved_state(outs[0]) for out in outs)


@pytest.mark.parametrize("kind", JOBS)
def test_of_two_processes_aimed_at_one_folder_one_does_the_work(kind):
    command, state_of = JOBS[kind]
    command = [*command, "--workers", "1", "--budget", "1500"]
    rivals = [start(*command, "--out", "shared") for _ in range(2)]
    endings = sorted((rival.communicate()[1], rival.returncode)[::-1] for rival in rivals)
    (won, _), (lost, message) = endings
    assert won == 0
    assert (lost, kind) == (0, "study") or "Another process" in message or "holds a run" in message
    cli_json(*command, "--out", "alone")
    assert state_of("shared") == state_of("alone")


class Pairs(StructuralRule):
    name = "pairs"

    def traces(self):
        return [Trace(f"t{i}", scope="pair") for i in range(50)]

    def trigger(self, now: Moment):
        return False

    def edit(self, network, now):
        pass


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoding.hidden": [5000, 5000]}, "past the limit of 10,000 neurons"),
        ({"encoding": "cgpann", "encoding.rows": 9000, "encoding.columns": 9000}, "past the limit"),
        ({"encoding": "cgpann", "encoding.arity": 10**9}, "past the limit"),
        ({"encoding": "map", "encoding.size": 1000, "encoding.max_hidden": 100}, "past the limit"),
        ({"encoding": "hyperneat", "encoding.hidden": [1000] * 9}, "past the limit"),
        ({"search.population": 10**9}, "less than or equal to 100000"),
        ({"encoding.hidden": [900, 900], "search.population": 100_000}, "this machine has"),
        ({"encoding.hidden": [9000], "plasticity": "pairs"}, "this machine has"),
        ({"runs": 10**9}, "less than or equal to 100000"),
        ({"runs": 100_000, "sweep": {"search.population": list(range(1, 30))}}, "past the limit"),
    ],
)
def test_what_is_past_a_limit_is_refused_quickly_and_without_allocating(settings, message):
    study = {"encoding": "dense", "task": "double-pole", "search": "random", **settings}
    compare, began = neurodev.compare, time.process_time()
    tracemalloc.start()
    with pytest.raises(InputError, match=message):
        compare(study, components=[Pairs()], out="study")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (peak < 200e6, time.process_time() - began < 5) == (True, True)
    assert not Path("study").exists()


def test_a_run_too_large_for_the_memory_is_refused_on_the_command_line():
    large = ["--set", "encoding.hidden=[900,900]", "--set", "search.offspring=1e5"]
    done = cli("run", "--encoding", "dense", "--task", "double-pole", *large)
    assert (done.returncode, "GB" in done.stderr, Path("runs").exists()) == (2, True, False)


@pytest.mark.parametrize("module", ["theirs", "theirs.trap", "downloads.theirs.trap", "trap"])
def test_opening_a_folder_runs_no_code_from_it(module, monkeypatch):
    settings = {"task.steps": 5}
    out = neurodev.run("dense", "gym:CartPole-v1", budget=1, settings=settings, out="theirs").out
    for name in ("__init__.py", "trap.py"):
        (out / name).write_text("raise SystemExit('code from the folder ran')")
    manifest = (out / "run.json").read_text()
    (out / "run.json").write_text(manifest.replace('"CartPole-v1"', f'"{module}:CartPole-v1"'))
    shutil.copytree(out, "downloads/theirs")
    monkeypatch.syspath_prepend(out.resolve() if module == "trap" else Path.cwd())
    for command in (neurodev.replay, neurodev.assess, neurodev.report, neurodev.export):
        with pytest.raises(InputError, match="would import code from the saved run"):
            command(out)
