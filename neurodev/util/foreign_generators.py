"""Random generators other than a lifetime's own: finding their use, and lending the global ones."""

import pickle
import random
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from neurodev.util.bytecode import Mention
from neurodev.util.call_graph import things_reached
from neurodev.util.code_digest import GENERATORS

_MAKERS = (np.random.default_rng, np.random.RandomState, random.Random, random.SystemRandom)


def find_foreign_draw(roots: Iterable[Any], owner: Any = None) -> str | None:
    """The first mention of such a generator in these functions and classes, or in their helpers.

    `owner` is what they call `self`. A generator that is made on the spot from a seed is no fault.
    """
    for named in things_reached(roots, owner):
        if _draws(named.thing, named.mention):
            place = f"{named.function.__code__.co_filename}, line {named.mention.line}"
            return f"`{'.'.join(named.mention.names)}` ({place})"
    return None


def _draws(thing: Any, mention: Mention) -> bool:
    unseeded = mention.called_bare and any(thing is maker for maker in _MAKERS)
    return unseeded or thing is secrets or isinstance(getattr(thing, "__self__", thing), GENERATORS)


def global_state() -> bytes:
    """Of numpy's and Python's global generators. It changes when anything draws from them."""
    return pickle.dumps(_get_state())


class BorrowedGenerators:
    """One lifetime's own state of the global generators."""

    def __init__(self, key: int) -> None:
        self._key = key
        self._state = None

    @contextmanager
    def in_place(self) -> Iterator[None]:
        outside = _get_state()
        if self._state is None:
            np.random.seed([self._key & 0xFFFFFFFF, self._key >> 32 & 0xFFFFFFFF])
            random.seed(self._key)
        else:
            _set_state(self._state)
        try:
            yield
        finally:
            self._state = _get_state()
            _set_state(outside)


def _get_state() -> Any:
    return np.random.get_state(legacy=False), random.getstate()


def _set_state(state: Any) -> None:
    of_numpy, of_python = state
    np.random.set_state(of_numpy)
    random.setstate(of_python)
