"""Writing a network as a Python module that needs only the standard library."""

import math
from collections.abc import Callable
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from neurodev.errors import InputError
from neurodev.experiment import Experiment
from neurodev.exports.graph import Graph

_OPERATORS = {
    **{"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"},
    **{"remainder": "%", "floor_divide": "//", "bitwise_and": "&", "bitwise_or": "|"},
    **{"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="},
    **{"equal": "==", "not_equal": "!=", "bitwise_xor": "^"},
}
_FORMS = {
    **{name: f"{{}} {sign} {{}}" for name, sign in _OPERATORS.items()},
    **{name: f"math.{name}({{}})" for name in ("tanh", "log", "sqrt", "sin", "cos", "floor")},
    **{"negative": "-{}", "positive": "{}", "invert": "not {}", "absolute": "abs({})"},
    **{"minimum": "min({}, {})", "maximum": "max({}, {})", "copysign": "math.copysign({}, {})"},
    **{"exp": "math.exp(min({}, 709.0))", "where": "{1} if {0} else {2}"},
}


class _Symbol(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands for a number. On it `neurodev.math` calls numpy, which lets it write the call down."""

    def __init__(self, name: str, lines: list[str]) -> None:
        self.name, self.lines = name, lines

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **_: Any) -> Any:
        texts = (each.name if isinstance(each, _Symbol) else _literal(each) for each in operands)
        name = f"v{len(self.lines)}"
        self.lines.append(f"    {name} = {_FORMS[ufunc.__name__].format(*texts)}")
        return _Symbol(name, self.lines)

    def __array_function__(self, function: Any, types: Any, operands: Any, _: Any) -> Any:
        return 1 if function is np.ndim else self.__array_ufunc__(function, "", *operands)


def _literal(number: float) -> str:
    text = repr(float(number)) if math.isfinite(number) else f'float("{number}")'
    return f"({text})" if number < 0 else text


def _definition(number: int, name: str, function: Callable[[Any], Any]) -> str:
    lines: list[str] = []
    try:
        result = function(_Symbol("x", lines))
    except (KeyError, TypeError) as error:
        raise InputError(f"The activation '{name}' cannot be written as Python: {error}") from None
    head = f"def activation_{number}(x):  # {name!r}"
    return "\n".join([head, *lines, f"    return {getattr(result, 'name', result)}"])


def controller(graph: Graph, experiment: Experiment, title: str) -> str:
    interface, layout = experiment.task.interface(), experiment.space.layout
    numbers = {name: number for number, (name, _) in enumerate(layout.activations)}
    incoming: dict[int, list[tuple[int, float, bool]]] = {each.id: [] for each in graph.neurons}
    for link in graph.synapses():
        if not link.modulatory:
            incoming[link.target].append((link.source, link.weight, link.delayed))
    computed = [each for each in graph.neurons if each.layer >= 0]
    rows = (
        f"    ({n.id}, activation_{numbers[n.activation]}, {n.bias!r}, {incoming[n.id]}),"
        for n in computed
    )
    used = sorted({numbers[each.activation] for each in computed})
    inputs, outputs = interface.labels()
    template = files(__package__) / "templates" / "controller.py.in"
    return Template(template.read_text(encoding="utf-8")).substitute(
        title="\n".join(f"# {line}" for line in title.splitlines()),
        inputs=inputs,
        outputs=outputs,
        taps=[tap.neuron for tap in graph.outputs[: interface.outputs]],
        updates=interface.updates,
        size=layout.neurons,
        activations="\n\n\n".join(_definition(n, *layout.activations[n]) for n in used),
        neurons="\n".join(rows),
        adapter=experiment.task.adapter().strip() or "encode = decode = list",
    )
