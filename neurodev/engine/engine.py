"""The engine's front: networks in, lifetimes' results out."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from neurodev.blame import blamed
from neurodev.compiler.jit import compile_function
from neurodev.compiler.paths import Paths
from neurodev.compiler.trees import flatten
from neurodev.editing import REFUSED
from neurodev.engine.batch import Batch, checked, of_any_strides
from neurodev.engine.lanes import IDLE, LIFETIME, OUTCOME
from neurodev.engine.lifetimes import count_live, run_lanes
from neurodev.engine.model import Model, draw_blueprint
from neurodev.engine.results import Lifetimes
from neurodev.engine.workshop import Bench, Workshop
from neurodev.network import Array, Networks

_NEVER = np.iinfo(np.int64).max
_SLICE_SECONDS = 0.1  # between returns to Python, where Ctrl-C is noticed
_THREAD_SECONDS = 0.001  # the least work that is worth a thread
_SORTING_SECONDS = 2e-5  # the least cost of an evaluation that is worth sorting by size


class Engine:
    """Runs lifetimes of one model. No result depends on the batch, the width or the workers."""

    def __init__(self, model: Model, case: Array, *, workers: int = 1, trace: bool = False):
        """`case` is an example of the cases to come."""
        self.model, self.case_size, self._workers, self._trace = model, len(case), workers, trace
        self._workshop = Workshop(model, case, trace)
        self._blueprint = draw_blueprint(model.task, model.rules, model.settings)
        self._kernels: dict[Callable[..., Any], Callable[..., Any]] = {}
        self._fuel = 16  # steps in a slice of time, adjusted as the engine learns their cost
        self._seconds_per_lifetime = 0.0

    @property
    def paths(self) -> Paths:
        """The path of each method that has run."""
        return self._workshop.paths

    def run(
        self,
        networks: Networks,
        keys: Array,
        cases: Array,
        frozen_from: Mapping[str, int] | None = None,
    ) -> Lifetimes:
        """One lifetime for each network and case. `keys` root each network's random streams.

        `frozen_from` gives, by rule name, the step from which that rule stops acting.
        """
        shape, count = self._workshop.shape, len(keys) * len(cases)
        trace_shape = self._workshop.chart.book.max_steps, len(shape.trace)
        freezes = [(frozen_from or {}).get(rule.name, _NEVER) for rule in self.model.rules]
        batch = Batch(
            networks=checked(networks, len(keys), self.model.layout, self._blueprint),
            keys=np.ascontiguousarray(keys, np.int64),
            cases=np.ascontiguousarray(cases, np.float64).reshape(len(cases), self.case_size),
            frozen_from=np.array(freezes, np.int64),
            order=np.arange(count, dtype=np.int64),
            outcomes=np.zeros(count, OUTCOME),
            scores=np.zeros((count, len(flatten(shape.score)))),
            tallies=np.zeros((count, REFUSED + 1), np.int64),
            trace=np.zeros(trace_shape if self._trace else (0, 0)),
        )
        with blamed("A component failed in a lifetime"):
            self._share_out(batch, count)
        batch.outcomes["drew"] |= self._workshop.draws
        return Lifetimes.of(batch, shape)

    def _share_out(self, batch: Batch, count: int) -> None:
        worthwhile = int(count * self._seconds_per_lifetime / _THREAD_SECONDS)
        threads = max(1, min(self._workers, count // self._workshop.widths[0], worthwhile))
        if threads > 1 and any(path.kind == "python" for path in self.paths.values()):
            threads = 1  # they would only wait for each other, and users' code expects one
        began, stop = time.perf_counter(), threading.Event()
        self._sort_by_size(batch, threads)
        if threads == 1:
            self._work(0, batch, 0, count, stop)
        else:
            shares = pairwise(count * i // threads for i in range(threads + 1))
            with ThreadPoolExecutor(threads) as pool:
                try:
                    jobs = [
                        pool.submit(self._work, thread, batch, first, end, stop)
                        for thread, (first, end) in enumerate(shares)
                    ]
                    for job in jobs:
                        job.result()
                finally:
                    stop.set()
        self._seconds_per_lifetime = (time.perf_counter() - began) * threads / count

    def _sort_by_size(self, batch: Batch, threads: int) -> None:
        """Lanes with their own wiring all pay for the largest, so let like run beside like."""
        width, genomes = self._workshop.widths[0], len(batch.keys)
        cheap = self._seconds_per_lifetime * len(batch.cases) < _SORTING_SECONDS
        if self._workshop.chart.book.all_live or genomes < 4 * width or cheap:
            return
        counts = np.zeros(genomes, np.int64)
        self._call(count_live, self._workshop.bench(0, width), batch, counts)
        order = np.argsort(counts.repeat(len(batch.cases)), kind="stable")
        batch.order[:] = np.concatenate([order[thread::threads] for thread in range(threads)])

    def _work(self, thread: int, batch: Batch, first: int, end: int, stop: threading.Event) -> None:
        """Run `batch.order[first:end]`, in ever narrower lanes as the lifetimes run out."""
        queue, left, wider = np.array([first, end], np.int64), end - first, None
        for width, few in pairwise([*self._workshop.widths, 0]):
            if left <= few:
                continue
            bench = self._workshop.bench(thread, width)
            bench.lanes.words[LIFETIME] = IDLE
            if wider is not None:
                wider.lanes.move_to(bench.lanes)
            wider = bench
            while left > few and not stop.is_set():
                began, fuel = time.perf_counter(), self._fuel
                left = self._call(run_lanes, bench, batch, queue, fuel, few)
                if left > few:
                    slow = time.perf_counter() - began > _SLICE_SECONDS
                    self._fuel = max(1, fuel // 2) if slow else fuel * 2

    def _call(self, kernel: Callable[..., Any], bench: Bench, batch: Batch, *more: Any) -> Any:
        equipment = self._workshop.chart, bench.machine, bench.lanes
        if kernel not in self._kernels:
            examples = [*equipment, of_any_strides(batch), *more]
            self._kernels[kernel] = compile_function(kernel, examples, trusted=True).call
        return self._kernels[kernel](*equipment, batch, *more)
