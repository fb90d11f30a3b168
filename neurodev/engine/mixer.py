"""Filling one engine's lanes with the small batches of many runs.

A batch that lasts long stays in its lanes while other batches come and go beside it.
"""

from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from neurodev.contracts.encoding import Genomes
from neurodev.engine.batch import Batch, Roster
from neurodev.engine.engine import Engine
from neurodev.engine.results import Lifetimes
from neurodev.network import Array, Networks

T = TypeVar("T")
_LINGER = 256  # steps that cost about as much as handing results back and taking new batches


class _Entry(NamedTuple, Generic[T]):
    owner: T
    genomes: Genomes
    keys: Array
    cases: Array
    frozen_from: Mapping[str, int]


class Mixer(Generic[T]):
    def __init__(self, engine: Engine, develop: Callable[[Genomes], Networks]) -> None:
        self._engine, self._develop = engine, develop
        self._entries: list[_Entry[T]] = []
        self._last: tuple[Batch, Array] | None = None  # and its lifetimes whose entries remain
        self.lifetimes = 0

    def add(
        self, owner: T, genomes: Genomes, keys: Array, cases: Array, frozen_from: Mapping[str, int]
    ) -> None:
        self._entries.append(_Entry(owner, genomes, keys, cases, frozen_from))
        self.lifetimes += len(keys) * len(cases)

    def advance(self) -> list[tuple[T, Lifetimes]]:
        """Run until some batches have ended, and return those."""
        engine, entries = self._engine, self._entries
        owners, genomes, keys, cases, frozen_from = zip(*entries, strict=True)
        if len(entries) == 1 and self._last is None:
            self._entries, self.lifetimes = [], 0
            networks = self._develop(genomes[0])
            return [(owners[0], engine.run(networks, keys[0], cases[0], frozen_from[0]))]

        networks, begun = self._develop(np.concatenate(genomes)), 0
        freezes = list(map(engine.freezes, frozen_from))
        batch = engine.batch(networks, Roster.of(keys, cases, freezes))
        if self._last:
            engine.take_over(self._last[0], batch, self._last[1])
            begun = len(self._last[1])
        sizes = np.array([len(entry.keys) * len(entry.cases) for entry in entries])
        firsts, ended, linger = sizes.cumsum() - sizes, np.zeros(0, bool), _LINGER
        while not ended.any():
            engine.advance(batch, begun, linger)
            ended = np.logical_and.reduceat(batch.outcomes["steps"] > 0, firsts)
            begun, linger = len(batch.order), min(2 * linger, 2**20)

        kept, results = np.flatnonzero(~ended.repeat(sizes)), engine.results(batch)
        self._entries = [entry for entry, over in zip(entries, ended, strict=True) if not over]
        self._last, self.lifetimes = (batch, kept) if len(kept) else None, len(kept)
        return [
            (owners[i], results.part(firsts[i], len(keys[i]), len(cases[i])))
            for i in np.flatnonzero(ended).tolist()
        ]
