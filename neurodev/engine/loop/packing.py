"""Packing the live part of a lane's network into its column, and unpacking what has changed."""

from typing import Any

from neurodev.contracts.network import Array
from neurodev.engine.memory.lanes import ABSENT, MODULATORY, STANDARD, Lanes
from neurodev.engine.memory.memory_map import MemoryMap, ModelFacts
from neurodev.engine.memory.rule_fields import NETWORK_SCOPE, NEURON_SCOPE, NOWHERE, SYNAPSE_SCOPE


def mark_live(facts: ModelFacts, neurons: Any, synapses: Any, outputs: Array) -> None:
    """A neuron is live if an output can read it through synapses that are on."""
    inputs = facts.inputs
    all_live = facts.all_live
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


def place_neurons(memory_map: MemoryMap, lanes: Lanes, lane: int) -> None:
    """Give the live neurons the first positions, in order, and mark those that this disturbs."""
    rows = memory_map.rows
    facts = memory_map.facts
    links = lanes.links
    neurons = lanes.neurons[lane]
    synapses = lanes.synapses[lane]
    outputs = lanes.outputs[lane]
    mark_live(facts, neurons, synapses, outputs)
    used = 0
    before = links[rows.positions_used, lane]
    moved = False
    for n in range(len(neurons)):
        neuron = neurons[n]
        if neuron.live:
            moved |= (used >= before) | (links[rows.neuron_at + used, lane] != n)
            neuron.edited |= moved
            neuron.position = used
            links[rows.neuron_at + used, lane] = n
            used += 1
        else:
            neuron.activity = 0.0
            if facts.learns:
                for s in range(neuron.first_slot, neuron.end_slot):
                    synapses[s].position = NOWHERE
    if moved and facts.recurrent:
        for n in range(len(neurons)):
            neurons[n].edited = True  # it may read one that has moved
    for position in range(used, before):
        _clear_slots(memory_map, lanes, lane, position, 0)
    for o in range(len(outputs)):
        links[rows.taps + o, lane] = neurons[outputs[o]].position
    links[rows.positions_used, lane] = used


def pack(memory_map: MemoryMap, lanes: Lanes, lane: int) -> None:
    """Write the marked neurons and their live synapses, in order, into the lane's column."""
    rows = memory_map.rows
    facts = memory_map.facts
    reals = lanes.reals
    links = lanes.links
    neurons = lanes.neurons[lane]
    synapses = lanes.synapses[lane]
    for position in range(links[rows.positions_used, lane]):
        neuron = neurons[links[rows.neuron_at + position, lane]]
        filled = 0
        if neuron.edited:
            neuron.edited = False
            reals[position, lane] = neuron.activity
            reals[rows.bias + position, lane] = neuron.bias
            reals[rows.activation + position, lane] = neuron.activation
            for s in range(neuron.first_slot, neuron.end_slot):
                synapse = synapses[s]
                source = neurons[synapse.source]
                if not facts.shared_wiring:
                    if not synapse.on:
                        synapse.position = NOWHERE
                        continue
                    synapse.position = position * facts.slots + filled
                    delay = rows.previous if source.layer >= neuron.layer else 0
                    links[synapse.position, lane] = source.position + delay
                    filled += 1
                reals[rows.weight + synapse.position, lane] = synapse.weight
                if facts.learns or facts.modulation:
                    role = MODULATORY if source.modulatory else STANDARD
                    reals[rows.role + synapse.position, lane] = role
            _clear_slots(memory_map, lanes, lane, position, filled)
    _pack_fields(memory_map, lanes, lane)


def _clear_slots(memory_map: MemoryMap, lanes: Lanes, lane: int, position: int, kept: int) -> None:
    rows = memory_map.rows
    for stale in range(kept, lanes.links[rows.slots_used + position, lane]):
        row = position * memory_map.facts.slots + stale
        lanes.links[row, lane] = rows.zero
        lanes.reals[rows.weight + row, lane] = 0.0
        lanes.reals[rows.role + row, lane] = ABSENT
    lanes.links[rows.slots_used + position, lane] = kept


def _pack_fields(memory_map: MemoryMap, lanes: Lanes, lane: int) -> None:
    """Copy into the lane's column the genes and traces that the program reads."""
    neurons = lanes.neurons[lane]
    synapses = lanes.synapses[lane]
    rule_values = lanes.rule_values[lane]
    for p in range(len(memory_map.fields)):
        field = memory_map.fields[p]
        if field.row == NOWHERE:
            continue
        values = rule_values[field.cell :]
        column = lanes.reals[field.row :, lane]
        if field.scope == NETWORK_SCOPE:
            column[0] = values[0]
        elif field.scope == NEURON_SCOPE:
            for n in range(len(neurons)):
                if neurons[n].live:
                    column[neurons[n].position] = values[n]
        else:
            for s in range(len(synapses)):
                if synapses[s].position >= 0:
                    column[synapses[s].position] = values[s]


def unpack(memory_map: MemoryMap, lanes: Lanes, lane: int) -> bool:
    """Bring the lane's records up to date. Returns whether the program changed a weight."""
    rows = memory_map.rows
    reals = lanes.reals
    learned = False
    neurons = lanes.neurons[lane]
    synapses = lanes.synapses[lane]
    rule_values = lanes.rule_values[lane]
    for position in range(lanes.links[rows.positions_used, lane]):
        neuron = neurons[lanes.links[rows.neuron_at + position, lane]]
        neuron.activity = reals[position, lane]
        if not memory_map.facts.learns:
            continue
        if _differs(neuron.bias, reals, rows.bias + position, lane):
            neuron.bias = reals[rows.bias + position, lane]
            learned = True
        for s in range(neuron.first_slot, neuron.end_slot):
            synapse = synapses[s]
            if synapse.on and _differs(synapse.weight, reals, rows.weight + synapse.position, lane):
                synapse.weight = reals[rows.weight + synapse.position, lane]
                learned = True
    for p in range(len(memory_map.fields)):
        field = memory_map.fields[p]
        if field.gene != NOWHERE or field.row == NOWHERE:
            continue
        if field.scope == SYNAPSE_SCOPE:
            for s in range(len(synapses)):
                if synapses[s].position >= 0:
                    rule_values[field.cell + s] = reals[field.row + synapses[s].position, lane]
        elif field.scope == NEURON_SCOPE:
            for n in range(len(neurons)):
                if neurons[n].live:
                    rule_values[field.cell + n] = reals[field.row + neurons[n].position, lane]
    return learned


def _differs(packed: float, reals: Array, row: int, lane: int) -> Any:
    """Whether the value in the lane is more than `packed` rounded to the run's precision."""
    return reals.dtype.type(packed) != reals[row, lane]
