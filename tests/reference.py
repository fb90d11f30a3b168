"""Lifetimes in plain Python, written from docs/concepts.md and sharing no code with the engine."""

import math
from collections import Counter
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np

import neurodev
from neurodev.contracts.random import key_of

FUNCTIONS = {"tanh": math.tanh, "sigmoid": lambda x: 1 / (1 + math.exp(-x))}


def splitmix(key, index):
    z = (key + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


class Stream:
    def __init__(self, key):
        self.key, self.draws = key, 0

    def uniform(self, low=0.0, high=1.0):
        self.draws += 1
        return np.float64(low + (high - low) * ((splitmix(self.key, self.draws) >> 11) / 2**53))

    def below(self, count):
        return np.floor(self.uniform() * count)

    def normal(self):
        radius = math.sqrt(-2 * math.log(1 - self.uniform()))
        return np.float64(radius * math.cos(self.uniform(0, 2 * math.pi)))

    def apart(self, number=0):
        return Stream(splitmix(self.key, -number))


@dataclass(eq=False)
class Synapse:
    source: int
    target: int
    weight: float
    on: bool
    genes: list = field(default_factory=list)  # in [0, 1], of all the rules in turn
    traces: dict = field(default_factory=dict)  # those that have left their first value


@dataclass(eq=False)
class Neuron:
    layer: int = -1
    reach: set = field(default_factory=set)
    bias: Synapse = None  # from a neuron that always gives 1
    activation: int = 0
    modulatory: bool = False
    genes: list = field(default_factory=list)
    activity: float = 0.0


class Reference:
    """One network. It has the edits of `neurodev.Network`, so a rule can be given it."""

    def __init__(self, layout, networks, index, limit, needs=neurodev.Needs()):  # noqa: B008
        own = {
            name: rows[index % len(rows)]
            for name, rows in zip(networks._fields[:-1], networks, strict=False)
        }
        self.genes, neuron_genes, slot_genes = (rows[index % len(rows)] for rows in networks.genes)
        self.inputs, self.weight_limit, self.refused = layout.inputs, limit, 0
        self.all_live = needs.dormant_activity
        self.functions = [FUNCTIONS[activation.name] for activation in layout.activations]
        self.neurons, self.synapses = [Neuron() for _ in range(self.inputs)], []
        developed = list(zip(own["source"], own["weight"], own["on"], slot_genes, strict=True))
        first = 0
        for depth, layer in enumerate(layout.layers):
            for _ in range(layer.size):
                n, i = len(self.neurons), len(self.neurons) - self.inputs
                self.neurons.append(
                    Neuron(
                        layer=depth,
                        reach={*range(self.inputs), *layer.reach},
                        bias=Synapse(-1, n, own["bias"][i], True),
                        activation=int(own["activation"][i]),
                        modulatory=bool(own["modulatory"][i]) and needs.modulation,
                        genes=neuron_genes[i],
                    )
                )
                for source, weight, on, genes in developed[first : first + layer.slots]:
                    self.synapses.append(Synapse(int(source), n, weight, bool(on), genes))
                source, weight, _, genes = developed[first]
                for _ in range(needs.spare_slots):
                    self.synapses.append(Synapse(int(source), n, weight, False, genes))
                first += layer.slots
        self.outputs = [int(neuron) for neuron in own["output"]]

    def into(self, neuron):
        return [s for s in self.synapses if s.target == neuron and s.on]

    def live(self):
        found, pending = set(), list(range(len(self.neurons)) if self.all_live else self.outputs)
        while pending:
            if (neuron := pending.pop()) not in found:
                found.add(neuron)
                pending += [synapse.source for synapse in self.into(neuron)]
        return sorted(found - set(range(self.inputs)))

    def silence_dormant(self):
        for n in set(range(self.inputs, len(self.neurons))) - set(self.live()):
            self.neurons[n].activity = 0.0

    def update(self, inputs):
        """For each live neuron: its modulation, and its standard synapses with their input."""
        self.silence_dormant()
        for neuron, value in zip(self.neurons, inputs, strict=False):
            neuron.activity = value
        before, seen = [neuron.activity for neuron in self.neurons], {}
        for n in self.live():
            neuron, standard, modulation = self.neurons[n], [], 0.0
            for s in self.into(n):
                source = self.neurons[s.source]
                pre = source.activity if source.layer < neuron.layer else before[s.source]
                if source.modulatory:
                    modulation += s.weight * pre
                else:
                    standard.append((s, pre))
            drive = neuron.bias.weight + sum(s.weight * pre for s, pre in standard)
            neuron.activity = np.float64(self.functions[neuron.activation](drive))
            seen[n] = modulation, standard
        return seen

    def read(self):
        return [np.float64(self.neurons[neuron].activity) for neuron in self.outputs]

    def clipped(self, weight):
        return max(-self.weight_limit, min(self.weight_limit, weight))

    def allowed(self, legal):
        self.refused += not legal
        return legal

    def find(self, source, target):
        found = (
            i for i, s in enumerate(self.synapses) if s in self.into(target) and s.source == source
        )
        return next(found, -1)

    def rewire(self, slot, source):
        s = self.synapses[slot]
        if (
            self.allowed(slot >= 0 and source in self.neurons[s.target].reach)
            and source != s.source
        ):
            s.source, s.traces = source, {}

    def set_weight(self, slot, weight):
        if self.allowed(slot >= 0):
            self.synapses[slot].weight = self.clipped(weight)

    def switch(self, slot, on):
        if self.allowed(slot >= 0):
            self.synapses[slot].on = on

    def disconnect(self, slot):
        self.switch(slot, False)

    def set_activation(self, neuron, function):
        if self.allowed(neuron >= self.inputs and function < len(self.functions)):
            self.neurons[neuron].activation = function

    def set_output(self, output, neuron):
        self.outputs[output] = neuron

    def connect(self, source, target, weight):
        free = [s for s in self.synapses if s.target == target and not s.on]
        if self.allowed(source in self.neurons[target].reach and bool(free)):
            s = free[0]
            s.source, s.weight, s.on, s.traces = source, self.clipped(weight), True, {}


class Lifetime:
    """A task and rules, with their methods called one number at a time."""

    def __init__(self, task, rules, birth, key):
        self.task, self.rules, self.birth, self.key = task, rules, birth, key
        self.synaptic = [rule for rule in rules if isinstance(rule, neurodev.SynapticRule)]
        # Where each gene lies among those of its scope. A plastic bias's lie among its neuron's.
        self.places, taken = {}, Counter()
        for rule in rules:
            learning_biases = rule in self.synaptic and rule.needs().plastic_biases
            of_biases = [g for g in rule.genes() if g.scope == "synapse" and learning_biases]
            for gene, kept_by, scope in [
                *((gene, gene.scope, gene.scope) for gene in rule.genes()),
                *((gene, "bias", "neuron") for gene in of_biases),
            ]:
                self.places[rule.name, gene.name, kept_by] = taken[scope]
                taken[scope] += 1

    def stream(self, user, step):
        return Stream(splitmix(splitmix(self.key, key_of(*user)), step))

    def genes(self, rule, synapse=None):
        values = {}
        for gene in rule.genes():
            if gene.scope == "network":
                scope, units = "network", self.network.genes
            elif gene.scope == "synapse" and synapse.source >= 0:
                scope, units = "synapse", synapse.genes
            else:
                scope = "neuron" if gene.scope == "neuron" else "bias"
                units = self.network.neurons[synapse.target].genes
            unit = units[self.places[rule.name, gene.name, scope]]
            value = gene.low + unit * (gene.high - gene.low + gene.categorical)
            values[gene.name] = np.floor(value) if gene.categorical else value
        return SimpleNamespace(**values)

    def learn(self, seen, reward, targets):
        network, changes = self.network, []
        wanted = dict(zip(network.outputs, targets, strict=False))
        everywhere = [s for _, standard in seen.values() for s, _ in standard]
        for n, (modulation, standard) in seen.items():
            post = network.neurons[n].activity
            for rule in self.synaptic:
                reductions = {}
                for each in rule.needs().reductions:
                    over = everywhere if each.scope == "network" else [s for s, _ in standard]
                    terms = [each.of(s.weight) for s in over]
                    reductions[each.name] = (
                        sum(terms) if each.how == "sum" else max([-math.inf, *terms])
                    )
                bias = [(network.neurons[n].bias, 1.0)] if rule.needs().plastic_biases else []
                for s, pre in standard + bias:
                    traces = {
                        t.name: s.traces.get((rule.name, t.name), t.start) for t in rule.traces()
                    }
                    numbers = np.array(
                        [pre, post, s.weight, modulation, reward, wanted.get(n, post)]
                    )
                    synapse = neurodev.Synapse(
                        *numbers, SimpleNamespace(**traces), SimpleNamespace(**reductions)
                    )
                    change = rule.change(synapse, self.genes(rule, s))
                    weight, after = change if isinstance(change, tuple) else (change, ())
                    s.traces |= {
                        (rule.name, name): value for name, value in zip(traces, after, strict=True)
                    }
                    changes.append((s, weight))
        for s, change in changes:
            s.weight += change
        for s, _ in changes:
            s.weight = network.clipped(s.weight)

    def restructure(self, step, heard, trial_over, outputs):
        first, fired = self.task.interface().outputs, []
        for rule in self.rules:
            own, first = outputs[first : first + rule.needs().outputs], first + rule.needs().outputs
            if rule not in self.synaptic:
                random = self.stream([f"{rule.name} trigger"], step)
                now = neurodev.Moment(
                    step,
                    heard,
                    np.bool_(trial_over),
                    own,
                    self.genes(rule),
                    self.traces[rule.name],
                    random,
                )
                if rule.trigger(now):
                    fired.append(
                        (rule, now._replace(random=self.stream([rule.name, "edit"], step)))
                    )
        for rule, now in fired:
            rule.edit(self.network, now)
            self.network.silence_dormant()

    def be_born(self):
        self.network = self.birth()
        self.traces = {
            rule.name: SimpleNamespace(**{t.name: t.start for t in rule.traces()})
            for rule in self.rules
        }

    def live(self, case):
        """The score, the number of steps, and the refused edits."""
        task, interface = self.task, self.task.interface()
        state = task.start(tuple(case), self.stream(["start"], 0))
        reward = total = unheard = refused = 0.0
        self.be_born()
        for step in range(interface.max_steps):
            inputs, may_learn = (
                task.observe(state, self.stream(["observe"], step)),
                task.may_learn(state),
            )
            for _ in range(interface.updates):
                seen = self.network.update(inputs)
            if may_learn:
                self.learn(
                    seen,
                    reward,
                    task.teaching(state) if any(r.needs().teaching for r in self.rules) else (),
                )
            outputs = self.network.read()
            result = task.step(state, outputs[: interface.outputs], self.stream(["step"], step))
            state, reward, total = result.state, result.reward, total + result.reward
            heard, unheard = unheard + reward, 0.0 if may_learn else reward
            if result.done or step + 1 == interface.max_steps:
                break
            if result.reset_weights:
                refused += self.network.refused
                self.be_born()
                continue
            if result.reset_activity:
                for neuron in self.network.neurons[interface.inputs :]:
                    neuron.activity = 0.0
            if may_learn:
                self.restructure(step, heard, result.trial_over, outputs)
        return task.score(state, total), step + 1, refused + self.network.refused


def lifetimes(task, rules, layout, networks, keys, cases, limit):
    """For each network, what `Lifetime.live` gives on each case."""
    every = [rule.needs() for rule in rules]
    needs = neurodev.Needs(
        modulation=any(each.modulation for each in every),
        dormant_activity=any(each.dormant_activity for each in every),
        spare_slots=sum(each.spare_slots for each in every),
    )
    for index, key in enumerate(keys):

        def birth(index=index):
            return Reference(layout, networks, index, limit, needs)

        yield [
            Lifetime(task, rules, birth, splitmix(int(key), number)).live(case)
            for number, case in enumerate(cases)
        ]
