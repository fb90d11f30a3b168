"""The records of a network's neurons and synapses, as far as the layout decides them."""

from typing import NamedTuple

import numpy as np

from neurodev.contracts.editing import NEURON, SYNAPSE
from neurodev.contracts.network import Array
from neurodev.engine.model import Model


class BlankRecords(NamedTuple):
    neurons: Array
    synapses: Array
    origins: Array  # for each slot, the developed slot that it copies; ~slot for a spare one


def blank_records(model: Model, tile: int) -> BlankRecords:
    """`tile` is how many neurons of a layer make one vector, when the wiring is shared."""
    layout = model.layout
    developed = layout.per_neuron([layer.slots for layer in layout.layers])
    slots = developed + model.needs.spare_slots
    neurons = _blank_neurons(model, slots)
    computed = neurons[layout.inputs :]

    synapses = np.zeros(slots.sum(), SYNAPSE)
    owner = np.repeat(np.arange(len(computed)), slots)
    synapses["target"] = layout.inputs + owner
    rank = np.arange(len(synapses)) - computed["first_slot"][owner]
    first_developed = (np.cumsum(developed) - developed)[owner]
    copied = np.minimum(first_developed, layout.synapses - 1)  # a neuron may have no slot to copy
    origins = np.where(rank < developed[owner], first_developed + rank, ~copied)
    if layout.fixed_sources is not None:
        fixed = layout.fixed_sources[np.maximum(origins, 0)]
        synapses["inherited_source"] = np.where(origins >= 0, fixed, -1)

    # With shared wiring, the same slot of the neurons in one tile lies in consecutive rows.
    layer = computed["layer"][owner]
    place = synapses["target"] - np.array(layout.starts)[layer]
    sizes = np.array([each.size for each in layout.layers])[layer]
    in_tile = place % tile
    tile_size = np.minimum(tile, sizes - (place - in_tile))
    synapses["position"] = computed["first_slot"][owner - in_tile] + rank * tile_size + in_tile
    return BlankRecords(neurons, synapses, origins)


def _blank_neurons(model: Model, slots: Array) -> Array:
    layout = model.layout
    neurons = np.zeros(layout.neurons, NEURON)
    neurons["layer"] = -1
    neurons["position"] = np.arange(layout.neurons)
    computed = neurons[layout.inputs :]
    computed["layer"] = layout.per_neuron(list(range(len(layout.layers))))
    computed["end_slot"] = np.cumsum(slots)
    computed["first_slot"] = computed["end_slot"] - slots
    starts = [max(layer.reach.start, layout.inputs) for layer in layout.layers]
    computed["reach_start"] = layout.per_neuron(starts)
    stops = layout.per_neuron([layer.reach.stop for layer in layout.layers])
    computed["reach_stop"] = np.maximum(stops, computed["reach_start"])
    return neurons
