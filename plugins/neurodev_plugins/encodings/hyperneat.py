"""HyperNEAT (Stanley, D'Ambrosio and Gauci, 2009), with rule genes as further CPPN outputs."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.random import Generator

from neurodev import Array, Blueprint, Genomes, GenomeSpace, Networks, RuleGenes, setting
from neurodev_plugins.encodings.activations import ActivationName
from neurodev_plugins.encodings.matrix import Matrix
from neurodev_plugins.encodings.neat import Growing, NeatSpace

CPPN_WEIGHT_LIMIT = 8.0
_CHUNK = 2_000_000  # CPPN activities in memory at a time
RowSize = Annotated[int, setting(..., "Neurons.", ge=1, le=1000)]


def squash(x: Array) -> Array:
    return np.asarray(x / (1 + abs(x)))


# A sigmoid, a bell, a wave and a line. They use only exactly rounded operations, so that a
# genome develops into the same bits on any CPU.
FUNCTIONS: tuple[Callable[[Array], Any], ...] = (
    lambda x: squash(2 * x),
    lambda x: 1 / (1 + 16 * x * x),
    lambda x: abs((2 * x - 1) % 4 - 2) - 1,
    lambda x: x.clip(-1, 1),
)


class HyperNeat(Growing):
    """A small network, the CPPN, paints the weights as a function of where two neurons lie.

    The CPPN evolves as in `neat`. It also paints biases, neuron types and the rules' genes. Inputs
    and outputs lie where the task's geometry puts them, or else each in a row, with the hidden
    rows between.
    """

    name = "hyperneat"
    when_recurrent: ClassVar[Mapping[str, Any]] = {"recurrent": True}

    add_neuron: float = setting(0.1, "Chance that a mutation splits a CPPN synapse.", ge=0, le=1)
    add_synapse: float = setting(0.2, "Else, the chance that it adds one.", ge=0, le=1)
    hidden: tuple[RowSize, ...] = setting((4, 4), "Neurons in each hidden row; [] for none.")
    recurrent: bool = setting(False, "Whether a row may read itself and later ones.")
    activation: ActivationName = setting("tanh", "Of every neuron of the painted network.")
    threshold: float = setting(
        0.2, "A synapse is off where the CPPN's output is weaker.", ge=0, lt=1
    )

    def engine_defaults(self) -> Mapping[str, Any]:
        return {"weight_limit": 5.0}

    def space(self, blueprint: Blueprint) -> GenomeSpace:
        return HyperNeatSpace(self, blueprint)


class HyperNeatSpace(GenomeSpace):
    """The CPPN sees the source's x and y, the target's, and how far apart they are in x.

    For a neuron's own values the source is the origin, and for the network's both are.
    """

    def __init__(self, settings: HyperNeat, blueprint: Blueprint) -> None:
        self.settings = settings
        self.blueprint = blueprint
        rows = settings.hidden
        self.matrix = Matrix(blueprint, rows, settings.recurrent, [settings.activation])
        self.layout = self.matrix.layout
        inputs, outputs = blueprint.places()
        hidden = [
            ((2 * i + 1) / size - 1, 0.25 * ((2 * row + 1) / len(rows) - 1))
            for row, size in enumerate(rows)
            for i in range(size)
        ]
        places = np.array([*inputs, *hidden, *outputs])
        self.slots = np.flatnonzero(self.matrix.legal)
        targets = places[blueprint.inputs :]
        target, source = divmod(self.slots, len(places))
        pairs = np.r_[
            np.c_[places[source], targets[target]], np.c_[0 * targets, targets], np.zeros((1, 4))
        ]
        self.queries = np.c_[pairs, abs(pairs[:, 0] - pairs[:, 2])].T
        # It gives a synapse's weight and genes, a neuron's bias, type and genes, the network's.
        self.cuts = np.cumsum([1 + blueprint.synapse_genes, 2 + blueprint.neuron_genes])
        painted = Blueprint(
            len(self.queries), self.cuts[-1] + blueprint.network_genes, CPPN_WEIGHT_LIMIT
        )
        self.cppn = NeatSpace(settings, painted)
        self.cross = self.cppn.cross
        self.distance = self.cppn.distance

    def sample(self, count: int, rng: Generator) -> Genomes:
        return self.cppn.sample(count, rng)

    def mutate(self, genomes: Genomes, rng: Generator) -> Genomes:
        return self.cppn.mutate(genomes, rng)

    def develop(self, genomes: Genomes) -> Networks:
        size = max(1, _CHUNK // (self.cppn.layout.neurons * self.queries.shape[1]))
        painted = np.concatenate(
            [self.paint(genomes[i : i + size]) for i in range(0, len(genomes), size)]
        )
        of_synapses, of_neurons, of_network = np.split(
            painted.transpose(0, 2, 1), self.cuts, axis=2
        )
        synapses = np.zeros((len(genomes), self.layout.synapses, self.cuts[0]))
        synapses[:, self.slots] = of_synapses[:, : len(self.slots)]
        neurons = of_neurons[:, len(self.slots) : -1]
        limit = self.blueprint.weight_limit
        strength = (abs(synapses[..., 0]) - self.settings.threshold) / (1 - self.settings.threshold)
        hidden = np.arange(neurons.shape[1]) < sum(self.settings.hidden)
        genes = of_network[:, -1], neurons[..., 2:], synapses[..., 1:]
        return self.matrix.networks(
            weight=np.copysign(limit * strength.clip(min=0), synapses[..., 0]),
            on=strength > 0,
            bias=limit * neurons[..., 0] * neurons[..., 0] * neurons[..., 0],
            modulatory=hidden & (neurons[..., 1] > 0),
            genes=RuleGenes(*(0.5 + 0.5 * each for each in genes)),
        )

    def paint(self, genomes: Genomes) -> Array:
        """The CPPNs' outputs, in (-1, 1): (genomes, outputs, queries)."""
        graph = self.cppn.graph(genomes)
        layout = self.cppn.layout
        weight = graph.weight * graph.enabled
        activity = np.zeros((len(genomes), layout.neurons, self.queries.shape[1]))
        activity[:, : layout.inputs] = self.queries
        for target, neuron in enumerate(range(layout.inputs, layout.neurons)):
            (who,) = graph.identity[:, neuron].nonzero()
            drive = graph.bias[who, target, None] + activity[who, neuron]
            for source in np.flatnonzero(weight[:, target].any(axis=0)):
                drive += weight[who, target, source, None] * activity[who, source]
            if neuron not in self.cppn.hidden:
                activity[who, neuron] = squash(drive)
                continue
            kinds = (graph.kind[who, target] * len(FUNCTIONS)).astype(int)
            for kind, function in enumerate(FUNCTIONS):
                activity[who[kinds == kind], neuron] = function(drive[kinds == kind])
        return activity[:, -layout.outputs :]
