"""The activation functions that the built-in encodings offer."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from neurodev import Activation
from neurodev.math import clip, sigmoid, tanh

ActivationName: TypeAlias = Literal["tanh", "sigmoid", "bipolar", "steep", "relu", "identity"]

_CEILING = 1e6  # so that a recurrent loop of unbounded neurons cannot overflow
_FUNCTIONS = {
    "tanh": tanh,
    "sigmoid": sigmoid,
    "bipolar": lambda x: tanh(0.5 * x),  # the sigmoid, stretched to [-1, 1]
    "steep": lambda x: tanh(2.45 * x),  # likewise NEAT's sigmoid, of slope 4.9
    "relu": lambda x: clip(x, 0.0, _CEILING),
    "identity": lambda x: clip(x, -_CEILING, _CEILING),
}


def activations(names: Iterable[ActivationName]) -> tuple[Activation, ...]:
    return tuple(Activation(name, _FUNCTIONS[name]) for name in names)
