"""Random generators other than a lifetime's own: finding their use, and lending the global ones."""

import pickle
import random
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

import numpy as np

from neurodev.compiler.bytecode import Mention, mentions, outer_names
from neurodev.compiler.fingerprint import GENERATORS, is_installed, is_library, package_of

_MAKERS = (np.random.default_rng, np.random.RandomState, random.Random, random.SystemRandom)


def find_foreign_draw(roots: Iterable[Any], owner: Any = None) -> str | None:
    """The first mention of such a generator in these functions and classes, or in their helpers.

    `owner` is what they call `self`. A generator that is made on the spot from a seed is no fault.
    """
    waiting, seen = list(roots), set()
    own_package = package_of(owner)
    while waiting:
        thing = waiting.pop()
        thing = getattr(thing, "__func__", thing)
        if not isinstance(thing, FunctionType | type) or thing in seen:
            continue
        seen.add(thing)
        foreign = is_installed(thing.__module__) and not thing.__module__.startswith(own_package)
        if foreign or is_library(thing.__module__):
            continue
        if isinstance(thing, type):
            waiting += [*vars(thing).values(), *thing.__bases__]
            continue
        outer = outer_names(thing)
        for mention in mentions(thing.__code__):
            named = list(_things_named(mention, {"self": owner} if mention.is_local else outer))
            if any(_draws(each, mention) for each in named):
                place = f"{thing.__code__.co_filename}, line {mention.line}"
                return f"`{'.'.join(mention.names)}` ({place})"
            waiting += named
    return None


def _things_named(mention: Mention, scope: dict[str, Any]) -> Iterator[Any]:
    """For `a.b.c`: a, then a.b, then a.b.c, as far as they exist."""
    thing = scope.get(mention.names[0])
    yield thing
    for name in mention.names[1:]:
        try:
            thing = getattr(thing, name)
        except Exception:  # a property may raise anything
            return
        yield thing


def _draws(thing: Any, mention: Mention) -> bool:
    unseeded = mention.called_bare and any(thing is maker for maker in _MAKERS)
    return unseeded or thing is secrets or isinstance(getattr(thing, "__self__", thing), GENERATORS)


def global_state() -> bytes:
    """Of numpy's and Python's global generators. It changes when anything draws from them."""
    return pickle.dumps(_get_state())


class BorrowedGenerators:
    """One lifetime's own state of the global generators."""

    def __init__(self, key: int) -> None:
        self._key, self._state = key, None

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
