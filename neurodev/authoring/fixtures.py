"""A task and a genome space to check components against, since the kernel names no plugin."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from neurodev.contracts.encoding import Blueprint, Genomes, GenomeSpace
from neurodev.contracts.network import Activation, Layer, Layout, Networks
from neurodev.contracts.random import Random
from neurodev.contracts.task import Interface, Step, Task
from neurodev.math import Real, tanh


class Stimulation(Task):
    """Random inputs, rewards of both signs, short trials and a teacher."""

    name = "stimulation"

    def interface(self) -> Interface:
        return Interface(inputs=3, outputs=2, max_steps=30)

    def start(self, case: Sequence[Real], random: Random) -> Real:
        return 0.0

    def observe(self, state: Real, random: Random) -> Sequence[Real]:
        return [random.uniform(-1.0, 1.0) for _ in range(3)]

    def teaching(self, state: Real) -> Sequence[Real]:
        return [0.5, -0.5]

    def step(self, state: Real, action: Sequence[Real], random: Random) -> Step:
        reward = 0.5 * (action[0] - action[1]) + random.uniform(-0.5, 0.5)
        return Step(state + 1, reward, trial_over=state % 5 == 4)


class SmallNetworks(GenomeSpace):
    """Recurrent networks of six neurons, some of them dormant. Genes lie in [0, 1]."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        layer = Layer(2, 4, range(blueprint.inputs + 6))
        functions = Activation("tanh", tanh), Activation("steep", lambda x: tanh(2 * x))
        self.layout = layout = Layout(blueprint.inputs, blueprint.outputs, (layer,) * 3, functions)
        self.cuts = np.cumsum([*[layout.synapses] * 3, 6, 6, 6, layout.outputs])
        length = self.cuts[-1] + blueprint.rule_gene_count(layout)
        self.bounds = np.zeros(length), np.ones(length)

    def sample(self, count: int, rng: Generator) -> Genomes:
        return rng.uniform(*self.bounds, (count, len(self.bounds[0])))

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        return np.asarray(rng.normal(genomes, 0.05).clip(0, 1))

    def cross(self, mothers: Genomes, fathers: Genomes, rng: Generator) -> Genomes:
        return np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)

    def develop(self, genomes: Genomes) -> Networks:
        source, weight, on, bias, function, kind, output, genes = np.split(genomes, self.cuts, 1)
        return Networks(
            source=np.round(source * (self.layout.neurons - 1)),
            weight=2 * weight - 1,
            on=on < 0.7,
            bias=bias - 0.5,
            activation=np.round(function),
            modulatory=kind < 0.3,
            output=self.layout.inputs + np.round(5 * output),
            genes=self.blueprint.rule_genes(self.layout, genes),
        )
