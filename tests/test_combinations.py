"""Every encoding works with every rule on every task, third parties' too.

By default each pair of components meets at least once. `pytest --full-product` runs every triple.
"""

import itertools

import numpy as np

import neurodev_example_rules
from neurodev import StructuralRule
from neurodev.config import merge
from neurodev.evaluation import Evaluator, Request
from neurodev.experiment import resolve
from neurodev.registry import Registry
from support import WalkTask

INSTALLED = Registry()
INSTALLED.load_entry_points()
OBJECTS = [*neurodev_example_rules.neurodev_plasticity_rules(), WalkTask()]
COMPONENTS = {c.name: c for c in [*(entry.component for entry in INSTALLED.entries), *OBJECTS]}
ENCODINGS, RULES, TASKS = (
    sorted(name for name, component in COMPONENTS.items() if component.kind == kind)
    for kind in ("encoding", "plasticity", "task")
)
RULES += ["none", "rewire+modulated"]


def pytest_generate_tests(metafunc):
    if metafunc.config.getoption("--full-product"):
        triples = itertools.product(ENCODINGS, RULES, TASKS)
    else:
        pairs = itertools.product(enumerate(RULES), enumerate(TASKS))
        triples = [
            (ENCODINGS[(r + t) % len(ENCODINGS)], rule, task) for (r, rule), (t, task) in pairs
        ]
    metafunc.parametrize(("encoding", "plasticity", "task"), list(triples))


def forced(rule):
    """Not every task has the trials or the rewards that a trigger waits for."""

    class Forced(type(rule)):
        def trigger(self, now):
            return super().trigger(now) | (now.step % 4 == 1)

    return Forced() if isinstance(rule, StructuralRule) else rule


def test_the_rules_really_change_the_network(encoding, plasticity, task):
    rules = [forced(COMPONENTS[name]) for name in plasticity.split("+") if name != "none"]
    names = {"encoding": encoding, "plasticity": plasticity, "task": task}
    experiment = resolve(merge(names), [*rules, *OBJECTS])
    genomes = experiment.space.sample(32, np.random.default_rng(0))
    evaluator = Evaluator(experiment)

    def lifetimes(frozen):  # in small batches, which need only the narrowest program
        parts = np.split(genomes, 8)
        return [
            evaluator.live(Request(part, experiment.task, experiment.cases[:1], 4 * i), frozen)
            for i, part in enumerate(parts)
        ]

    free, frozen = lifetimes({}), lifetimes({rule.name: 0 for rule in rules})
    assert all(np.isfinite(lives.fitness).all() for lives in free)
    assert not any(lives.changed().any() for lives in frozen)
    live_edits = sum(sum(lives.edits(i).live.values()) for lives in free for i in range(4))
    weight_change = sum(lives.weight_change.sum() for lives in free)
    structural = [isinstance(rule, StructuralRule) for rule in rules]
    assert (live_edits > 0) == any(structural)
    assert weight_change > 0 or all(structural)
    if not rules:
        assert weight_change == 0
