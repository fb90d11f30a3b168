"""How many solved champions are below their target on 5,000 fresh lifetimes, and at what cost?

python tests/benchmarks/solutions.py [RUNS] [NAME ...]
"""

import math
import sys
import tempfile

import numpy as np

import neurodev as nd
from neurodev.evolution.saved_champion import SavedChampion

LIFETIMES = 5000
NOISY = {
    "target-finding": {"encoding": "direct", "plasticity": "none"},
    "bee-foraging": {"encoding": "direct", "plasticity": "modulated"},
    "dangerous-foraging": {"encoding": "direct", "plasticity": "none"},
    "light-switch": {"encoding": "dense", "plasticity": "none"},
    "classification": {"encoding": "dense", "plasticity": "chalmers", "preset": "chalmers1990"},
    "sequence": {"encoding": "map", "plasticity": "modulated"},
    "skinner-box": {"encoding": "map", "plasticity": "modulated"},
    "t-maze": {"encoding": "direct", "plasticity": "modulated"},
    "double-t-maze": {"encoding": "direct", "plasticity": "modulated"},
    "single-pole": {"encoding": "cgpann", "plasticity": "random-rewire"},
    "double-pole": {"encoding": "pcgpann", "plasticity": "structural-mutation"},
    "gym:CartPole-v1": {"encoding": "dense", "plasticity": "none"},
    "gym:Acrobot-v1": {"encoding": "dense", "plasticity": "none"},
}


def is_below_target(folder):
    champion = SavedChampion.open(folder)
    goal = champion.experiment.task.goal(champion.experiment.cases)
    repeats = math.ceil(LIFETIMES / len(goal.exam.cases))
    exam = goal.exam._replace(cases=np.tile(goal.exam.cases, (repeats, 1)))
    return champion.examine(exam).mean() < goal.target


def measure(task, runs):
    chosen = dict(NOISY[task])
    settings = {"preset": chosen.pop("preset")} if "preset" in chosen else {}
    solved = below = confirmations = lifetimes = 0
    for seed in range(runs):
        with tempfile.TemporaryDirectory() as out:
            run = nd.run(task=task, seed=seed, settings=settings, workers=1, out=out, **chosen)
            solved += run.solved
            below += run.solved and is_below_target(run.out)
        confirmations += run.confirmations
        lifetimes += run.lifetimes
    print(
        f"{task:20} solved {solved:3} of {runs}, below the target {below}; "
        f"confirmations are {confirmations / lifetimes:.0%} of {lifetimes // runs:,} lifetimes",
        flush=True,
    )


if __name__ == "__main__":
    for name in sys.argv[2:] or NOISY:
        measure(name, int(sys.argv[1]) if sys.argv[1:] else 20)
