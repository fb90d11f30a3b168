"""The engine's front: networks in, lifetimes' results out."""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neurodev.compiler.jit import compile_function, compile_tape, register_bytes
from neurodev.editing import REFUSED
from neurodev.blame import blamed
from neurodev.engine.charting import draw_chart, probe
from neurodev.engine.editors import compile_editor
from neurodev.engine.lanes import IDLE, LIFETIME, OUTCOME, Lanes, allocate
from neurodev.engine.lifetimes import Batch, Machine, run_lanes
from neurodev.engine.model import Model, draw_blueprint
from neurodev.engine.program import Program
from neurodev.engine.results import Lifetimes
from neurodev.errors import PluginError
from neurodev.network import Array, Networks, RuleGenes

NEVER = np.iinfo(np.int64).max
_SLICE_SECONDS = 0.1  # between returns to Python, where Ctrl-C is noticed
_CACHE_BYTES = 512 * 1024  # what the lanes may fill of a core's second-level cache


class _Crew(NamedTuple):
    """One thread's lanes of one width, and the program that runs them."""

    lanes: Lanes
    machine: Machine


class Engine:
    """Runs lifetimes of one model. No result depends on the batch, the width or the workers."""

    def __init__(self, model: Model, case_size: int, *, workers: int = 1, trace: bool = False):
        self.model, self._workers, self._trace = model, workers, trace
        with blamed(f"The task '{model.task.name}' cannot be compiled"):
            self.shape = probe(model.task, case_size, model.settings.precision)
        self._widths, self._tile = _choose_vectors(model)
        self._chart = draw_chart(model, self.shape, self._tile)
        self._editors = [compile_editor(rule, model, self._chart) for rule in model.structural]
        self._blueprint = draw_blueprint(model.task, model.rules, model.settings)
        self._programs: dict[int, Program] = {}
        self._crews: dict[tuple[int, int], _Crew] = {}
        self._run_lanes = None
        self._fuel = 1024  # steps in a slice of time, adjusted as the engine learns their cost
        self._seconds_per_lifetime = 0.0
        self._preparing = threading.Lock()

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
        shape, count = self.shape, len(keys) * len(cases)
        trace_shape = self._chart.book.max_steps, len(shape.trace_columns)
        freezes = [(frozen_from or {}).get(rule.name, NEVER) for rule in self.model.rules]
        batch = Batch(
            networks=self._checked(networks, len(keys)),
            keys=np.ascontiguousarray(keys, np.int64),
            cases=np.ascontiguousarray(cases, np.float64).reshape(len(cases), shape.case_size),
            frozen_from=np.array(freezes, np.int64),
            outcomes=np.zeros(count, OUTCOME),
            scores=np.zeros((count, 1 + len(shape.counters) + shape.descriptors)),
            tallies=np.zeros((count, REFUSED + 1), np.int64),
            trace=np.zeros(trace_shape if self._trace else (0, 0)),
        )
        with blamed("A component failed in a lifetime"):
            self._share_out(batch, count)
        batch.outcomes["drew"] |= any(program.draws for program in self._programs.values())
        return Lifetimes.of(batch.outcomes, batch.scores, batch.tallies, batch.trace, shape, keys)

    def _share_out(self, batch: Batch, count: int) -> None:
        """Threads pay for themselves only if each gets full lanes and a millisecond of work."""
        worthwhile = int(count * self._seconds_per_lifetime * 1000)
        threads = max(1, min(self._workers, count // self._widths[0], worthwhile))
        began, stop = time.perf_counter(), threading.Event()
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

    def _work(self, thread: int, batch: Batch, first: int, end: int, stop: threading.Event) -> None:
        """Run lifetimes first to end - 1, in ever narrower lanes as they run out."""
        queue, left = np.array([first, end]), end - first
        wider = None
        for width, few in pairwise([*self._widths, 0]):
            if left <= few:
                continue
            lanes, machine = self._crew(thread, width)
            lanes.words[LIFETIME] = IDLE
            if wider is not None:
                wider.move_to(lanes)
            wider = lanes
            while left > few and not stop.is_set():
                began, fuel = time.perf_counter(), self._fuel
                left = self._kernel(machine, lanes, batch, queue)(
                    self._chart, machine, lanes, batch, queue, fuel, few
                )
                if left > few:
                    slow = time.perf_counter() - began > _SLICE_SECONDS
                    self._fuel = max(1, fuel // 2) if slow else fuel * 2

    def _kernel(self, machine: Machine, lanes: Lanes, batch: Batch, queue: Array):
        if self._run_lanes is None:
            examples = [self._chart, machine, lanes, batch._replace(networks=_LOOSE), queue, 0, 0]
            self._run_lanes = compile_function(run_lanes, examples, trusted=True).call
        return self._run_lanes

    def _crew(self, thread: int, width: int) -> _Crew:
        with self._preparing:
            if (thread, width) not in self._crews:
                self._crews[thread, width] = self._new_crew(width)
        return self._crews[thread, width]

    def _new_crew(self, width: int) -> _Crew:
        model, layout, editors = self.model, self.model.layout, self._editors
        if width not in self._programs:
            program = Program(model, self.shape, self._chart, width, self._tile, self._trace)
            self._programs[width] = program
        program = self._programs[width]
        lanes = allocate(self._chart, width, model.settings.precision, layout.outputs)
        extents = np.zeros(layout.neurons, np.int32)
        parameters = np.array(program.tape.parameters, model.settings.precision)
        examples = {
            "reals": lanes.reals,
            "links": lanes.links,
            "words": lanes.words,
            "extents": extents,
            "parameters": parameters,
            "frozen_from": np.zeros(0, np.int64),
            "steps": 0,
        }
        longest = max((len(editor.settings) for editor in editors), default=0)
        settings = np.zeros((len(editors), -(-longest // 8) * 8), np.uint8)
        for row, editor in zip(settings, editors, strict=True):
            row[: len(editor.settings)] = editor.settings
        machine = Machine(
            program=compile_tape(program.tape, program.result, examples).address,
            parameters=parameters,
            editors=np.array([editor[:2] for editor in editors], np.int64).reshape(-1, 2),
            editor_settings=settings,
            extents=extents,
            signals=np.zeros(3 + layout.outputs),
            draws=np.zeros(2, np.int64),
        )
        return _Crew(lanes, machine)

    def _checked(self, networks: Networks, count: int) -> Networks:
        """The kernels trust their arguments, so an encoding's arrays are checked here."""
        layout, blueprint = self.model.layout, self._blueprint
        neurons = layout.neurons - layout.inputs
        shapes = [(layout.synapses,)] * 3 + [(neurons,)] * 3 + [(layout.outputs,)]
        shapes += [
            (blueprint.network_genes,),
            (neurons, blueprint.neuron_genes),
            (layout.synapses, blueprint.synapse_genes),
        ]
        names = [*Networks._fields[:-1], *(f"genes.{scope}" for scope in RuleGenes._fields)]
        arrays = [np.asarray(array, np.float64) for array in (*networks[:-1], *networks.genes)]
        for name, array, shape in zip(names, arrays, shapes, strict=True):
            if array.shape not in ((count, *shape), (1, *shape)):
                raise PluginError(
                    f"The encoding developed `{name}` with shape {array.shape}, "
                    f"not {(count, *shape)}."
                )
        return Networks._make([*arrays[:7], RuleGenes(*arrays[7:])])


def _loose(dimensions: int) -> Array:
    """An example of an array with any strides, which is how the kernels take an encoding's."""
    return np.zeros((4,) * dimensions)[..., ::2]


_LOOSE = Networks._make([*[_loose(2)] * 7, RuleGenes(_loose(2), _loose(3), _loose(3))])


def _choose_vectors(model: Model) -> tuple[list[int], int]:
    """The lane counts to use, widest first, and how many neurons share a vector."""
    import os

    itemsize = np.dtype(model.settings.precision).itemsize
    register = register_bytes() // itemsize
    if "W" in os.environ:
        return eval(os.environ["W"])
    per_synapse = 1 + sum(
        item.scope == "synapse"
        for rule in model.synaptic
        for item in (*rule.genes(), *rule.traces())
    )
    footprint = model.layout.synapses * per_synapse * itemsize
    whole_network = any(reduction.scope == "network" for reduction in model.needs.reductions)
    taught = any(rule.needs().teaching for rule in model.rules)
    if (
        model.shared_wiring
        and footprint * register > _CACHE_BYTES
        and not (whole_network or taught)
    ):
        return [1], 4 * register
    return sorted({2 * register, register, min(register, 4)}, reverse=True), 1
