"""A batch of lifetimes as the kernels take it. They trust it, so it is checked here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurodev.contracts.encoding import Blueprint
from neurodev.errors import IllegalNetwork
from neurodev.network import Array, Layout, Networks, RuleGenes


class Roster(NamedTuple):
    """Who lives which lifetime. A genome's lifetimes are consecutive, one for each of its cases."""

    keys: Array  # (genomes,): the root of each genome's random streams
    first_lifetime: Array  # (genomes,)
    first_case: Array  # (genomes,)
    frozen_from: Array  # (genomes, rules): the step at which each rule stops acting
    genome: Array  # (lifetimes,)
    cases: Array  # (cases, numbers)

    @classmethod
    def of(
        cls, keys: Sequence[Array], cases: Sequence[Array], frozen_from: Sequence[Sequence[int]]
    ) -> "Roster":
        """For groups of genomes, each with its keys, and with cases and freezes of its own."""
        sizes, counts = list(map(len, keys)), np.array(list(map(len, cases)))
        lifetimes = counts.repeat(sizes)
        return cls(
            keys=np.concatenate(keys, dtype=np.int64),
            first_lifetime=lifetimes.cumsum() - lifetimes,
            first_case=(counts.cumsum() - counts).repeat(sizes),
            frozen_from=np.array(frozen_from, np.int64).repeat(sizes, axis=0),
            genome=np.arange(len(lifetimes)).repeat(lifetimes),
            cases=np.ascontiguousarray(np.concatenate(cases), np.float64),
        )


class Batch(NamedTuple):
    """Lifetimes to run, and room for their results."""

    networks: Networks
    roster: Roster
    order: Array  # (lifetimes,): the order in which they take lanes
    outcomes: Array  # (lifetimes,) OUTCOME records
    scores: Array  # (lifetimes, fitness + counters + behaviour)
    tallies: Array  # (lifetimes, tally)
    trace: Array  # (steps, columns) of the first lifetime; empty unless it is being traced


def checked(networks: Networks, count: int, layout: Layout, blueprint: Blueprint) -> Networks:
    """The networks as float64 arrays, each of the shape that the layout calls for."""
    neurons, synapses = layout.neurons - layout.inputs, layout.synapses

    def check(name: str, *shape: int) -> Array:
        owner = networks.genes if name in RuleGenes._fields else networks
        array = np.asarray(getattr(owner, name), np.float64)
        if array.shape[1:] != shape or len(array) not in (1, count):
            raise IllegalNetwork(f"`{name}` with shape {array.shape}, not {(count, *shape)}")
        return array

    return Networks(
        source=check("source", synapses),
        weight=check("weight", synapses),
        on=check("on", synapses),
        bias=check("bias", neurons),
        activation=check("activation", neurons),
        modulatory=check("modulatory", neurons),
        output=check("output", layout.outputs),
        genes=RuleGenes(
            network=check("network", blueprint.network_genes),
            neuron=check("neuron", neurons, blueprint.neuron_genes),
            synapse=check("synapse", synapses, blueprint.synapse_genes),
        ),
    )


def of_any_strides(batch: Batch) -> Batch:
    """The example to compile for, so that an encoding may hand over views of its genomes."""
    table, cube = np.zeros((4, 4))[:, ::2], np.zeros((4, 4, 4))[:, :, ::2]
    return batch._replace(networks=Networks._make([*[table] * 7, RuleGenes(table, cube, cube)]))
