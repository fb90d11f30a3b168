"""The map-based encoding (Mouret, Doncieux and Girard)."""

from typing import Any

import numpy as np
from numpy.random import Generator

from neurodev import Array, Blueprint, Genomes, GenomeSpace, Networks, RuleGenes, setting
from neurodev_plugins.encodings.direct import Direct, DirectSpace
from neurodev_plugins.encodings.matrix import Matrix

# A vertex's and an edge's own labels follow the rules' genes, and like them crowd around 0.5.
SINGLE_ABOVE = 0.5625
ONE_TO_ONE_BELOW = 0.5
BELL_ABOVE = 0.7


class Map(Direct):
    """A graph whose vertices are maps of identical neurons, joined in regular patterns.

    The graph evolves as in `direct`. A hidden vertex is a map or a single neuron. An edge joins
    one to one, or one to all with equal weights or with weights that fall off like a bell. Inputs
    and outputs form a map for each row of the task's geometry; without one, each stands alone.
    """

    name = "map"
    default_search = "nsga2"

    max_hidden: int = setting(4, "The most hidden vertices.", ge=1, le=100)
    initial_hidden: int = setting(2, "Hidden vertices of the first genomes.", ge=0)
    size: int = setting(
        0, "Neurons in a hidden map; 0 for the task's largest map, at least 2.", ge=0, le=1000
    )

    def space(self, blueprint: Blueprint) -> GenomeSpace:
        return MapSpace(self, blueprint)


class MapSpace(GenomeSpace):
    """A genome is that of a `direct` graph, whose vertices are spread out into maps."""

    def __init__(self, settings: Map, blueprint: Blueprint) -> None:
        inputs, outputs = (_maps(places, bool(blueprint.geometry)) for places in blueprint.places())
        size = settings.size or max(2, *np.bincount(inputs), *np.bincount(outputs))
        hidden = settings.max_hidden
        first = inputs.max() + 1
        self.matrix = Matrix(blueprint, [hidden * size], settings.recurrent, [settings.activation])
        self.layout = self.matrix.layout
        of_graph = blueprint._replace(
            inputs=first,
            outputs=outputs.max() + 1,
            neuron_genes=blueprint.neuron_genes + 1,
            synapse_genes=blueprint.synapse_genes + 1,
        )
        self.graph = DirectSpace(settings, of_graph)

        # For each neuron: its vertex, and its place within that. For each slot: its edge.
        vertex = np.r_[inputs, first + np.arange(hidden).repeat(size), first + hidden + outputs]
        sizes = np.bincount(vertex)[vertex]
        rank = np.tril(vertex == vertex[:, None], -1).sum(axis=1)
        targets = slice(blueprint.inputs, None)
        self.vertex = vertex[targets] - first
        self.hidden = slice(hidden * size)
        self.edge = self.vertex[:, None] * self.graph.neurons + vertex
        self.leads = rank[targets] == 0
        place = (rank + 0.5) / sizes
        self.distance = abs(place[targets, None] - place)
        self.opposite = self.distance < 0.5 / np.minimum(sizes[targets, None], sizes)
        self.inputs = blueprint.inputs

    def sample(self, count: int, rng: Generator) -> Genomes:
        return self.graph.sample(count, rng)

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        return self.graph.mutate(genomes, rng)

    def cross(self, mothers: Genomes, fathers: Genomes, rng: Generator) -> Genomes:
        return self.graph.cross(mothers, fathers, rng)

    def develop(self, genomes: Genomes) -> Networks:
        graph = self.graph.develop(genomes)
        of_vertex = graph.genes.neuron
        of_edge = graph.genes.synapse
        single = np.zeros((len(genomes), self.layout.neurons), bool)
        single[:, self.inputs :][:, self.hidden] = (
            of_vertex[:, self.vertex[self.hidden], -1] > SINGLE_ABOVE
        )
        exists = ~single
        exists[:, self.inputs :] |= self.leads
        between_maps = ~(single[:, self.inputs :, None] | single[:, None, :])

        def spread(per_edge: Array) -> Any:
            return per_edge.take(self.edge, axis=1)

        pattern = of_edge[..., -1]
        on = spread(graph.on > 0) & exists[:, self.inputs :, None] & exists[:, None, :]
        on &= self.opposite | ~(between_maps & spread(pattern < ONE_TO_ONE_BELOW))
        weight = spread(graph.weight)
        # A rational bell, since exp rounds differently from one CPU to the next.
        who, *slot = bells = np.nonzero(on & between_maps & spread(pattern > BELL_ABOVE))
        width = (pattern[who, self.edge[*slot]] - BELL_ABOVE) / (1 - BELL_ABOVE)
        weight[bells] /= 1 + np.square(self.distance[*slot] / width)
        genes = RuleGenes(
            graph.genes.network, of_vertex[:, self.vertex, :-1], of_edge[:, self.edge.ravel(), :-1]
        )
        bias = graph.bias[:, self.vertex]
        modulatory = graph.modulatory[:, self.vertex]
        return self.matrix.networks(weight, on, bias, modulatory, genes)


def _maps(places: Array, in_rows: bool) -> Array:
    """The number of the map that each input or output belongs to."""
    return np.unique(places[:, 1], return_inverse=True)[1] if in_rows else np.arange(len(places))
