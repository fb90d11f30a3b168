# Between Gymnasium's spaces and a network. An exported controller carries this file whole.

import math
from typing import Any

import numpy as np


def inputs_of(space: Any, observations: Any) -> Any:
    """A row of network inputs for each observation.

    A space is ("discrete", start, count), ("box", shape, dtype, centres, radii, low, high, open),
    or ("tuple", spaces). A discrete value is one input each; a bounded box is scaled to [-1, 1].
    """
    kind, *about = space
    if kind == "discrete":
        return np.equal.outer(np.subtract(observations, about[0]), np.arange(about[1])) * 1.0
    if kind == "box":
        return (np.array(observations).reshape(len(observations), -1) - about[2]) / about[3]
    parts = zip(about[0], zip(*observations, strict=True), strict=True)
    return np.concatenate([inputs_of(*part) for part in parts], axis=1)


def actions_of(space: Any, outputs: Any) -> Any:
    """An action for each row of network outputs. The highest output picks a discrete one."""
    kind, *about = space
    if kind == "discrete":
        return [about[0] + best for best in outputs.argmax(axis=1).tolist()]
    if kind == "box":
        shape, dtype, centres, radii, low, high, open_ends = about
        values = outputs * radii + centres
        if open_ends is not None:
            values = stretched(outputs, values, low, high, *open_ends)
        values = np.minimum(np.maximum(values, low), high)
        whole = np.dtype(dtype).kind != "f"
        return list((values.round() if whole else values).astype(dtype).reshape(-1, *shape))
    parts = np.split(outputs, np.cumsum([size_of(each) for each in about[0]])[:-1], axis=1)
    return list(zip(*map(actions_of, about[0], parts), strict=True))


def stretched(outputs: Any, bounded: Any, low: Any, high: Any, below: Any, above: Any) -> Any:
    """Where a box is open below or above, outputs in [-1, 1] reach the whole of it."""
    x = np.clip(outputs, -1 + 1e-9, 1 - 1e-9)
    choices = [x / (1 - x * x), low + (1 + x) / (1 - x), high - (1 - x) / (1 + x)]
    return np.select([below & above, above, below], choices, bounded)


def size_of(space: Any) -> Any:
    kind, *about = space
    if kind == "tuple":
        return sum(map(size_of, about[0]))
    return about[1] if kind == "discrete" else math.prod(about[0])
