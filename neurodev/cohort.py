"""Advancing several runs of one experiment together, so that small populations fill the lanes."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Generic, TypeVar

from neurodev.contracts.python_task import closing_worlds
from neurodev.engine.engine import Engine
from neurodev.engine.mixer import Mixer
from neurodev.engine.results import Lifetimes
from neurodev.evaluation import Evaluator, Process

T = TypeVar("T")
_MOST_RUNS = 64  # each holds a file open
_ENOUGH_LIFETIMES = 256  # to keep the lanes full


class Cohort(Generic[T]):
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self._mixers: dict[Engine, Mixer[Process[T]]] = {}
        self._active: set[Process[T]] = set()
        self._results: list[T] = []
        self._seconds, self._ticked = 0.0, time.perf_counter()

    def clock(self) -> float:
        """Seconds that pass for each run: they share the time equally."""
        now = time.perf_counter()
        self._seconds += (now - self._ticked) / max(1, len(self._active))
        self._ticked = now
        return self._seconds

    def run(self, processes: Iterable[Process[T]]) -> list[T]:
        """Their results, in the order that they end. After an error the others are closed."""
        waiting = iter(processes)
        with self.evaluator.naming_the_encoding(), closing_worlds():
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
        for mixer in [mixer for mixer in self._mixers.values() if mixer.lifetimes]:
            for process, lifetimes in mixer.advance():
                self._resume(process, lifetimes)

    def _admit(self, waiting: Iterator[Process[T]]) -> None:
        while len(self._active) < _MOST_RUNS:
            lifetimes = sum(mixer.lifetimes for mixer in self._mixers.values())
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
        if engine not in self._mixers:
            self._mixers[engine] = Mixer(engine, evaluator.experiment.space.develop)
        frozen_from = evaluator.freezes(request)
        self._mixers[engine].add(process, request.genomes, request.keys, request.cases, frozen_from)
