"""The network of one lifetime, as a structural rule sees and edits it."""

from typing import Any, NamedTuple

import numpy as np

from neurodev.contracts.random import Random

EDIT_KINDS = ("source", "weight", "switch", "activation", "output")
SOURCE, WEIGHT, SWITCH, ACTIVATION, OUTPUT = range(len(EDIT_KINDS))
# A tally holds the live edits of each kind, then the silent ones, then the refused.
SILENT = len(EDIT_KINDS)
REFUSED = 2 * len(EDIT_KINDS)
TALLY_SIZE = REFUSED + 1

NEURON = np.dtype(
    [
        ("activity", "f8"),
        ("bias", "f8"),
        ("bias_at_birth", "f8"),
        ("activation", "i4"),
        ("layer", "i4"),  # -1 for an input
        ("first_slot", "i4"),
        ("end_slot", "i4"),
        ("reach_start", "i4"),
        ("reach_stop", "i4"),
        ("position", "i4"),  # the engine's: where the neuron runs in its lane
        ("modulatory", "?"),
        ("live", "?"),  # as it was when this rule's edit began
        ("live_at_birth", "?"),
        ("edited", "?"),  # the engine's: whether its lane has yet to learn of a change
    ],
    align=True,
)
SYNAPSE = np.dtype(
    [
        ("weight", "f8"),
        ("weight_at_birth", "f8"),  # the synapse's own birth, if a rule connected it later
        ("inherited_weight", "f8"),  # of the slot, when the network was born
        ("source", "i4"),
        ("inherited_source", "i4"),  # likewise; -1 if it was off
        ("target", "i4"),
        ("position", "i4"),  # the engine's: where the synapse runs in its lane, or -1
        ("on", "?"),
    ],
    align=True,
)


class Store(NamedTuple):
    """All that an edit may change. The engine holds it, and a rule gets a Network of it."""

    neurons: Any
    synapses: Any
    outputs: Any
    tally: Any
    rule_values: Any  # the rules' genes and traces
    synapse_traces: Any  # records of where each lies in `rule_values`, and of its first value
    inputs: int
    activations: int
    weight_limit: float


