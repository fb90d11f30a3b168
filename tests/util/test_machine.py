"""What is assumed of the machine: its limits, its locks, its signals and its TeX."""

import shutil
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import psutil
import pytest

from neurodev import Blueprint, InputError, Outcomes
from neurodev.output.report.latex import latex
from neurodev.util import machine
from neurodev.util.files import locked
from neurodev.util.tables import Table
from support import builtin

GIGABYTE = 2**30


@pytest.fixture
def job(monkeypatch):
    """A process with 8 cores, in control groups that the test writes."""
    monkeypatch.setattr(machine, "_MEMBERSHIPS", Path("cgroup"))
    monkeypatch.setattr(machine, "_CONTROL_GROUPS", Path("fs"))
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8))

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(f"{text}\n")

    return write


LIMITED = {
    "nested v2": {
        "cgroup": "0::/slurm/job/step",
        "fs/slurm/job/step/memory.max": "max",
        "fs/slurm/job/step/cpu.max": "max 100000",
        "fs/slurm/job/memory.max": GIGABYTE,
        "fs/slurm/cpu.max": "250000 100000",
    },
    "v1": {
        "cgroup": "4:memory:/job/step\n3:cpu,cpuacct:/job\n2:pids:/other",
        "fs/memory/job/step/memory.limit_in_bytes": 2**63 - 4096,
        "fs/memory/job/memory.limit_in_bytes": GIGABYTE,
        "fs/cpu/job/cpu.cfs_quota_us": 300000,
        "fs/cpu/job/cpu.cfs_period_us": 100000,
        "fs/cpu/cpu.cfs_quota_us": -1,
        "fs/cpu/cpu.cfs_period_us": 100000,
    },
    "a container that sees only its own group": {
        "cgroup": "0::/docker/abc",
        "fs/memory.max": GIGABYTE,
        "fs/cpu.max": "300000 100000",
    },
}


@pytest.mark.parametrize("kind", LIMITED)
def test_control_groups_limit_cores_and_memory(kind, job):
    assert (machine.count_workers(None), machine.memory_bytes()) == (
        8,
        psutil.virtual_memory().total,
    )
    job(LIMITED[kind])
    assert (machine.count_workers(None), machine.memory_bytes()) == (3, GIGABYTE)


@pytest.mark.parametrize(
    "memory", [{"MEM_PER_NODE": 1024}, {"MEM_PER_CPU": 256, "CPUS_ON_NODE": 4}]
)
def test_slurm_limits_them_without_control_groups(memory, job, monkeypatch):
    for name, value in {"CPUS_PER_TASK": 3, **memory}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert (machine.count_workers(None), machine.memory_bytes()) == (3, GIGABYTE)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("cma-es", {"population": 2000}), ("sane", {"neurons": 20_000, "blueprints": 2000})],
)
def test_a_large_population_takes_memory_in_proportion(name, settings):
    space = builtin("dense").replace(hidden=[50]).space(Blueprint(2, 1, 1.0))
    search, state = builtin(name).replace(**settings), {}
    genomes = search.ask(state, space, np.random.default_rng(0))
    tracemalloc.start()
    search.tell(state, genomes, Outcomes(genomes[:, 0], genomes[:, :0], genomes[:, 0] > 0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * genomes.nbytes


CONTENDER = """
import os, pathlib
from neurodev.util.files import locked
for _ in range(400):
    with locked(pathlib.Path(".lock"), 60):
        os.mkdir("inside")
        os.rmdir("inside")
"""


def test_a_lock_has_one_holder_and_its_message_names_the_way_out():
    contenders = [subprocess.Popen([sys.executable, "-c", CONTENDER]) for _ in range(3)]
    assert [each.wait() for each in contenders] == [0, 0, 0]
    with locked(Path("x.lock")), pytest.raises(InputError, match=r"delete x\.lock"):
        locked(Path("x.lock")).__enter__()


INTERRUPT_AN_IMPORT = """
import signal, sys

class Interrupter:
    def find_spec(self, name, *_):
        if name == {module!r}:
            signal.raise_signal({number})

sys.meta_path.insert(0, Interrupter())
from neurodev.cli import main
main()
"""


@pytest.mark.parametrize(
    ("module", "number"),
    [("typer", signal.SIGINT), ("numpy", signal.SIGTERM), ("numba", signal.SIGINT)],
)
def test_ctrl_c_at_start_up_gives_one_line(module, number):
    program = INTERRUPT_AN_IMPORT.format(module=module, number=int(number))
    command = [sys.executable, "-c", program, "run", "--encoding", "dense", "--task", "noise"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (
        130,
        "Interrupted. Nothing that was saved is lost.",
    )


NAMES = ["Hebb η=0.1, Δw ≤ µ", "plasticité опыт 日本", "_%&$x^2$\\[", "prune-grow+modulated+rewire"]
WIDE_AND_LONG = Table(
    ["measure", *NAMES * 3], [[name, *["1,230 (567 to 8,900)"] * 12] for name in NAMES * 20]
)


def test_latex_spells_out_what_pdflatex_has_no_letter_for():
    text = latex(WIDE_AND_LONG).decode()
    assert r"Hebb $\eta$=0.1, $\Delta$w $\leq$ $\mu$" in text
    assert {sign for sign in text if not sign.isascii()} == {"é"}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX, with booktabs")
def test_a_latex_table_compiles_and_fits_the_page():
    Path("table.tex").write_bytes(latex(WIDE_AND_LONG))
    paper = (
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", paper], capture_output=True)
    assert (done.returncode, b"Overfull" in done.stdout) == (0, False), done.stdout
