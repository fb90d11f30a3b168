"""Time Oja's rule from the example package beside a built-in, and on the slower paths.

pip install ./examples/rules && taskset -c 0 python tests/benchmarks/plugins.py
"""

import math
import time
from statistics import median

import numpy as np

from neurodev.evolution.evaluator import Evaluator, Request
from neurodev.experiment.config import merge
from neurodev.experiment.registry import registry
from neurodev.experiment.resolve import resolve
from neurodev_example_rules.oja import Oja

CONFIG = {
    "encoding": {"name": "dense", "hidden": [16]},
    "task": {"name": "double-pole", "steps": 1000, "angle_limit": 1e12, "track_limit": 1e12},
}
OJA, HEBBIAN = Oja(), registry().find("hebbian").component


class BuiltInOja(type(HEBBIAN)):
    """The built-in Hebbian rule, given the same arithmetic."""

    def change(self, synapse, genes):
        return genes.rate * synapse.post * (synapse.pre - synapse.post * synapse.weight)


class OjaWithIf(type(OJA)):
    def change(self, synapse, genes):
        if math.isnan(synapse.post):
            return 0.0
        return genes.rate * synapse.post * (synapse.pre - synapse.post * synapse.weight)


class InterpretedOja(type(OJA)):
    interpreted = True


def timer(rule, count):
    experiment = resolve(merge(CONFIG, {"plasticity": rule.name}), [rule])
    evaluator = Evaluator(experiment)
    genomes = experiment.space.sample(count, np.random.default_rng(0))

    def steps_per_second():
        began = time.perf_counter()
        return evaluator.live(Request.training(experiment, genomes, 0)).steps.sum() / (
            time.perf_counter() - began
        )

    steps_per_second()  # compiles
    return steps_per_second


if __name__ == "__main__":
    timers = {
        "example package": timer(OJA, 4096),
        "built-in, same arithmetic": timer(BuiltInOja(), 4096),
        "built-in hebbian": timer(HEBBIAN, 4096),
        "with if and math": timer(OjaWithIf(), 512),
        "in Python": timer(InterpretedOja(), 1),
    }
    rounds = [[measure() for measure in timers.values()] for _ in range(5)]
    for label, rates in zip(timers, zip(*rounds, strict=True), strict=True):
        print(f"{label:28}{median(rates) / 1e6:8.3g} M steps/s")