class Network(NamedTuple):
    """What an `edit` is given. The fields are read-only, and the methods change them.

    An edit that would make the network illegal, or that names a negative slot or neuron, changes
    nothing, returns False and is counted as refused. One that no output can feel, or that sets
    what was already there, counts as silent.

    Attributes:
        neurons: A record for each neuron, inputs first.
        synapses: A record for each slot, neuron by neuron.
        outputs: The neuron that each output reads: the task's, then the rules'.
        inputs: How many of the neurons are inputs.
        activations: How many activation functions there are.
        weight_limit: Weights stay within plus and minus this.
        store: The engine's own.

    A neuron's record:
        activity: What it gave in the last update; 0 if it is dormant.
        bias: Added to its summed input.
        activation: The number of its function.
        layer: Counted from 0; -1 for an input.
        first_slot: The first of its slots in `synapses`.
        end_slot: The slot after its last.
        modulatory: Whether it modulates its targets, and does not drive them.
        live: Whether an output could read it when this edit began.
        live_at_birth: Likewise, at birth.

    A synapse's record:
        source: The neuron that it reads.
        target: The neuron that it feeds.
        weight: Which it keeps while it is off.
        weight_at_birth: The network's birth; or its own, if a rule connected it later.
        on: Whether it is switched on. A slot that is off is free.
    """

    neurons: Any
    synapses: Any
    outputs: Any
    inputs: int
    activations: int
    weight_limit: float
    store: Store

    def may_read(self, source: int, target: int) -> bool:
        """Whether a synapse from `source` to `target` is legal."""
        neuron = self.neurons[target]
        reached = neuron.reach_start <= source < neuron.reach_stop
        return bool(target >= self.inputs and (0 <= source < self.inputs or reached))

    def random_source(self, target: int, random: Random) -> int:
        """One of the legal sources of `target`, each as likely."""
        neuron = self.neurons[target]
        pick = int(random.below(self.inputs + neuron.reach_stop - neuron.reach_start))
        return pick if pick < self.inputs else int(pick - self.inputs + neuron.reach_start)

    def find(self, source: int, target: int) -> int:
        """The first synapse that is on and joins the two neurons, or -1."""
        if target < 0:
            return -1
        for slot in range(self.neurons[target].first_slot, self.neurons[target].end_slot):
            if self.synapses[slot].on and self.synapses[slot].source == source:
                return slot
        return -1

    def is_live(self, slot: int) -> bool:
        """Whether the synapse is on and feeds a live neuron."""
        synapse = self.synapses[slot]
        return bool(slot >= 0 and synapse.on and self.neurons[synapse.target].live)

    def live_edits(self) -> int:
        """How many all the rules have made in this lifetime."""
        count = 0
        for kind in range(SILENT):
            count += self.store.tally[kind]
        return count

    def rewire(self, slot: int, source: int) -> bool:
        """With another source it is a new synapse of the same weight: its traces start afresh."""
        synapse = self.store.synapses[slot]
        if slot < 0 or not self.may_read(source, synapse.target):
            return _refuse(self.store)
        _count(self.store, SOURCE, synapse.target, self.is_live(slot) and synapse.source != source)
        if synapse.source != source:
            _restart_traces(self.store, slot)
        synapse.source = source
        return True

    def set_weight(self, slot: int, weight: float) -> bool:
        """The weight is held within the run's weight limit."""
        if slot < 0 or np.isnan(weight):
            return _refuse(self.store)
        weight = min(max(weight, -self.weight_limit), self.weight_limit)
        synapse = self.store.synapses[slot]
        _count(self.store, WEIGHT, synapse.target, self.is_live(slot) and synapse.weight != weight)
        synapse.weight = weight
        return True

    def switch(self, slot: int, on: bool) -> bool:
        """A synapse that is switched on again has kept its source, weight and traces."""
        synapse = self.store.synapses[slot]
        on = bool(on)
        if slot < 0 or (on and not self.may_read(synapse.source, synapse.target)):
            return _refuse(self.store)
        _count(
            self.store,
            SWITCH,
            synapse.target,
            self.neurons[synapse.target].live and synapse.on != on,
        )
        synapse.on = on
        return True

    def disconnect(self, slot: int) -> bool:
        """Switch the synapse off."""
        return self.switch(slot, False)

    def connect(self, source: int, target: int, weight: float) -> bool:
        """Make a new synapse, with fresh traces, in a free slot of `target`, as one edit.

        A dormant source becomes live: this is how a rule recruits a neuron.
        """
        if self.may_read(source, target) and not np.isnan(weight):
            for slot in range(self.neurons[target].first_slot, self.neurons[target].end_slot):
                synapse = self.store.synapses[slot]
                if not synapse.on:
                    synapse.source = source
                    synapse.weight = min(max(weight, -self.weight_limit), self.weight_limit)
                    synapse.weight_at_birth = synapse.weight
                    _restart_traces(self.store, slot)
                    return self.switch(slot, True)
        return _refuse(self.store)

    def set_activation(self, neuron: int, activation: int) -> bool:
        """Give the neuron the function of this number."""
        changed = self.store.neurons[neuron]
        if neuron < self.inputs or not 0 <= activation < self.activations:
            return _refuse(self.store)
        _count(self.store, ACTIVATION, neuron, changed.live and changed.activation != activation)
        changed.activation = activation
        return True

    def set_output(self, output: int, neuron: int) -> bool:
        """Make the output read this neuron."""
        if output < 0 or not 0 <= neuron < len(self.neurons):
            return _refuse(self.store)
        _count(self.store, OUTPUT, neuron, self.outputs[output] != neuron)
        self.store.outputs[output] = neuron
        return True


def _restart_traces(store: Store, slot: int) -> None:
    for trace in store.synapse_traces:
        store.rule_values[trace["cell"] + slot] = trace["low"]


def _count(store: Store, kind: int, neuron: int, live: bool) -> None:
    store.neurons[neuron].edited |= live
    store.tally[kind if live else SILENT + kind] += 1


def _refuse(store: Store) -> bool:
    store.tally[REFUSED] += 1
    return False


def network_of(store: Store, neurons: Any, synapses: Any, outputs: Any) -> Network:
    """With these views of the store's arrays as its fields."""
    return Network(
        neurons, synapses, outputs, store.inputs, store.activations, store.weight_limit, store
    )
