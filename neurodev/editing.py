"""The network of one lifetime, as a structural rule sees and edits it."""

from typing import Any, NamedTuple

import numpy as np

from neurodev.streams import Random

EDIT_KINDS = ("source", "weight", "switch", "activation", "output")
SOURCE, WEIGHT, SWITCH, ACTIVATION, OUTPUT = range(len(EDIT_KINDS))
# A tally holds the live edits of each kind, then the silent ones, then the refused.
SILENT = len(EDIT_KINDS)
REFUSED = 2 * len(EDIT_KINDS)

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
    memory: Any  # the rules' genes and traces
    synapse_traces: Any  # records of where each lies in `memory`, and of its first value
    inputs: int
    activations: int
    weight_limit: float


class Network(NamedTuple):
    """The fields are read-only. The methods change them.

    An edit that would make the network illegal, or that names a negative slot or neuron, changes
    nothing, returns False and is counted as refused. One that no output can feel, or that sets
    what was already there, counts as silent.
    """

    neurons: Any  # NEURON records, inputs first
    synapses: Any  # SYNAPSE records; those of neuron n are first_slot to end_slot - 1
    outputs: Any  # the neuron that each output reads: the task's, then the rules'
    inputs: int
    activations: int  # how many activation functions there are
    weight_limit: float
    store: Store  # the engine's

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
            return self.refuse()
        self.note(SOURCE, synapse.target, self.is_live(slot) and synapse.source != source)
        if synapse.source != source:
            self.restart_traces(slot)
        synapse.source = source
        return True

    def set_weight(self, slot: int, weight: float) -> bool:
        """The weight is held within the run's weight limit."""
        if slot < 0 or np.isnan(weight):
            return self.refuse()
        weight = min(max(weight, -self.weight_limit), self.weight_limit)
        synapse = self.store.synapses[slot]
        self.note(WEIGHT, synapse.target, self.is_live(slot) and synapse.weight != weight)
        synapse.weight = weight
        return True

    def switch(self, slot: int, on: bool) -> bool:
        """A synapse that is switched on again has kept its source, weight and traces."""
        synapse, on = self.store.synapses[slot], bool(on)
        if slot < 0 or (on and not self.may_read(synapse.source, synapse.target)):
            return self.refuse()
        self.note(SWITCH, synapse.target, self.neurons[synapse.target].live and synapse.on != on)
        synapse.on = on
        return True

    def disconnect(self, slot: int) -> bool:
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
                    self.restart_traces(slot)
                    return self.switch(slot, True)
        return self.refuse()

    def set_activation(self, neuron: int, activation: int) -> bool:
        changed = self.store.neurons[neuron]
        if neuron < self.inputs or not 0 <= activation < self.activations:
            return self.refuse()
        self.note(ACTIVATION, neuron, changed.live and changed.activation != activation)
        changed.activation = activation
        return True

    def set_output(self, output: int, neuron: int) -> bool:
        if output < 0 or not 0 <= neuron < len(self.neurons):
            return self.refuse()
        self.note(OUTPUT, neuron, self.outputs[output] != neuron)
        self.store.outputs[output] = neuron
        return True

    def restart_traces(self, slot: int) -> None:
        for trace in self.store.synapse_traces:
            self.store.memory[trace["cell"] + slot] = trace["low"]

    def note(self, kind: int, neuron: int, live: bool) -> None:
        self.store.neurons[neuron].edited |= live
        self.store.tally[kind if live else SILENT + kind] += 1

    def refuse(self) -> bool:
        self.store.tally[REFUSED] += 1
        return False


def network_of(store: Store, neurons: Any, synapses: Any, outputs: Any) -> Network:
    """With these views of the store's arrays as its fields."""
    return Network(
        neurons, synapses, outputs, store.inputs, store.activations, store.weight_limit, store
    )
