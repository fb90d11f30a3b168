"""Scalar kernels that move a network into its lane: birth, liveness and the plan."""

from typing import Any

import numpy as np

from neurodev.engine.lanes import (
    ABSENT,
    MODULATORY,
    NETWORK_SCOPE,
    NEURON_SCOPE,
    STANDARD,
    SYNAPSE_SCOPE,
    Chart,
    Lanes,
    Rulebook,
)
from neurodev.errors import IllegalNetwork
from neurodev.network import Array, Networks, RuleGenes
from neurodev.streams import Random


def give_birth(
    chart: Chart, lanes: Lanes, lane: int, networks: Networks, genome: int, random: Random
) -> None:
    """Copy one of the developed networks into the lane's records."""
    book, neurons, synapses = chart.book, lanes.neurons[lane], lanes.synapses[lane]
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
        neuron = neurons[book.inputs + n]
        if not 0 <= activation[n] < book.activations:
            raise IllegalNetwork("an activation function that its layout does not have")
        neuron.bias = neuron.bias_at_birth = bias[n]
        neuron.activation = int(activation[n])
        neuron.modulatory = book.modulation and modulatory[n] != 0
        for s in range(neuron.first_slot, neuron.end_slot):
            origin = chart.origins[s]
            developed = max(origin, ~origin)
            if not 0 <= source[developed] < len(neurons):
                raise IllegalNetwork("a synapse from a neuron that does not exist")
            is_on = origin >= 0 and on[developed] != 0
            _inherit(book, neuron, synapses[s], int(source[developed]), weight[developed], is_on)
    if book.birth_range >= 0:
        _draw_weights(book, neurons, synapses, random)

    for o in range(len(output)):
        if not 0 <= output[o] < len(neurons):
            raise IllegalNetwork("an output that reads a neuron that does not exist")
        if book.fixed_sources and output[o] != len(neurons) - len(output) + o:
            raise IllegalNetwork("outputs other than the last neurons, in layers with `sources`")
        lanes.outputs[lane, o] = int(output[o])


def _inherit(
    book: Rulebook, neuron: Any, synapse: Any, source: int, weight: float, on: bool
) -> None:
    if on and source >= book.inputs and not neuron.reach_start <= source < neuron.reach_stop:
        raise IllegalNetwork("a source beyond its layer's reach")
    inherited_source = source if on else -1
    if book.fixed_sources and inherited_source != synapse.inherited_source:
        raise IllegalNetwork("wiring other than its layers' `sources`")
    if abs(weight) > book.weight_limit:
        weight = np.copysign(book.weight_limit, weight)
    synapse.source, synapse.inherited_source, synapse.on = source, inherited_source, on
    synapse.weight = synapse.weight_at_birth = synapse.inherited_weight = weight


def _draw_weights(book: Rulebook, neurons: Any, synapses: Any, random: Random) -> None:
    for n in range(len(neurons)):
        slots = range(neurons[n].first_slot, neurons[n].end_slot)
        drawn = not book.birth_needs_modulation
        for s in slots:
            drawn |= synapses[s].on & neurons[synapses[s].source].modulatory
        for s in slots:
            if drawn and not neurons[synapses[s].source].modulatory:
                weight = random.uniform(-1.0, 1.0) * min(book.birth_range, book.weight_limit)
                synapse = synapses[s]
                synapse.weight = synapse.weight_at_birth = synapse.inherited_weight = weight


def express_genes(chart: Chart, memory: Array, genes: RuleGenes, genome: int) -> None:
    """Scale the rules' genes to their ranges, and start their traces."""
    network_genes = genes.network[genome % len(genes.network)]
    neuron_genes = genes.neuron[genome % len(genes.neuron)]
    synapse_genes = genes.synapse[genome % len(genes.synapse)]
    for p in range(len(chart.planes)):
        plane = chart.planes[p]
        gene, low, high = plane.gene, plane.low, plane.high
        values = memory[plane.cell : plane.cell + plane.size]
        if gene < 0:
            values[:] = 0.0
        elif plane.scope == SYNAPSE_SCOPE:
            for s in range(len(values)):
                origin = chart.origins[s]
                values[s] = synapse_genes[np.uint64(max(origin, ~origin)), gene]
        elif plane.scope == NEURON_SCOPE:
            for n in range(len(values)):
                values[n] = neuron_genes[max(n - chart.book.inputs, 0), gene]
        else:
            values[0] = network_genes[gene]
        categorical, span = plane.categorical, high - low + plane.categorical
        for i in range(len(values)):
            value = min(low + max(values[i], 0.0) * span, high)
            values[i] = np.floor(value) if categorical else value


def mark_live(neurons: Any, synapses: Any, outputs: Array, inputs: int, all_live: bool) -> None:
    """A neuron is live if an output can read it through synapses that are on."""
    for n in range(len(neurons)):
        neurons[n].live = all_live or n < inputs
    for o in range(len(outputs)):
        neurons[outputs[o]].live = True
    looped_back = not all_live
    while looped_back:
        looped_back = False
        for n in range(len(neurons) - 1, inputs - 1, -1):
            if neurons[n].live:
                for s in range(neurons[n].first_slot, neurons[n].end_slot):
                    source = synapses[s].source
                    looped_back |= synapses[s].on & (source > n) & (not neurons[source].live)
                    neurons[source].live |= synapses[s].on


