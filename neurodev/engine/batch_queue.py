"""Filling the lanes with the small batches of many runs.

A batch that lasts long stays in its lanes while other batches come and go beside it.
"""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from neurodev.contracts.encoding import Genomes
from neurodev.contracts.network import Array, Networks
from neurodev.engine.batch import NEVER, Batch, Group
from neurodev.engine.engine import Engine
from neurodev.engine.failures import LIFETIME_FAILED
from neurodev.engine.lifetimes import Lifetimes
from neurodev.engine.worker import Worker
from neurodev.util.tracebacks import as_plugin_error

T = TypeVar("T")
_FIRST_WAIT = 256  # steps that cost about as much as handing results back and taking new batches
_LONGEST_WAIT = 2**20


class _Entry(NamedTuple, Generic[T]):
    owner: T
    genomes: Genomes
    group: Group


class _Unfinished(NamedTuple):
    batch: Batch
    lifetimes: Array  # those of the entries that have yet to end


class BatchQueue(Generic[T]):
    """Joins the genomes that owners add into one batch, and gives each owner its own results."""

    def __init__(self, engine: Engine, develop: Callable[[Genomes], Networks]) -> None:
        self._engine = engine
        self._develop = develop
        self._worker = Worker(engine.kernels)
        self._entries: list[_Entry[T]] = []
        self._unfinished: _Unfinished | None = None
        self.lifetimes = 0  # of the entries

    def add(self, owner: T, genomes: Genomes, group: Group) -> None:
        self._entries.append(_Entry(owner, genomes, group))
        self.lifetimes += group.lifetimes

    def advance(self) -> list[tuple[T, Lifetimes]]:
        """Run until some entries have ended, and return those."""
        entries = self._entries
        if len(entries) == 1 and not self._unfinished:
            return [self._run_alone()]
        batch, begun = self._joint_batch()
        sizes = np.array([entry.group.lifetimes for entry in entries])
        firsts = sizes.cumsum() - sizes
        ended = self._run_until_some_end(batch, begun, firsts)

        kept = np.flatnonzero(~ended.repeat(sizes))
        self._entries = [entry for entry, over in zip(entries, ended, strict=True) if not over]
        self._unfinished = _Unfinished(batch, kept) if len(kept) else None
        self.lifetimes = len(kept)
        results = Lifetimes.of(batch, self._engine.kernels)
        return [
            (entries[i].owner, results.part(firsts[i], entries[i].group))
            for i in np.flatnonzero(ended).tolist()
        ]

    def _run_alone(self) -> tuple[T, Lifetimes]:
        """So that it can have all the engine's threads."""
        owner, genomes, group = self._entries.pop()
        self.lifetimes = 0
        networks = self._develop(genomes)
        return owner, self._engine.run(networks, group.keys, group.cases, group.frozen_from)

    def _joint_batch(self) -> tuple[Batch, int]:
        """With how many of its lifetimes have begun in the last batch. Those come first."""
        kernels = self._engine.kernels
        networks = self._develop(np.concatenate([entry.genomes for entry in self._entries]))
        groups = [entry.group for entry in self._entries]
        batch = Batch.of(networks, groups, kernels.model, kernels.shape)
        if not self._unfinished:
            return batch, 0
        last, kept = self._unfinished
        for name in ("outcomes", "scores", "tallies"):
            getattr(batch, name)[: len(kept)] = getattr(last, name)[kept]
        self._worker.renumber(kept)
        return batch, len(kept)

    def _run_until_some_end(self, batch: Batch, begun: int, firsts: Array) -> Array:
        """Whether each entry has ended. `firsts` are their first lifetimes."""
        share = range(begun, len(batch.order))
        steps = _FIRST_WAIT
        if self._engine.model.stepping.one_at_a_time:  # another engine may need the world next
            steps = NEVER
        while True:
            with as_plugin_error(LIFETIME_FAILED):
                self._worker.run(batch, share, steps)
            ended = np.logical_and.reduceat(batch.outcomes["steps"] > 0, firsts)
            if ended.any():
                return np.asarray(ended)
            share = range(0)
            steps = min(2 * steps, _LONGEST_WAIT)
