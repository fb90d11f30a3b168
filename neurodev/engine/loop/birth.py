"""Copying a developed network, and the rules' genes, into a lane's records."""

from typing import Any

import numpy as np

from neurodev.contracts.network import Array, Networks, RuleGenes
from neurodev.contracts.random import Random
from neurodev.engine.memory.lanes import Lanes
from neurodev.engine.memory.memory_map import MemoryMap, ModelFacts
from neurodev.engine.memory.rule_fields import NEURON_SCOPE, NOWHERE, SYNAPSE_SCOPE
from neurodev.errors import IllegalNetwork


def give_birth(
    memory_map: MemoryMap, lanes: Lanes, lane: int, networks: Networks, genome: int, random: Random
) -> None:
    """Copy one of the developed networks into the lane's records."""
    facts = memory_map.facts
    neurons = lanes.neurons[lane]
    synapses = lanes.synapses[lane]
    # An array has a row for each genome, or one for all.
    source = networks.source[genome % len(networks.source)]
    weight = networks.weight[genome % len(networks.weight)]
    on = networks.on[genome % len(networks.on)]
    bias = networks.bias[genome % len(networks.bias)]
    activation = networks.activation[genome % len(networks.activation)]
    modulatory = networks.modulatory[genome % len(networks.modulatory)]
    output = networks.output[genome % len(networks.output)]

    for n in range(len(neurons)):
        neurons[n].activity = 0.0
        neurons[n].edited = True
    for n in range(len(bias)):
        neuron = neurons[facts.inputs + n]
        if not 0 <= activation[n] < facts.activations:
            raise IllegalNetwork("an activation function that its layout does not have")
        neuron.bias = neuron.bias_at_birth = bias[n]
        neuron.activation = int(activation[n])
        neuron.modulatory = facts.modulation and modulatory[n] != 0
        for s in range(neuron.first_slot, neuron.end_slot):
            origin = memory_map.origins[s]
            developed = max(origin, ~origin)
            if not 0 <= source[developed] < len(neurons):
                raise IllegalNetwork("a synapse from a neuron that does not exist")
            is_on = origin >= 0 and on[developed] != 0
            _inherit(facts, neuron, synapses[s], int(source[developed]), weight[developed], is_on)
    if facts.draws_weights:
        _draw_weights(facts, neurons, synapses, random)

    for o in range(len(output)):
        if not 0 <= output[o] < len(neurons):
            raise IllegalNetwork("an output that reads a neuron that does not exist")
        if facts.fixed_sources and output[o] != len(neurons) - len(output) + o:
            raise IllegalNetwork("outputs other than the last neurons, in layers with `sources`")
        lanes.outputs[lane, o] = int(output[o])


def _inherit(
    facts: ModelFacts, neuron: Any, synapse: Any, source: int, weight: float, on: bool
) -> None:
    if on and source >= facts.inputs and not neuron.reach_start <= source < neuron.reach_stop:
        raise IllegalNetwork("a source beyond its layer's reach")
    inherited_source = source if on else -1
    if facts.fixed_sources and inherited_source != synapse.inherited_source:
        raise IllegalNetwork("wiring other than its layers' `sources`")
    if abs(weight) > facts.weight_limit:
        weight = np.copysign(facts.weight_limit, weight)
    synapse.source = source
    synapse.inherited_source = inherited_source
    synapse.on = on
    synapse.weight = synapse.weight_at_birth = synapse.inherited_weight = weight


def _draw_weights(facts: ModelFacts, neurons: Any, synapses: Any, random: Random) -> None:
    for n in range(len(neurons)):
        slots = range(neurons[n].first_slot, neurons[n].end_slot)
        drawn = not facts.draws_only_modulated
        for s in slots:
            drawn |= synapses[s].on & neurons[synapses[s].source].modulatory
        for s in slots:
            if drawn and not neurons[synapses[s].source].modulatory:
                weight = random.uniform(-1.0, 1.0) * min(facts.birth_range, facts.weight_limit)
                synapse = synapses[s]
                synapse.weight = synapse.weight_at_birth = synapse.inherited_weight = weight


def express_genes(memory_map: MemoryMap, rule_values: Array, genes: RuleGenes, genome: int) -> None:
    """Scale the rules' genes to their ranges, and start their traces."""
    network_genes = genes.network[genome % len(genes.network)]
    neuron_genes = genes.neuron[genome % len(genes.neuron)]
    synapse_genes = genes.synapse[genome % len(genes.synapse)]
    for p in range(len(memory_map.fields)):
        field = memory_map.fields[p]
        gene = field.gene
        low = field.low
        high = field.high
        values = rule_values[field.cell : field.cell + field.size]
        if gene == NOWHERE:
            values[:] = 0.0
        elif field.scope == SYNAPSE_SCOPE:
            for s in range(len(values)):
                origin = memory_map.origins[s]
                values[s] = synapse_genes[np.uint64(max(origin, ~origin)), gene]
        elif field.scope == NEURON_SCOPE:
            for n in range(len(values)):
                values[n] = neuron_genes[max(n - memory_map.facts.inputs, 0), gene]
        else:
            values[0] = network_genes[gene]
        categorical = field.categorical
        span = high - low + field.categorical
        for i in range(len(values)):
            value = min(low + max(values[i], 0.0) * span, high)
            values[i] = np.floor(value) if categorical else value