def place_neurons(chart: Chart, lanes: Lanes, lane: int) -> None:
    """Give the live neurons the first positions, in order, and mark those that this disturbs."""
    at, book, links = chart.rows, chart.book, lanes.links
    neurons, synapses, outputs = lanes.neurons[lane], lanes.synapses[lane], lanes.outputs[lane]
    mark_live(neurons, synapses, outputs, book.inputs, book.all_live)
    used, before, moved = 0, links[at.positions_used, lane], False
    for n in range(len(neurons)):
        neuron = neurons[n]
        if neuron.live:
            moved |= (used >= before) | (links[at.neuron_at + used, lane] != n)
            neuron.edited |= moved
            neuron.position = used
            links[at.neuron_at + used, lane] = n
            used += 1
        else:
            neuron.activity = 0.0
            for s in range(neuron.first_slot, neuron.end_slot if book.learns else 0):
                synapses[s].position = -1
    for n in range(len(neurons) if moved and book.recurrent else 0):
        neurons[n].edited = True  # it may read one that has moved
    for position in range(used, before):
        _clear_slots(chart, lanes, lane, position, 0)
    for o in range(len(outputs)):
        links[at.taps + o, lane] = neurons[outputs[o]].position
    links[at.positions_used, lane] = used


def plan(chart: Chart, lanes: Lanes, lane: int) -> None:
    """Write the marked neurons and their live synapses, in order, into the lane's column."""
    at, book, reals, links = chart.rows, chart.book, lanes.reals, lanes.links
    neurons, synapses = lanes.neurons[lane], lanes.synapses[lane]
    for position in range(links[at.positions_used, lane]):
        neuron, filled = neurons[links[at.neuron_at + position, lane]], 0
        if neuron.edited:
            neuron.edited = False
            reals[position, lane] = neuron.activity
            reals[at.bias + position, lane] = neuron.bias
            reals[at.activation + position, lane] = neuron.activation
            for s in range(neuron.first_slot, neuron.end_slot):
                synapse = synapses[s]
                source = neurons[synapse.source]
                if not book.shared_wiring:
                    if not synapse.on:
                        synapse.position = -1
                        continue
                    synapse.position = position * book.slots + filled
                    delay = at.previous if source.layer >= neuron.layer else 0
                    links[synapse.position, lane] = source.position + delay
                    filled += 1
                reals[at.weight + synapse.position, lane] = synapse.weight
                if book.learns or book.modulation:
                    role = MODULATORY if source.modulatory else STANDARD
                    reals[at.role + synapse.position, lane] = role
            _clear_slots(chart, lanes, lane, position, filled)
    plan_planes(chart, lanes, lane)


def _clear_slots(chart: Chart, lanes: Lanes, lane: int, position: int, kept: int) -> None:
    at = chart.rows
    for stale in range(kept, lanes.links[at.slots_used + position, lane]):
        row = position * chart.book.slots + stale
        lanes.links[row, lane] = at.zero
        lanes.reals[at.weight + row, lane] = 0.0
        lanes.reals[at.role + row, lane] = ABSENT
    lanes.links[at.slots_used + position, lane] = kept


def plan_planes(chart: Chart, lanes: Lanes, lane: int) -> None:
    """Copy into the lane's column the genes and traces that the program reads."""
    neurons, synapses, memory = lanes.neurons[lane], lanes.synapses[lane], lanes.memory[lane]
    for p in range(len(chart.planes)):
        plane = chart.planes[p]
        if plane.row < 0:
            continue
        values, column = memory[plane.cell :], lanes.reals[plane.row :, lane]
        if plane.scope == NETWORK_SCOPE:
            column[0] = values[0]
        elif plane.scope == NEURON_SCOPE:
            for n in range(len(neurons)):
                if neurons[n].live:
                    column[neurons[n].position] = values[n]
        else:
            for s in range(len(synapses)):
                if synapses[s].position >= 0:
                    column[synapses[s].position] = values[s]


def read_back(chart: Chart, lanes: Lanes, lane: int) -> bool:
    """Bring the lane's records up to date. Returns whether the program changed a weight."""
    at, reals, learned = chart.rows, lanes.reals, False
    neurons, synapses, memory = lanes.neurons[lane], lanes.synapses[lane], lanes.memory[lane]
    for position in range(lanes.links[at.positions_used, lane]):
        neuron = neurons[lanes.links[at.neuron_at + position, lane]]
        neuron.activity = reals[position, lane]
        if not chart.book.learns:
            continue
        if _differs(neuron.bias, reals, at.bias + position, lane):
            neuron.bias, learned = reals[at.bias + position, lane], True
        for s in range(neuron.first_slot, neuron.end_slot):
            synapse = synapses[s]
            if synapse.on and _differs(synapse.weight, reals, at.weight + synapse.position, lane):
                synapse.weight, learned = reals[at.weight + synapse.position, lane], True
    for p in range(len(chart.planes)):
        plane = chart.planes[p]
        if plane.gene >= 0 or plane.row < 0:
            continue
        if plane.scope == SYNAPSE_SCOPE:
            for s in range(len(synapses)):
                if synapses[s].position >= 0:
                    memory[plane.cell + s] = reals[plane.row + synapses[s].position, lane]
        elif plane.scope == NEURON_SCOPE:
            for n in range(len(neurons)):
                if neurons[n].live:
                    memory[plane.cell + n] = reals[plane.row + neurons[n].position, lane]
    return learned


def _differs(planned: float, reals: Array, row: int, lane: int) -> Any:
    """Whether the value in the lane is more than `planned` rounded to the run's precision."""
    return reals.dtype.type(planned) != reals[row, lane]
