"""Networks in which each neuron has one slot for every neuron, so that a matrix describes them."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from neurodev import Array, Blueprint, Layer, Layout, Networks, RuleGenes
from neurodev_plugins.encodings.activations import ActivationName, activations


class Matrix:
    """Hidden layers of the given sizes, then the outputs. A target is any neuron but an input."""

    def __init__(
        self,
        blueprint: Blueprint,
        hidden: Sequence[int],
        recurrent: bool,
        functions: Iterable[ActivationName],
    ) -> None:
        sizes = [*hidden, blueprint.outputs]
        *starts, neurons = accumulate(sizes, initial=blueprint.inputs)
        stops = [neurons] * len(sizes) if recurrent else starts
        layers = tuple(Layer(n, neurons, range(stop)) for n, stop in zip(sizes, stops, strict=True))
        self.layout = Layout(blueprint.inputs, blueprint.outputs, layers, activations(functions))
        self.legal = np.arange(neurons) < self.layout.per_neuron(stops)[:, None]
        self._sources = (np.arange(neurons) * self.legal).reshape(1, -1).astype(float)
        self._outputs = np.arange(starts[-1], neurons, dtype=float)[None]

    def networks(
        self, weight: Array, on: Array, bias: Array, modulatory: Array, genes: RuleGenes
    ) -> Networks:
        """`weight` and `on` are (networks, targets, neurons). Only `legal` slots may be on."""
        return Networks(
            source=self._sources,
            weight=weight.reshape(len(weight), -1),
            on=on.reshape(len(on), -1),
            bias=bias,
            activation=np.zeros((1, len(self.legal))),
            modulatory=modulatory,
            output=self._outputs,
            genes=genes,
        )
