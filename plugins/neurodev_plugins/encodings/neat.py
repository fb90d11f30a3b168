"""NEAT's genome (Stanley and Miikkulainen, 2002)."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from neurodev import Array, Blueprint, Encoding, Genomes, GenomeSpace, Networks, setting
from neurodev_plugins.chance import one_each, picks
from neurodev_plugins.encodings.activations import ActivationName
from neurodev_plugins.encodings.matrix import Matrix
from neurodev_plugins.encodings.parts import Parts

REDRAWN = 0.1  # of mutated weights; the others are nudged
STAYS_DISABLED = 0.75  # the chance for a gene that either parent has disabled
GENE_RATE, GENE_NUDGE = 0.2, 0.1  # for the rules' genes


class Growing(Encoding):
    """The settings of a graph that grows as NEAT's does."""

    default_search = "speciation"

    max_hidden: int = setting(10, "The most hidden neurons of the evolved graph.", ge=1, le=200)
    add_neuron: float = setting(0.03, "Chance that a mutation splits a synapse.", ge=0, le=1)
    add_synapse: float = setting(0.1, "Else, the chance that it adds one.", ge=0, le=1)
    mutate_weights: float = setting(
        0.9, "Else, the chance that it changes the weights.", ge=0, le=1
    )
    toggle: float = setting(0.02, "Chance that it switches a synapse off or on.", ge=0, le=1)
    power: float = setting(1.0, "A weight moves by up to this, and starts within it.", gt=0)
    weight_distance: float = setting(
        0.4, "What a mean weight difference of 1 counts for, beside one unmatched gene.", ge=0
    )


class Neat(Growing):
    """A graph that starts with its inputs joined to its outputs, and grows by splitting synapses.

    Innovation numbers line genes up for crossover and for the distance between genomes. When a
    rule asks for modulation, a new neuron is modulatory half the time.
    """

    name = "neat"
    when_recurrent: ClassVar[Mapping[str, Any]] = {"recurrent": True}

    recurrent: bool = setting(False, "Whether a new synapse may lead backward.")
    activation: ActivationName = setting("tanh", "Of every neuron, the outputs too.")
    biases: bool = setting(True, "Whether each neuron has an evolved bias.")

    def engine_defaults(self) -> Mapping[str, Any]:
        return {"weight_limit": 10.0}

    def space(self, blueprint: Blueprint) -> GenomeSpace:
        return NeatSpace(self, blueprint, self.recurrent, self.activation, self.biases)


class Graph(NamedTuple):
    """Views of a batch of genomes. Targets are the hidden neurons and then the outputs."""

    identity: Array  # (genomes, neurons): the neuron's innovation number, or 0 if it is absent
    kind: Array  # (genomes, targets): in [0, 1), and drawn when the neuron is made
    bias: Array  # (genomes, targets)
    innovation: Array  # (genomes, targets, neurons): the synapse's, or 0 if it is absent
    enabled: Array  # (genomes, targets, neurons)
    weight: Array  # (genomes, targets, neurons)
    rule_genes: Array


