"""Numbers nested in tuples, lists, arrays and dictionaries."""

import functools
from collections import namedtuple
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np


def flatten(tree: Any) -> list[Any]:
    """The numbers, in order."""
    if isinstance(tree, dict):
        tree = tuple(tree.values())
    if isinstance(tree, tuple | list) or (isinstance(tree, np.ndarray) and tree.ndim):
        return [leaf for branch in tree for leaf in flatten(branch)]
    return [] if tree is None else [tree]


def unflatten(shape: Any, leaves: Iterator[Any]) -> Any:
    """The inverse of `flatten`, nested like `shape`. An array comes back as a tuple."""
    if isinstance(shape, dict):
        return {name: unflatten(branch, leaves) for name, branch in shape.items()}
    if isinstance(shape, tuple | list) or (isinstance(shape, np.ndarray) and shape.ndim):
        branches = [unflatten(branch, leaves) for branch in shape]
        return branches if isinstance(shape, list) else tuple_like(shape, branches)
    return None if shape is None else next(leaves)


def tuple_like(shape: Any, branches: list[Any]) -> Any:
    """`branches` as a named tuple of the same class as `shape`, or else as a plain tuple."""
    return type(shape)(*branches) if hasattr(shape, "_fields") else tuple(branches)


def named_tuple(values: Mapping[str, Any]) -> Any:
    return _named_tuple_class(*values)(*values.values())


@functools.cache
def _named_tuple_class(*fields: str) -> Any:
    return namedtuple("Named", fields)
