"""Small random tasks, rules and layouts, each from a seed.

Each method is written twice from one recipe: with `where`, for the lanes, and with `if`.
"""

import linecache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from neurodev import Activation, Encoding, GenomeSpace, Layer, Layout, Networks
from neurodev.math import sigmoid, tanh

HEADER = """
from neurodev import *
from neurodev.math import clip, repeat, sin, tanh, where
"""
TASK = """
class RandomTask(Task):
    name = "random-task"

    def interface(self):
        return Interface({inputs}, {outputs}, max_steps=24, updates={updates})

    def cases(self, rng):
        return rng.integers(3, 30, ({cases}, 1)).astype(float)

    def start(self, case, random):
        return 0.0, case[0], random.normal(), random.uniform(-1.0, 1.0)

    def observe(self, state, random):
        t, length, x, y = state
        return ({observation},)

    def teaching(self, state):
        return [tanh(state[2] + i) for i in range({outputs})]

    def may_learn(self, state):
        return state[0] % {pause} != 2

    def step(self, state, action, random):
        t, length, x, y = state
        a, b = action[0], action[{outputs} - 1]
        coin = random.uniform()
        first, second = {first}, {second}
        {choice}
        {walk}
        after = t + 1, length, tanh(x), clip(y, -2.0, 2.0)
        reward = {reward}
        return Step(after, reward, t + 1 >= length, t % 4 == 3, t == {silence}, t == {rebirth})

    def score(self, state, total_reward):
        return Score(total_reward, behaviour=state[2:])
"""
SYNAPTIC = """
class Synaptic{number}(SynapticRule):
    name = "synaptic-{number}"

    def genes(self):
        return [{genes}]

    def traces(self):
        return [{traces}]

    def needs(self):
        return Needs({needs})

    def change(self, s, genes):
        coin, first, second = {test} + 0.5, {first}, {second}
        {choice}
        return Change(0.1 * tanh(x), ({after}))
"""
STRUCTURAL = """
class Structural{number}(StructuralRule):
    name = "structural-{number}"

    def genes(self):
        return [Gene("gene", -1.0, 1.0)]

    def traces(self):
        return [Trace("kept", "network", 0.25)]

    def needs(self):
        return Needs({needs})

    def trigger(self, now):
        random = now.random
        coin, first, second = random.uniform(), {first}, {second}
        {choice}
        return (x > random.uniform(-1.0, 1.0)) | now.trial_over

    def edit(self, network, now):
        edit_at_random(network, now)
"""
CHOICES = {
    "lanes": "x = where(coin < 0.5, first, second)",
    "branches": "x = first if coin < 0.5 else second",
}
WALKS = {
    "lanes": "y = repeat(3, lambda y: y + 0.1 * random.normal(), y)",
    "branches": "for _ in range(3): y = y + 0.1 * random.normal()",
}


def edit_at_random(network, now):
    random, neurons = now.random, len(network.neurons)
    for _ in range(3):
        kind, slot = int(random.below(7)), int(random.below(len(network.synapses)))
        a, b = int(random.below(neurons)), int(random.below(neurons))
        now.traces.kept = 0.5 * now.traces.kept + network.neurons[a].activity
        if kind == 0:
            network.rewire(slot, a)
        elif kind == 1:
            network.set_weight(slot, now.traces.kept + network.synapses[slot].weight)
        elif kind == 2:
            network.switch(slot, not network.synapses[slot].on)
        elif kind == 3:
            network.set_activation(a, b % 3)
        elif kind == 4:
            network.set_output(slot % len(network.outputs), a)
        elif kind == 5:
            network.disconnect(network.find(a, b))
        else:
            network.connect(a, b, now.genes.gene + now.reward)


def expression(rng, terms, depth=2):
    if not depth:
        return str(rng.choice(terms))
    form = rng.choice(["({} + {})", "({} * {})", "({} - 0.3 * {})", "sin({} + {})"])
    return form.format(*(expression(rng, terms, depth - 1) for _ in range(2)))


def using_all(rng, terms):
    """So that no term can be wrong unnoticed."""
    return " + ".join([expression(rng, terms), *(f"{rng.uniform(-1, 1):.2f} * {t}" for t in terms)])


def task_source(rng, style):
    inputs = int(rng.integers(1, 4))
    seen, felt = ["x", "y", "sin(t)", "random.uniform()"], ["a", "b", "x", "random.normal()"]
    return TASK.format(
        inputs=inputs,
        outputs=rng.integers(1, 3),
        updates=rng.integers(1, 4),
        cases=rng.choice([1, 2, 3, 4]),
        observation=", ".join(expression(rng, seen, 1) for _ in range(inputs)),
        pause=rng.choice([1, 5]),
        first=using_all(rng, felt),
        second=expression(rng, [*felt, "random.apart(2).uniform()"]),
        reward=using_all(rng, felt),
        choice=CHOICES[style],
        walk=WALKS[style],
        silence=rng.choice([-1, 6]),
        rebirth=rng.choice([-1, -1, 11]),
    )


def shared_needs(rng):
    flags = ("modulation", "teaching", "plastic_biases", "dormant_activity")
    needs = [f"{flag}={rng.random() < 0.4}" for flag in flags]
    return [*needs, f"spare_slots={rng.choice([0, 0, 0, 1])}"]