def innovation_number(first: Array, second: Array, salt: int) -> Array:
    """A hash of two neurons' numbers. So the same innovation has the same number in any genome
    and generation, with no table to keep.
    """
    mixed = (first.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) ^ second.astype(np.uint64)
    mixed = (mixed ^ (mixed >> np.uint64(29)) ^ np.uint64(salt)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.asarray((mixed >> np.uint64(12)) + 1, float)


class NeatSpace(GenomeSpace):
    """Hidden neurons fire one after another, so a neuron's place decides what it can feed."""

    def __init__(
        self,
        settings: Growing,
        blueprint: Blueprint,
        recurrent: bool = False,
        activation: ActivationName = "tanh",
        biases: bool = True,
    ) -> None:
        self.settings = settings
        self.blueprint = blueprint
        self.biases = biases
        self.matrix = Matrix(blueprint, [1] * settings.max_hidden, recurrent, [activation])
        self.layout = self.matrix.layout
        (targets, neurons) = self.matrix.legal.shape
        self.hidden = range(blueprint.inputs, blueprint.inputs + settings.max_hidden)
        self.parts = Parts(
            identity=neurons,
            kind=targets,
            bias=targets,
            innovation=(targets, neurons),
            enabled=(targets, neurons),
            weight=(targets, neurons),
            rule_genes=blueprint.rule_gene_count(self.layout),
        )

    def graph(self, genomes: Genomes) -> Graph:
        return Graph(**self.parts.of(genomes))

    def sample(self, count: int, rng: Generator) -> Genomes:
        genomes = np.zeros((count, self.parts.length))
        graph = self.graph(genomes)
        outputs = slice(len(self.hidden), None)
        graph.identity[:] = 1 + np.arange(self.layout.neurons)
        graph.identity[:, self.hidden] = 0
        graph.rule_genes[:] = rng.random(graph.rule_genes.shape)
        graph.bias[:, outputs] = self.biases * self._fresh(graph.bias[:, outputs].shape, rng)
        first = np.zeros(graph.weight.shape, bool)
        first[:, outputs, : self.layout.inputs] = True
        who, target, source = np.nonzero(first)
        self._connect(graph, who, target, source, self._fresh(len(who), rng))
        return genomes

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        children = genomes.copy()
        settings = self.settings
        graph = self.graph(children)
        to_split, to_add, to_move, to_toggle = rng.random((4, len(genomes)))
        splits = to_split < settings.add_neuron
        adds = ~splits & (to_add < settings.add_synapse)
        moves = ~splits & ~adds & (to_move < settings.mutate_weights)

        exists = graph.innovation > 0
        present = graph.identity > 0
        targets = present[:, self.layout.inputs :]
        self._move(graph.weight, exists & moves[:, None, None], rng)
        self._move(graph.bias, targets & (moves & self.biases)[:, None], rng)
        place = np.unravel_index(
            picks(graph.rule_genes.size, GENE_RATE, rng), graph.rule_genes.shape
        )
        graph.rule_genes[place] = rng.normal(graph.rule_genes[place], GENE_NUDGE).clip(0, 1)

        place = one_each(exists, to_toggle < settings.toggle, rng)
        graph.enabled[place] = 1 - graph.enabled[place]
        free = self.matrix.legal & ~exists & present[:, None, :] & targets[:, :, None]
        who, target, source = one_each(free, adds, rng)
        self._connect(graph, who, target, source, self._fresh(len(who), rng))
        self._split(graph, *one_each(graph.enabled > 0, splits, rng), rng=rng)
        return children

    def cross(self, mothers: Genomes, fathers: Genomes, rng: Generator) -> Genomes:
        """The mother, who should be the fitter, with each matching gene from either parent."""
        children = mothers.copy()
        child = self.graph(children)
        father = self.graph(fathers)
        shared = np.nonzero((child.innovation == father.innovation) & (child.innovation > 0))
        his, disable = rng.random((2, len(shared[0])))
        child.weight[shared] = np.where(his < 0.5, father.weight[shared], child.weight[shared])
        both = child.enabled[shared] * father.enabled[shared]
        child.enabled[shared] = np.maximum(both, disable >= STAYS_DISABLED)
        alike = (child.identity == father.identity)[:, self.layout.inputs :]
        np.copyto(child.bias, father.bias, where=alike & (rng.random(alike.shape) < 0.5))
        np.copyto(
            child.rule_genes, father.rule_genes, where=rng.random(child.rule_genes.shape) < 0.5
        )
        return children

    def distance(self, genomes: Genomes, others: Genomes) -> Array:
        """(genomes, others): the unmatched genes, plus the matched ones' mean weight difference."""
        innovations = self.parts.slices["innovation"]
        weights = self.parts.slices["weight"]
        used = np.flatnonzero(others[:, innovations].any(axis=0))
        mine = genomes[:, innovations]
        theirs = others[:, innovations]
        matched = (mine[:, None, used] == theirs[:, used]) & (theirs[:, used] > 0)
        gaps = abs(genomes[:, weights][:, None, used] - others[:, weights][:, used])
        matches = matched.sum(axis=2)
        genes = np.count_nonzero(mine, axis=1)[:, None] + np.count_nonzero(theirs, axis=1)
        mean_gap = np.einsum("abc,abc->ab", gaps, matched) / matches.clip(min=1)
        return np.asarray(genes - 2 * matches + self.settings.weight_distance * mean_gap)

    def develop(self, genomes: Genomes) -> Networks:
        graph = self.graph(genomes)
        genes = self.blueprint.rule_genes(self.layout, graph.rule_genes)
        return self.matrix.networks(
            graph.weight, graph.enabled, graph.bias, graph.kind >= 0.5, genes
        )

    def _fresh(self, shape: int | tuple[int, ...], rng: Generator) -> Array:
        reach = min(self.settings.power, self.blueprint.weight_limit)
        return rng.uniform(-reach, reach, shape)

    def _move(self, values: Array, which: Array, rng: Generator) -> None:
        old = values[which]
        limit = self.blueprint.weight_limit
        new = self._fresh(len(old), rng) + old * (rng.random(len(old)) >= REDRAWN)
        values[which] = new.clip(-limit, limit)

    def _connect(self, graph: Graph, who: Array, target: Array, source: Array, weight: Any) -> None:
        ends = graph.identity[who, source], graph.identity[who, self.layout.inputs + target]
        graph.innovation[who, target, source] = innovation_number(*ends, salt=0)
        graph.enabled[who, target, source] = 1
        graph.weight[who, target, source] = weight

    def _split(self, graph: Graph, *synapses: Array, rng: Generator) -> None:
        """A new neuron takes the free place between the two ends that its number points to."""
        who, target, source = synapses
        inputs = self.layout.inputs
        places = np.array(self.hidden)
        identity = innovation_number(
            graph.identity[who, source], graph.identity[who, inputs + target], salt=1
        )
        backward = source[:, None] >= inputs + target[:, None]
        between = (places > source[:, None]) & (places < inputs + target[:, None])
        held = graph.identity[who][:, self.hidden]
        free = (held == 0) & (between | backward) & (held != identity[:, None]).all(axis=1)[:, None]
        new = np.where(free, (identity[:, None] - places) % len(places), np.inf).argmin(axis=1)
        who, target, source, identity, new = (
            each[free.any(axis=1)] for each in (who, target, source, identity, new)
        )
        graph.identity[who, inputs + new] = identity
        graph.kind[who, new] = rng.random(len(who))
        self._connect(graph, who, new, source, min(1.0, self.blueprint.weight_limit))
        self._connect(graph, who, target, inputs + new, graph.weight[who, target, source])
        # A modulatory neuron carries no signal, so the synapse that it sits beside stays on.
        graph.enabled[who, target, source] = self.blueprint.modulation & (
            graph.kind[who, new] >= 0.5
        )
