"""Advancing several runs of one experiment together, so that small populations fill the lanes."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Generic, TypeVar

from neurodev.engine.batch import Group
from neurodev.engine.batch_queue import BatchQueue
from neurodev.engine.engine import Engine
from neurodev.engine.lifetimes import Lifetimes
from neurodev.evolution.evaluator import Evaluator, Process
from neurodev.util.cleanup import cleaning_up

T = TypeVar("T")
_MOST_RUNS = 64  # each holds a file open
_ENOUGH_LIFETIMES = 256  # to keep the lanes full


class RunGroup(Generic[T]):
    """Takes each run as far as its next request for lifetimes, and serves many requests at once."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self._queues: dict[Engine, BatchQueue[Process[T]]] = {}
        self._active: set[Process[T]] = set()
        self._results: list[T] = []
        self._seconds = 0.0
        self._ticked = time.perf_counter()

    def clock(self) -> float:
        """Seconds that pass for each run: they share the time equally."""
        now = time.perf_counter()
        self._seconds += (now - self._ticked) / max(1, len(self._active))
        self._ticked = now
        return self._seconds

    def run(self, processes: Iterable[Process[T]]) -> list[T]:
        """Their results, in the order that they end. After an error the others are closed."""
        waiting = iter(processes)
        with self.evaluator.naming_the_encoding(), cleaning_up():
            try:
                self._admit(waiting)
                while self._active:
                    self._advance()
                    self._admit(waiting)
                return self._results
            finally:
                with ExitStack() as closing:
                    for process in self._active:
                        closing.callback(process.close)

    def _advance(self) -> None:
        for queue in [queue for queue in self._queues.values() if queue.lifetimes]:
            for process, lifetimes in queue.advance():
                self._resume(process, lifetimes)

    def _admit(self, waiting: Iterator[Process[T]]) -> None:
        while len(self._active) < _MOST_RUNS:
            lifetimes = sum(queue.lifetimes for queue in self._queues.values())
            if lifetimes >= _ENOUGH_LIFETIMES or (process := next(waiting, None)) is None:
                return
            self.clock()
            self._active.add(process)
            self._resume(process, None)

    def _resume(self, process: Process[T], lifetimes: Lifetimes | None) -> None:
        try:
            request = next(process) if lifetimes is None else process.send(lifetimes)
        except StopIteration as end:
            self.clock()
            self._active.remove(process)
            self._results.append(end.value)
            return
        evaluator = self.evaluator
        engine = evaluator.engine(request)
        if engine not in self._queues:
            self._queues[engine] = BatchQueue(engine, evaluator.experiment.space.develop)
        group = Group(request.keys, request.cases, evaluator.freezes(request))
        self._queues[engine].add(process, request.genomes, group)