def synaptic_source(rng, style, number):
    scopes = rng.choice(["network", "neuron", "synapse"], rng.integers(4))
    traces, reduced = range(rng.integers(3)), rng.choice(["network", "neuron"], rng.integers(3))
    reductions = (
        f"Reduction('r{i}', '{rng.choice(['sum', 'largest'])}', abs, '{scope}')"
        for i, scope in enumerate(reduced)
    )
    terms = [f"s.{name}" for name in ("pre", "post", "weight", "modulation", "reward", "teaching")]
    terms += [f"genes.g{i}" for i in range(len(scopes))] + [f"s.traces.t{i}" for i in traces]
    terms += [f"tanh(s.reductions.r{i})" for i in range(len(reduced))]
    return SYNAPTIC.format(
        number=number,
        genes=", ".join(
            f"Gene('g{i}', -1, 2, '{scope}', {rng.random() < 0.3})"
            for i, scope in enumerate(scopes)
        ),
        traces=", ".join(f"Trace('t{i}', start={i / 2})" for i in traces),
        needs=", ".join([*shared_needs(rng), f"reductions=[{', '.join(reductions)}]"]),
        test=f"{rng.uniform(-0.3, 0.3):.3f} + s.pre",
        first=using_all(rng, terms),
        second=expression(rng, terms),
        choice=CHOICES[style],
        after="".join(f"tanh({using_all(rng, terms)}), " for _ in traces),
    )


def structural_source(rng, style, number):
    outputs = rng.integers(2)
    terms = ["now.reward", "now.genes.gene", "now.traces.kept", "random.normal()", "sin(now.step)"]
    terms += ["now.outputs[0]"] if outputs else []
    return STRUCTURAL.format(
        number=number,
        needs=", ".join([*shared_needs(rng), f"outputs={outputs}"]),
        first=using_all(rng, terms),
        second=expression(rng, terms),
        choice=CHOICES[style],
    )


class RandomSpace(GenomeSpace):
    """Genes lie in [0, 1]."""

    def __init__(self, blueprint, seed):
        rng, inputs = np.random.default_rng(seed), blueprint.inputs
        sizes = [*rng.integers(1, 5, rng.integers(3)).tolist(), blueprint.outputs]
        *starts, neurons = accumulate(sizes, initial=inputs)
        fixed, recurrent, layers = seed % 2, rng.random() < 0.6, []
        for size, start, below in zip(sizes, starts, [0, *starts], strict=False):
            reach = range(0 if fixed else rng.integers(below + 1), neurons if recurrent else start)
            sources = [
                range(rng.integers(below + 1), start - (start - below > 1) * (rng.random() < 0.2))
            ]
            if recurrent and rng.random() < 0.7:
                sources.append(range(start, rng.integers(start + 1, neurons + 1)))
            slots = sum(map(len, sources))
            layers.append(Layer(size, slots, reach, tuple(sources) if fixed else None))
        functions = (Activation("tanh", tanh), Activation("sigmoid", sigmoid))[: rng.integers(1, 3)]
        self.blueprint = blueprint
        self.layout = layout = Layout(inputs, blueprint.outputs, tuple(layers), functions)
        self.cuts = np.cumsum([*[layout.synapses] * 3, *[neurons - inputs] * 3, layout.outputs])
        self.length = self.cuts[-1] + blueprint.rule_gene_count(layout)
        self.legal = [
            np.array(sorted({*range(inputs), *layer.reach}))
            for layer in layers
            for _ in range(layer.size * layer.slots)
        ]

    def sample(self, count, rng):
        return rng.random((count, self.length))

    def mutate(self, genomes, rng):
        return np.where(rng.random(genomes.shape) < 0.1, rng.random(genomes.shape), genomes)

    def develop(self, genomes):
        layout = self.layout
        source, weight, on, bias, function, kind, output, genes = np.split(genomes, self.cuts, 1)
        picks = zip(self.legal, source.T, strict=True)
        networks = Networks(
            source=np.transpose([legal[(gene * len(legal)).astype(int)] for legal, gene in picks]),
            weight=2 * weight - 1,
            on=on < 0.75,
            bias=bias - 0.5,
            activation=np.floor(function * len(layout.activations)),
            modulatory=kind < 0.3,
            output=np.floor(output * layout.neurons),
            genes=self.blueprint.rule_genes(layout, genes),
        )
        if layout.fixed_sources is None:
            return networks
        last = np.arange(layout.neurons)[None, -layout.outputs :]
        return networks._replace(source=layout.fixed_sources[None], on=on >= 0, output=last)


class RandomEncoding(Encoding):
    name = "random-encoding"
    default_search = "one-plus-lambda"
    seed: int = 0

    def space(self, blueprint):
        return RandomSpace(blueprint, self.seed)


class RandomModel(NamedTuple):
    encoding: Encoding
    task: object
    rules: list


def random_model(seed, style):
    rng = np.random.default_rng(seed)
    synaptic, structural = [(1, 0), (1, 1), (2, 0), (0, 1), (2, 2), (1, 0)][seed // 2 % 6]
    source = HEADER + task_source(rng, style)
    source += "".join(synaptic_source(rng, style, number) for number in range(synaptic))
    source += "".join(structural_source(rng, style, number) for number in range(structural))
    file, scope = (
        f"<model {seed}, {style}>",
        {"edit_at_random": edit_at_random, "__name__": "model"},
    )
    linecache.cache[file] = len(source), None, source.splitlines(True), file
    exec(compile(source, file, "exec"), scope)
    names = [f"Synaptic{n}" for n in range(synaptic)] + [
        f"Structural{n}" for n in range(structural)
    ]
    rules = [scope[name]() for name in rng.permutation(names)]
    return RandomModel(RandomEncoding(seed=seed), scope["RandomTask"](), rules)
