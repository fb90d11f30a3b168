"""Studies in real processes: workers, shards, Dask, and kills."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from support import COMMAND, cli_json, study_state

STUDY = ["compare", "--encoding", "pcgpann", "--task", "single-pole", "--runs", "6", "--no-report"]
STUDY += ["--plasticity", "none", "--plasticity", "rewire", "--keep-going", "--budget", "4000"]
STUDY += ["--set", "task.steps=300"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    result = cli_json(*STUDY, "--workers", 1, "--out", out)
    assert [each["name"] for each in result["conditions"]] == ["none", "rewire"]
    assert (len(result["tests"]), result["conditions"][0]["runs"][5]["seed"]) == (1, 5)
    return study_state(out)


def start(*options):
    command = [*COMMAND, *STUDY, "--out", "study", "--json", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for_runs(process):
    while not list(Path("study").glob("runs/*/*/run.json")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
    time.sleep(0.1)


def workers_of(process):
    return [
        each
        for each in psutil.Process(process.pid).children()
        if "popen_loky" in str(each.cmdline())
    ]


def test_two_workers_give_the_same_even_if_one_is_killed(unbroken):
    process = start("--workers", "2")
    wait_for_runs(process)
    workers_of(process)[0].kill()
    output, errors = process.communicate()
    assert (process.returncode, json.loads(output)["complete"]) == (0, True), errors
    assert study_state("study") == unbroken


@pytest.mark.parametrize(
    ("number", "workers"), [(signal.SIGKILL, "2"), (signal.SIGINT, "2"), (signal.SIGTERM, "1")]
)
def test_a_stopped_study_leaves_no_worker_and_resumes_to_the_same(unbroken, number, workers):
    process = start("--workers", workers)
    wait_for_runs(process)
    children = workers_of(process)
    process.send_signal(number)
    output, errors = process.communicate(timeout=20)
    if number != signal.SIGKILL:
        assert (process.returncode, json.loads(output)["complete"], "Traceback" in errors) == (
            130,
            False,
            False,
        )
    assert not [each for each in psutil.wait_procs(children, 2)[1] if each.status() != "zombie"]
    assert cli_json(*STUDY, "--out", "study")["complete"]
    assert study_state("study") == unbroken


def test_shards_started_together_give_the_same(unbroken):
    shards = [start("--shard", f"{number}/3", "--workers", "1") for number in range(3)]
    assert [(shard.communicate()[1].count("Error"), shard.returncode) for shard in shards] == [
        (0, 0)
    ] * 3
    assert study_state("study") == unbroken


def test_dask_gives_the_same_even_if_a_worker_is_killed(unbroken):
    with LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None
    ) as cluster:
        process = start("--scheduler", cluster.scheduler_address)
        wait_for_runs(process)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        output, errors = process.communicate()
    assert (process.returncode, json.loads(output)["complete"]) == (0, True), errors
    assert study_state("study") == unbroken


SCRIPT = """
import os, neurodev

class Deadly(neurodev.PythonTask):
    name = "deadly"
    size: float = neurodev.setting(1.0, "Of the reward.")

    def interface(self):
        return neurodev.Interface(1, 1, 2)

    def cases(self, rng):
        return rng.random((1, 1))

    def world(self, case, rng):
        if case[0] > 0.7 and os.getpid() != PARENT:
            os._exit(9)
        return World()

class World:
    def observe(self):
        return [1.0]

    def step(self, action):
        return action[0], False

PARENT = os.getpid()
options = {"runs": 3, "budget": 5, "workers": 2, "report": False}
result = neurodev.compare(encoding="dense", task=Deadly(), **options)
print([run.stop_reason for run in result.conditions[0].runs], result.notes)
"""


def test_a_script_without_a_main_guard_sends_its_classes_and_survives_a_run_that_kills_workers():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "'budget'" in done.stdout
    assert "'crashed'" in done.stdout
    assert "worker process died" in done.stdout


def test_a_lost_scheduler_gives_one_message_and_the_study_goes_on_later(unbroken):
    with LocalCluster(
        host="127.0.0.1", n_workers=1, threads_per_worker=1, dashboard_address=None
    ) as cluster:
        process = start("--scheduler", cluster.scheduler_address)
        wait_for_runs(process)
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in errors) == (1, False), errors
    assert "scheduler at tcp://127.0.0.1" in errors.splitlines()[-1]
    assert cli_json(*STUDY, "--out", "study")["complete"]
    assert study_state("study") == unbroken
