"""A plain-Python network, written from docs/concepts.md and sharing no code with the engine."""

import math
from dataclasses import dataclass

FUNCTIONS = {"tanh": math.tanh, "sigmoid": lambda x: 1 / (1 + math.exp(-x))}


@dataclass
class Synapse:
    source: int
    target: int
    weight: float
    on: bool
    trace: float = 0.0


class Reference:
    def __init__(self, layout, networks, index, limit):
        own = {
            name: rows[index % len(rows)]
            for name, rows in networks._asdict().items()
            if name != "genes"
        }
        self.inputs, self.limit = layout.inputs, limit
        self.functions = [FUNCTIONS[activation.name] for activation in layout.activations]
        self.layer, self.reach, targets = [-1] * self.inputs, [None] * self.inputs, []
        for depth, layer in enumerate(layout.layers):
            for _ in range(layer.size):
                targets += [len(self.layer)] * layer.slots
                self.layer.append(depth)
                self.reach.append({*range(self.inputs), *layer.reach})
        slots = zip(own["source"], targets, own["weight"], own["on"], strict=True)
        self.synapses = [Synapse(int(s), t, float(w), bool(on)) for s, t, w, on in slots]
        self.bias, self.activation, self.modulatory = (
            [0] * self.inputs + list(own[name]) for name in ("bias", "activation", "modulatory")
        )
        self.outputs = [int(neuron) for neuron in own["output"]]
        self.activity = [0.0] * len(self.layer)

    def into(self, neuron):
        return [s for s in self.synapses if s.target == neuron and s.on]

    def live(self):
        found, pending = set(), list(self.outputs)
        while pending:
            if (neuron := pending.pop()) not in found:
                found.add(neuron)
                pending += [synapse.source for synapse in self.into(neuron)]
        return sorted(found - set(range(self.inputs)))

    def update(self, inputs):
        """For each live neuron: its modulation, and its standard synapses with their input."""
        live = self.live()
        before = [a if n in live else 0.0 for n, a in enumerate(self.activity)]
        now = self.activity = [*inputs, *[0.0] * (len(before) - self.inputs)]
        seen = {}
        for n in live:
            carried = [
                (s, (now if self.layer[s.source] < self.layer[n] else before)[s.source])
                for s in self.into(n)
            ]
            standard = [(s, pre) for s, pre in carried if not self.modulatory[s.source]]
            drive = self.bias[n] + sum(s.weight * pre for s, pre in standard)
            now[n] = self.functions[int(self.activation[n])](drive)
            seen[n] = (
                sum(s.weight * pre for s, pre in carried if self.modulatory[s.source]),
                standard,
            )
        return seen

    def read(self):
        return [self.activity[neuron] for neuron in self.outputs]

    def clipped(self, weight):
        return max(-self.limit, min(self.limit, weight))

    def edit(self, method, a, b, c):
        """The edits of `support.Scripted`. Returns False for a refusal."""
        a, b = int(a), int(b)
        if method == 0 and b in self.reach[self.synapses[a].target]:
            self.synapses[a].source = b
        elif method == 1:
            self.synapses[a].weight = self.clipped(c)
        elif method == 2:
            self.synapses[a].on = not self.synapses[a].on
        elif method == 3 and a >= self.inputs and b < len(self.functions):
            self.activation[a] = b
        elif method == 4:
            self.outputs[a] = b
        elif method == 5 and b in (self.reach[a] or ()):
            free = [s for s in self.synapses if s.target == a and not s.on]
            if not free:
                return False
            free[0].source, free[0].weight, free[0].on = b, self.clipped(c), True
        else:
            return False
        return True
