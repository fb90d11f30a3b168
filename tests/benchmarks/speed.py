"""Time neurodev beside a JAX peer: one core, back to back, the median of several rounds.

    taskset -c 0 python tests/benchmarks/speed.py --peer "PEER_PYTHON peer_jax.py" [WORKLOAD...]

docs/performance.md describes the workloads and what the peer must print. Unix only.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

POLE = "--task double-pole --set task.steps=1000"
POLE += " --set task.angle_limit=1e12 --set task.track_limit=1e12"
ABCD = "--encoding dense --plasticity abcd --set abcd.scope=synapse"
GRID = "--encoding cgpann --set encoding.rows=1 --set encoding.columns=100"
# neurodev's options, its budget, the peer's workload, and the precision if only one is timed.
THROUGHPUT = {
    "static": (f"--encoding dense --set encoding.hidden=[8] {POLE}", 200_000, "pole", None),
    "cgp": (f"{GRID} {POLE}", 30_000, "pole", "float64"),
    "plastic": (f"{ABCD} --set encoding.hidden=[16] {POLE}", 200_000, "plastic", None),
    "large": (f"{ABCD} --set encoding.hidden=[64,32] --task noise", 5000, "large", None),
}


def measure(command, **environment):
    """The command's JSON, with its wall time and peak memory."""
    began = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"failed: {shlex.join(command)}"
    return json.loads(output) | {"wall": time.perf_counter() - began, "mb": usage.ru_maxrss / 1024}


def ours(options, **environment):
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "neurodev", "run", "--workers=1", "--json", "--out", out]
        return measure([*command, *options.split()], **environment)


def report(label, pairs, unit, runs):
    mine, theirs = (median(side) for side in zip(*pairs, strict=True))
    ratio, peak = median(a / b for a, b in pairs), max(run["mb"] for run in runs)
    print(
        f"{label:18} neurodev {mine:6.3g}, peer {theirs:6.3g} {unit}: {ratio:.2f}x, {peak:.0f} MB",
        flush=True,
    )


def throughput(name, peer, rounds):
    options, budget, workload, fixed = THROUGHPUT[name]
    for precision in [fixed] if fixed else ["float64", "float32"]:
        command = f"{options} --search random --keep-going --set engine.precision={precision}"
        ours(f"{command} --budget 2000")  # compiles
        pairs, runs = [], []
        for _ in range(rounds):
            theirs = measure([*peer, workload, "--dtype", precision])
            runs.append(ours(f"{command} --budget {budget}"))
            pairs.append(
                (runs[-1]["steps"] / runs[-1]["seconds"] / 1e6, theirs["steps_per_s"] / 1e6)
            )
        report(f"{name} {precision}", pairs, "M steps/s", runs)


def evolve(peer, rounds):
    pairs, runs = {"cold": [], "warm": []}, {"cold": [], "warm": []}
    for seed in range(rounds):
        with tempfile.TemporaryDirectory() as cache:
            for state in pairs:
                theirs = measure(
                    [*peer, "evolve", f"--seed={seed}", "--cache", str(Path(cache, "peer"))]
                )
                run = ours(
                    f"--encoding pcgpann --task double-pole --seed {seed}", NEURODEV_CACHE=cache
                )
                pairs[state].append((run["wall"], theirs["wall"]))
                runs[state].append(run)
    for state in pairs:
        report(f"evolve {state}", pairs[state], "s", runs[state])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=[*THROUGHPUT, "evolve"])
    parser.add_argument("--peer", type=shlex.split, required=True)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for name in arguments.workloads:
        if name == "evolve":
            evolve(arguments.peer, arguments.rounds)
        else:
            throughput(name, arguments.peer, arguments.rounds)
