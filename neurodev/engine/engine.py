"""The engine's front: networks in, lifetimes' results out."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from neurodev.blame import blamed
from neurodev.compiler.guards import stop_requested
from neurodev.compiler.jit import compile_function
from neurodev.compiler.paths import Paths
from neurodev.compiler.trees import flatten
from neurodev.contracts.assessment import Snapshot
from neurodev.contracts.python_task import closing_worlds
from neurodev.editing import REFUSED, SILENT
from neurodev.engine.batch import Batch, Roster, checked, of_any_strides
from neurodev.engine.charting import genes_by_name
from neurodev.engine.failures import needs_explaining
from neurodev.engine.lanes import IDLE, LIFETIME, OUTCOME
from neurodev.engine.lifetimes import count_live, run_lanes, update_records
from neurodev.engine.model import Model, draw_blueprint
from neurodev.engine.results import Lifetimes
from neurodev.engine.workshop import Bench, Workshop
from neurodev.network import Array, Networks

_NEVER = np.iinfo(np.int64).max
_SLICE_SECONDS = 0.1  # between returns to Python, where Ctrl-C is noticed
_THREAD_SECONDS = 0.001  # the least work that is worth a thread
_SORTING_SECONDS = 2e-5  # the least cost of an evaluation that is worth sorting by size
_USUAL_TRACE = 100_000  # steps; a longer lifetime is traced a second time, with room for all
_FAILURE = "A component failed in a lifetime"


class Engine:
    """Runs lifetimes of one model. No result depends on the batch, the width or the workers."""

    def __init__(self, model: Model, cases: Array, *, workers: int = 1, trace: bool = False):
        """`cases` are an example of those to come."""
        self.model, self._workers, self._trace = model, workers, trace
        self._workshop = Workshop(model, cases, trace)
        self._blueprint = draw_blueprint(model.task, model.rules, model.settings)
        self._score_size = len(flatten(self._workshop.shape.score))
        self._kernels: dict[Callable[..., Any], Callable[..., Any]] = {}
        self._in_use: dict[int, Bench] = {}  # by thread
        self._fuel = 16  # steps in a slice of time, adjusted as the engine learns their cost
        self._seconds_per_lifetime = 0.0

    @property
    def paths(self) -> Paths:
        """The path of each method that has run."""
        return self._workshop.paths

    @property
    def uses_python(self) -> bool:
        return self._workshop.uses_python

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
        roster = Roster.of([keys], [cases], [self.freezes(frozen_from)])
        batch = self._live(self.batch(networks, roster, _USUAL_TRACE))
        if self._trace and (steps := int(batch.outcomes["steps"][0])) > len(batch.trace):
            batch = self._live(self.batch(networks, roster, steps))
        return self.results(batch).part(0, len(keys), len(cases))

    def _live(self, batch: Batch) -> Batch:
        self._clear()
        with blamed(_FAILURE), closing_worlds():
            self._share_out(batch, len(batch.order))
        return batch

    def freezes(self, frozen_from: Mapping[str, int] | None) -> list[int]:
        """For each rule in turn, the step from which it stops acting."""
        return [(frozen_from or {}).get(rule.name, _NEVER) for rule in self.model.rules]

    def batch(self, networks: Networks, roster: Roster, traced_steps: int = 1) -> Batch:
        count = len(roster.genome)
        traced = len(self.model.extra_outputs) + self._workshop.shape.traced
        trace_shape = (min(self.model.max_steps, traced_steps), traced) if self._trace else (0, 0)
        return Batch(
            networks=checked(networks, len(roster.keys), self.model.layout, self._blueprint),
            roster=roster,
            order=np.arange(count, dtype=np.int64),
            outcomes=np.zeros(count, OUTCOME),
            scores=np.zeros((count, self._score_size)),
            tallies=np.zeros((count, REFUSED + 1), np.int64),
            trace=np.zeros(trace_shape),
        )

    def results(self, batch: Batch) -> Lifetimes:
        """Of all the batch's lifetimes, in one row."""
        return Lifetimes.of(
            batch, self._workshop.shape, self._workshop.draws, self.model.extra_outputs
        )

    def take_over(self, old: Batch, new: Batch, kept: Array) -> None:
        """The lifetimes `kept` of one batch, ended or not, become the first ones of another."""
        for name in ("outcomes", "scores", "tallies"):
            getattr(new, name)[: len(kept)] = getattr(old, name)[kept]
        lanes = self._in_use[0].lanes
        busy = lanes.busy()
        lanes.words[LIFETIME, busy] = kept.searchsorted(lanes.words[LIFETIME, busy])

    def advance(self, batch: Batch, first: int, linger: int) -> None:
        """Begin the lifetimes from `first` on, and then run all for up to `linger` more steps."""
        if self.model.one_lifetime_at_a_time:  # another engine may need the world next
            linger = _NEVER
        with blamed(_FAILURE):
            self._work(0, batch, first, len(batch.order), threading.Event(), linger)

    def snapshots(self, batch: Batch, steps: Iterable[int]) -> list[Snapshot]:
        """The network of a batch's one lifetime after each number of steps. Needs `trace`."""
        self._clear()
        bench = self._in_use[0] = self._workshop.bench(0, self._workshop.widths[-1])
        lanes, queue = bench.lanes, np.array([0, 1], np.int64)
        genes: dict[str, Array] = {}
        found = []
        with blamed(_FAILURE), closing_worlds():
            for before, step in pairwise([0, *steps]):
                self._call(run_lanes, bench, batch, queue, int(step - before), _NEVER, 0)
                self._call(update_records, bench, batch)
                neurons, synapses, outputs = (each[0].copy() for each in lanes[3:6])
                genes = genes or genes_by_name(self.model, self._workshop.chart, lanes.memory[0])
                edits = batch.tallies[0, :SILENT].copy()
                found.append(Snapshot(step, neurons, synapses, outputs, edits, genes))
        return found

    def _clear(self) -> None:
        """An error or a Ctrl-C may have left lifetimes in the lanes."""
        while self._in_use:
            self._in_use.popitem()[1].lanes.words[LIFETIME] = IDLE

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
            siblings = self._workshop.chart.book.siblings
            starts = (count // siblings * i // threads * siblings for i in range(threads))
            shares = pairwise([*starts, count])
            with ThreadPoolExecutor(threads, "neurodev", stop_requested.set, (stop,)) as pool:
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
        width, genomes = self._workshop.widths[0], len(batch.roster.keys)
        cheap = self._seconds_per_lifetime * len(batch.order) < _SORTING_SECONDS * genomes
        if self._workshop.chart.book.all_live or genomes < 4 * width or cheap:
            return
        counts = np.zeros(genomes, np.int64)
        self._call(count_live, self._workshop.bench(0, width), batch, counts)
        rank = np.argsort(np.argsort(counts, kind="stable"))[batch.roster.genome]
        batch.order[:] = np.lexsort((rank, rank % threads))  # each thread gets all sizes

    def _work(
        self,
        thread: int,
        batch: Batch,
        first: int,
        end: int,
        stop: threading.Event,
        linger: int = _NEVER,
    ) -> None:
        """Run `batch.order[first:end]`, always in the narrowest lanes that hold what is left."""
        queue, bench = np.array([first, end], np.int64), self._in_use.get(thread)
        left = end - first + (len(bench.lanes.busy()) if bench else 0)
        while left and not stop.is_set():
            width, few = next(w for w in pairwise([*self._workshop.widths, 0]) if left > w[1])
            before, bench = bench, self._workshop.bench(thread, width)
            self._in_use[thread] = bench
            if before is not None and before is not bench and left > queue[1] - queue[0]:
                before.lanes.move_to(bench.lanes)
            began, fuel = time.perf_counter(), self._fuel
            busy = self._call(run_lanes, bench, batch, queue, fuel, linger, few)
            left = busy + queue[1] - queue[0]
            if linger < _NEVER and left == busy:
                return
            if left > few:
                slow = time.perf_counter() - began > _SLICE_SECONDS
                self._fuel = max(1, fuel // 2) if slow else fuel * 2

    def _call(self, kernel: Callable[..., Any], bench: Bench, batch: Batch, *more: Any) -> Any:
        equipment = self._workshop.chart, bench.machine, bench.lanes
        if kernel not in self._kernels:
            examples = [*equipment, of_any_strides(batch), *more]
            self._kernels[kernel] = compile_function(kernel, examples, trusted=True).call
        began = time.perf_counter()
        try:
            return self._kernels[kernel](*equipment, batch, *more)
        except BaseException as error:
            call = self._workshop.stopped_in(bench)
            if call and isinstance(error, KeyboardInterrupt):
                call.warn_if_stuck(time.perf_counter() - began)
            elif call and needs_explaining(error):
                failure = call.failure(error)
                raise failure from failure.__cause__
            raise
