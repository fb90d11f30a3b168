"""Networks: what encodings develop, the engine runs, and plasticity rules change.

Neurons are numbered from the inputs up, layer by layer, and synapse slots neuron by neuron.
A neuron reads this update's activity from earlier layers, and the last update's from the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neurodev.errors import InputError
from neurodev.math import Real

Array: TypeAlias = NDArray[Any]

MAX_NEURONS = 10_000
MAX_SYNAPSES = 1_000_000


class Activation(NamedTuple):
    """A neuron's function of its summed input. Finite input must give finite output."""

    name: str
    function: Callable[[Real], Real]


class Layer(NamedTuple):
    """Neurons that update together, each with `slots` synapse slots.

    A slot may read any input, or a neuron in `reach`. If `sources` is given, every neuron of
    the layer is born reading exactly those neurons, in that order, with every slot on.
    """

    size: int
    slots: int
    reach: range
    sources: tuple[range, ...] | None = None


@dataclass(frozen=True)
class Layout:
    """What all the networks of a run have in common."""

    inputs: int
    outputs: int
    layers: tuple[Layer, ...]
    activations: tuple[Activation, ...]

    def __post_init__(self) -> None:
        if self.neurons > MAX_NEURONS or self.synapses > MAX_SYNAPSES:
            raise InputError(
                f"A network of {self.neurons:,} neurons and {self.synapses:,} synapses is past the "
                f"limit of {MAX_NEURONS:,} neurons and {MAX_SYNAPSES:,} synapses."
            )

    @cached_property
    def neurons(self) -> int:
        """How many there are, inputs included."""
        return self.inputs + sum(layer.size for layer in self.layers)

    @cached_property
    def synapses(self) -> int:
        return sum(layer.size * layer.slots for layer in self.layers)

    @cached_property
    def starts(self) -> list[int]:
        """The number of each layer's first neuron."""
        sizes = [layer.size for layer in self.layers]
        return [int(start) for start in np.cumsum([self.inputs, *sizes[:-1]])]

    @cached_property
    def targets(self) -> Array:
        """The neuron that each slot feeds: (synapses,)."""
        slots = self.per_neuron([layer.slots for layer in self.layers])
        return np.repeat(np.arange(self.inputs, self.neurons), slots)

    @cached_property
    def recurrent(self) -> bool:
        pairs = zip(self.starts, self.layers, strict=True)
        return any(layer.reach.stop > start for start, layer in pairs)

    @cached_property
    def fixed_sources(self) -> Array | None:
        """Each slot's source at birth, (synapses,), if every layer says. The outputs are then the
        last neurons, and the engine can run all networks with one wiring, which is much faster.
        """
        if any(layer.sources is None for layer in self.layers):
            return None
        return np.concatenate(
            [np.tile(np.concatenate(layer.sources or ()), layer.size) for layer in self.layers]
        )

    def per_neuron(self, per_layer: list[int]) -> Array:
        """One value a layer, spread over the neurons after the inputs."""
        return np.repeat(per_layer, [layer.size for layer in self.layers])


class RuleGenes(NamedTuple):
    """The rules' genes, each in [0, 1]. Encodings carry them without knowing what they mean."""

    network: Array  # (networks, genes)
    neuron: Array  # (networks, neurons after the inputs, genes)
    synapse: Array  # (networks, synapses, genes)


class Networks(NamedTuple):
    """A batch of newborn networks of one layout. An array of one row serves the whole batch."""

    source: Array  # (networks, synapses): a neuron's number
    weight: Array  # (networks, synapses)
    on: Array  # (networks, synapses): true or false
    bias: Array  # (networks, neurons after the inputs)
    activation: Array  # (networks, neurons after the inputs): a place in `Layout.activations`
    modulatory: Array  # (networks, neurons after the inputs): true or false
    output: Array  # (networks, outputs): a neuron's number, which may be an input's
    genes: RuleGenes
