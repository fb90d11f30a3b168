"""A graph written out directly, which mutation grows and prunes."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from neurodev import (
    Array,
    Blueprint,
    Encoding,
    Genomes,
    GenomeSpace,
    Networks,
    setting,
)
from neurodev_plugins.chance import one_each
from neurodev_plugins.encodings.activations import ActivationName
from neurodev_plugins.encodings.matrix import Matrix
from neurodev_plugins.encodings.parts import Parts


class Direct(Encoding):
    """A graph whose neurons and synapses are added and removed by mutation.

    The hidden neurons fire together, and then the outputs. When a rule asks for modulation, a new
    hidden neuron is modulatory half the time.
    """

    name = "direct"
    default_search = "ga"
    when_recurrent: ClassVar[Mapping[str, Any]] = {"recurrent": True}

    max_hidden: int = setting(8, "The most hidden neurons.", ge=1, le=500)
    initial_hidden: int = setting(4, "Hidden neurons of the first genomes.", ge=0)
    density: float = setting(
        0.5, "Share of a new neuron's possible synapses that it gets.", ge=0, le=1
    )
    recurrent: bool = setting(
        True, "Whether hidden neurons may read more than the inputs, and outputs each other."
    )
    activation: ActivationName = setting("tanh", "Of every neuron, the outputs too.")
    add_neuron: float = setting(0.04, "Chance in each mutation.", ge=0, le=1)
    remove_neuron: float = setting(0.04, "Chance in each mutation.", ge=0, le=1)
    add_synapse: float = setting(0.2, "Chance in each mutation.", ge=0, le=1)
    remove_synapse: float = setting(0.2, "Chance in each mutation.", ge=0, le=1)
    nudge_rate: float = setting(
        0.1, "Chance that a weight, bias or rule gene is nudged.", ge=0, le=1
    )
    nudge_size: float = setting(
        0.1, "Standard deviation of a nudge, as a share of the gene's range.", ge=0, le=1
    )

    def engine_defaults(self) -> Mapping[str, Any]:
        return {"weight_limit": 10.0}

    def space(self, blueprint: Blueprint) -> GenomeSpace:
        return DirectSpace(self, blueprint)


class _Graph(NamedTuple):
    """Views of a batch of genomes. Targets are the hidden neurons and then the outputs."""

    present: Array  # (genomes, neurons): always 1 for inputs and outputs
    modulatory: Array  # (genomes, targets)
    on: Array  # (genomes, targets, neurons)
    weight: Array  # (genomes, targets, neurons); this and what follows lie in [0, 1]
    bias: Array  # (genomes, targets)
    rule_genes: Array


class DirectSpace(GenomeSpace):
    """A genome is the parts of a _Graph, with room for `max_hidden` neurons."""

    def __init__(self, settings: Direct, blueprint: Blueprint) -> None:
        self.settings = settings
        self.blueprint = blueprint
        inputs = blueprint.inputs
        hidden = settings.max_hidden
        self.targets = hidden + blueprint.outputs
        self.neurons = neurons = inputs + self.targets
        self.matrix = Matrix(blueprint, [hidden], settings.recurrent, [settings.activation])
        self.layout = self.matrix.layout
        self.hidden = slice(inputs, inputs + hidden)
        self.parts = Parts(
            present=neurons,
            modulatory=self.targets,
            on=(self.targets, neurons),
            weight=(self.targets, neurons),
            bias=self.targets,
            rule_genes=blueprint.rule_gene_count(self.layout),
        )
        self.reals = slice(self.parts.slices["weight"].start, None)

    def sample(self, count: int, rng: Generator) -> Genomes:
        genomes = rng.random((count, self.parts.length))
        graph = self._graph(genomes)
        settings = self.settings
        graph.present[:] = 1
        graph.present[:, self.hidden] = np.arange(settings.max_hidden) < settings.initial_hidden
        graph.modulatory[:] = (graph.modulatory < 0.5) & self.blueprint.modulation
        graph.modulatory[:, settings.max_hidden :] = 0
        graph.on[:] = (graph.on < settings.density) & self._possible(graph)
        return genomes

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        children = genomes.copy()
        settings = self.settings
        reals = children[:, self.reals]
        nudged = np.nonzero(rng.random(reals.shape) < settings.nudge_rate)
        reals[nudged] = rng.normal(reals[nudged], settings.nudge_size).clip(0, 1)

        def pick(allowed: Array, chance: float) -> tuple[Array, ...]:
            return one_each(allowed, rng.random(len(children)) < chance, rng)

        graph = self._graph(children)
        who, which = pick(graph.present[:, self.hidden] == 1, settings.remove_neuron)
        graph.present[who, self.hidden.start + which] = 0
        who, which = pick(graph.present[:, self.hidden] == 0, settings.add_neuron)
        graph.present[who, self.hidden.start + which] = 1
        self._wire_up(graph, who, which, rng)
        possible = self._possible(graph)
        graph.on[:] *= possible

        who, *slot = pick(graph.on == 1, settings.remove_synapse)
        graph.on[who, *slot] = 0
        who, *slot = pick(possible & (graph.on == 0), settings.add_synapse)
        graph.on[who, *slot] = 1
        graph.weight[who, *slot] = rng.random(len(who))
        return children

    def cross(self, mothers: Genomes, fathers: Genomes, rng: Generator) -> Genomes:
        """The mother, with half of the father's neurons: their type, bias and incoming synapses."""
        children = mothers.copy()
        child = self._graph(children)
        father = self._graph(fathers)
        taken = (rng.random(child.bias.shape) < 0.5) & (father.present[:, -self.targets :] == 1)
        child.present[:, -self.targets :][taken] = 1
        for part in ("modulatory", "on", "weight", "bias"):
            getattr(child, part)[taken] = getattr(father, part)[taken]
        np.copyto(
            child.rule_genes, father.rule_genes, where=rng.random(child.rule_genes.shape) < 0.5
        )
        child.on[:] *= self._possible(child)
        return children

    def develop(self, genomes: Genomes) -> Networks:
        graph = self._graph(genomes)
        limit = self.blueprint.weight_limit
        return self.matrix.networks(
            weight=limit * _cubed(graph.weight),
            on=graph.on,
            bias=limit * _cubed(graph.bias),
            modulatory=graph.modulatory,
            genes=self.blueprint.rule_genes(self.layout, 0.5 + 0.5 * _cubed(graph.rule_genes)),
        )

    def _graph(self, genomes: Genomes) -> _Graph:
        return _Graph(**self.parts.of(genomes))

    def _possible(self, graph: _Graph) -> Array:
        """The slots that join two present neurons legally."""
        present = graph.present == 1
        return np.asarray(
            self.matrix.legal & present[:, None, :] & present[:, -self.targets :, None]
        )

    def _wire_up(self, graph: _Graph, who: Array, which: Array, rng: Generator) -> None:
        """Give new hidden neurons a type, and random synapses in and out."""
        settings = self.settings
        count = len(who)
        source = self.hidden.start + which
        graph.modulatory[who, which] = (rng.random(count) < 0.5) & self.blueprint.modulation
        graph.bias[who, which] = rng.random(count)
        graph.on[who, which] = rng.random((count, self.neurons)) < settings.density
        graph.weight[who, which] = rng.random((count, self.neurons))
        graph.on[who, :, source] = rng.random((count, self.targets)) < settings.density
        graph.weight[who, :, source] = rng.random((count, self.targets))


def _cubed(genes: Array) -> Array:
    """From [0, 1] to [-1, 1], so that most values are near the middle and a few are decisive."""
    centred = 2 * genes - 1
    return np.asarray(centred * centred * centred)
