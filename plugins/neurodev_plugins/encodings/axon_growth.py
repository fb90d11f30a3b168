"""Neurons in a plane, joined by branching axons (Nolfi, Miglino and Parisi, 1994)."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from neurodev import Array, Blueprint, Encoding, Genomes, GenomeSpace, Networks, setting
from neurodev_plugins.chance import picks
from neurodev_plugins.encodings.activations import ActivationName
from neurodev_plugins.encodings.matrix import Matrix
from neurodev_plugins.encodings.vectors import VectorSpace

LONGEST_SEGMENT = 0.5  # in a plane of 1 by 1
MODULATORY_ABOVE = 0.75


class AxonGrowth(Encoding):
    """Genes place each neuron and shape its axon, which connects to the higher neurons it reaches.

    Inputs lie at the bottom of the plane and outputs at the top. All synapses of an axon have one
    weight. Some axons grow at birth. The others' synapses are born switched off, and wait for
    `activity-growth`.
    """

    name = "axon-growth"
    default_search = "ga"
    default_plasticity = "activity-growth"

    rows: int = setting(2, "Bands of hidden neurons, one above the other.", ge=0, le=20)
    columns: int = setting(4, "Neurons in a band.", ge=1, le=50)
    forks: int = setting(3, "How often an axon branches in two.", ge=0, le=6)
    reach: float = setting(0.12, "A segment's end connects to neurons this near.", gt=0, le=2)
    activation: ActivationName = setting("tanh", "Of every neuron, the outputs too.")
    mutation_rate: float = setting(0.02, "Chance that a gene is drawn afresh.", ge=0, le=1)
    mutation_size: float = setting(0.01, "Standard deviation of every gene's nudge.", ge=0, le=1)

    def engine_defaults(self) -> Mapping[str, Any]:
        return {"weight_limit": 5.0}

    def space(self, blueprint: Blueprint) -> GenomeSpace:
        return AxonSpace(self, blueprint)


class Cells(NamedTuple):
    """Each (genomes, neurons), in [0, 1]."""

    x: Array
    y: Array  # within the neuron's band
    angle: Array  # of a fork: up to a right angle either way
    length: Array
    weight: Array
    bias: Array
    innate: Array  # above a half, the axon grows at birth
    kind: Array


class AxonSpace(VectorSpace):
    """A genome is each field of Cells in turn, and then the rules' genes."""

    def __init__(self, settings: AxonGrowth, blueprint: Blueprint) -> None:
        self.settings = settings
        self.blueprint = blueprint
        self.mutation_size = settings.mutation_size
        rows = [settings.columns] * settings.rows
        self.matrix = Matrix(blueprint, rows, False, [settings.activation])
        self.layout = self.matrix.layout
        self.band = np.repeat(
            np.arange(len(rows) + 2), [blueprint.inputs, *rows, blueprint.outputs]
        )
        self.cut = len(Cells._fields) * self.layout.neurons
        length = self.cut + blueprint.rule_gene_count(self.layout)
        self.bounds = np.zeros(length), np.ones(length)

    def sample(self, count: int, rng: Generator) -> Genomes:
        return rng.random((count, len(self.bounds[0])))

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        children = super().mutate(genomes, rng)
        redrawn = picks(children.size, self.settings.mutation_rate, rng)
        children.flat[redrawn] = rng.random(len(redrawn))
        return children

    def develop(self, genomes: Genomes) -> Networks:
        cells = Cells(*np.split(genomes[:, : self.cut], len(Cells._fields), axis=1))
        limit = self.blueprint.weight_limit
        targets = slice(self.layout.inputs, None)
        reached = self.contacts(cells) & self.matrix.legal
        hidden = self.band[targets] <= self.settings.rows
        bias = 2 * cells.bias[:, targets] - 1
        return self.matrix.networks(
            weight=reached * (limit * (2 * cells.weight - 1))[:, None, :],
            on=reached & (cells.innate > 0.5)[:, None, :],
            bias=limit * bias * bias * bias,
            modulatory=hidden & (cells.kind[:, targets] > MODULATORY_ABOVE),
            genes=self.blueprint.rule_genes(self.layout, genomes[:, self.cut :]),
        )

    def contacts(self, cells: Cells) -> Array:
        """(genomes, targets, neurons): whether the neuron's axon comes near the target."""
        x, y = cells.x, (self.band + cells.y) / (self.band[-1] + 1)
        # Cosine and sine from the tangent of half the angle: the same bits on any CPU.
        cos, sin = (each / (1 + cells.angle**2) for each in (1 - cells.angle**2, 2 * cells.angle))
        target_x, target_y = (each[:, self.layout.inputs :, None].astype("f4") for each in (x, y))
        reached = np.zeros((len(x), *self.matrix.legal.shape), bool)
        segments = [(x, y, 0 * x, LONGEST_SEGMENT * cells.length, 0)]
        while segments:
            x, y, dx, dy, forks = segments.pop()
            x, y = x + dx, y + dy
            gaps = (target_x - x[:, None].astype("f4")) ** 2 + (
                target_y - y[:, None].astype("f4")
            ) ** 2
            reached |= gaps < self.settings.reach**2
            if forks == self.settings.forks:
                continue
            for turn in (sin, -sin):
                segments.append((x, y, dx * cos - dy * turn, dx * turn + dy * cos, forks + 1))
        return reached
