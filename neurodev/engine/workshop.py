"""Compiling a model: its rules' editors, and a program for each width that comes to be needed."""

import math
import threading
from functools import partial
from typing import NamedTuple

import numpy as np

from neurodev.blame import blamed
from neurodev.compiler.dispatch import NOBODY
from neurodev.compiler.jit import compile_tape, register_bytes
from neurodev.compiler.paths import Paths
from neurodev.contracts.probing import probe
from neurodev.editing import REFUSED
from neurodev.engine.charting import declared, draw_chart
from neurodev.engine.editors import make_editor
from neurodev.engine.failures import StoppedCall
from neurodev.engine.lanes import EDITOR, LOST, SIGNALS, EditContext, Lanes, allocate
from neurodev.engine.lifetimes import Machine, store_of
from neurodev.engine.model import Model
from neurodev.engine.program import Program
from neurodev.network import Array
from neurodev.streams import generator

_CACHE_BYTES = 512 * 1024  # what the lanes may fill of a core's second-level cache
_ROOMY_BYTES = 128 * 1024  # past this, four registers of lanes wait on memory and gain nothing
_TILE_BYTES = 128  # enough sums side by side to hide their latency
_LIGHT_SYNAPSES = 1000  # up to this, an idle lane costs far less than a call of Python
_FEWEST_LANES, _FEW_SYNAPSES = 4, 64


class Bench(NamedTuple):
    """One thread's lanes of one width, and the machine that runs them."""

    lanes: Lanes
    machine: Machine


class Workshop:
    def __init__(self, model: Model, cases: Array, trace: bool) -> None:
        self.model, self._trace = model, trace
        with blamed(f"The task '{model.task.name}' failed"):
            self.shape = probe(model.task, cases[0])
            for task in model.python_tasks:
                own_cases = cases if task is model.task else task.cases(generator(0))
                task.look_for_global_generators(tuple(own_cases[0]))
        self.widths, self._tile = _choose_vectors(model)
        siblings = 1 if model.shared_wiring else math.gcd(len(cases), self.widths[-1])
        self.chart = draw_chart(model, self.shape, self._tile, siblings)
        self._editors = [make_editor(rule, model, self.chart) for rule in model.structural]
        rules = zip(model.structural, self._editors, strict=True)
        self.paths: Paths = {(rule.name, "edit"): editor.path for rule, editor in rules}
        self._programs: dict[int, Program] = {}
        self._benches: dict[tuple[int, int], Bench] = {}
        self._lock = threading.Lock()

    @property
    def draws(self) -> bool:
        """Whether the programs use random numbers."""
        return any(program.draws for program in self._programs.values())

    @property
    def uses_python(self) -> bool:
        """Whether any method runs in the interpreter, where it can do anything."""
        with self._lock:
            self._program(self.widths[-1])
        return any(path.kind == "python" for path in self.paths.values())

    def bench(self, thread: int, width: int) -> Bench:
        with self._lock:
            if (thread, width) not in self._benches:
                self._benches[thread, width] = self._new_bench(width)
        return self._benches[thread, width]

    def stopped_in(self, bench: Bench) -> StoppedCall | None:
        """The component's method that the bench was in when an error or Ctrl-C stopped it."""
        machine, width = bench.machine, bench.lanes.words.shape[1]
        (call_number,), (editor_number, lane) = machine.running, machine.editing
        machine.running[0] = machine.editing[0] = NOBODY
        if call_number != NOBODY:
            call = self._programs[width].dispatcher.calls[call_number]
            rows = machine.exchange[: call.rows * width].reshape(call.rows, width)
            return StoppedCall(call.method, partial(call.in_python, rows))
        if editor_number != NOBODY:
            store = store_of(self.chart, bench.lanes, lane, np.zeros(REFUSED + 1, np.int64))
            context = EditContext(machine.signals, np.array([machine.draws[0], 0]))
            again = partial(self._editors[editor_number].in_python, store, context)
            return StoppedCall(self.model.structural[editor_number].edit, again)
        return None

    def _program(self, width: int) -> Program:
        if width not in self._programs:
            with blamed("A component failed in a lifetime"):
                self._programs[width] = Program(
                    self.model, self.shape, self.chart, width, self._tile, self._trace, self.paths
                )
        return self._programs[width]

    def _new_bench(self, width: int) -> Bench:
        model, layout, program = self.model, self.model.layout, self._program(width)
        lanes = allocate(self.chart, width, model.settings.precision, layout.outputs)
        extents = np.zeros(layout.neurons, np.int32)
        parameters = np.array(program.tape.parameters, model.settings.precision)
        calls = [(call.address, call.last_argument) for call in program.dispatcher.calls]
        callees, running = np.array(calls, np.int64).ravel(), np.array([NOBODY], np.int64)
        exchange = np.zeros(program.dispatcher.exchange_size)
        arguments = {
            "reals": lanes.reals,
            "links": lanes.links,
            "words": lanes.words,
            "extents": extents,
            "exchange": exchange,
            "parameters": parameters,
            "callees": callees,
            "running": running,
            "steps": 0,
            "max_steps": 0,
        }
        editors = [
            (editor.address, editor.stream, editor.last_argument, model.rules.index(rule))
            for rule, editor in zip(model.structural, self._editors, strict=True)
        ]
        machine = Machine(
            program=compile_tape(program.tape, program.result, arguments).address,
            parameters=parameters,
            callees=callees,
            exchange=exchange,
            running=running,
            editors=np.array(editors, EDITOR),
            editing=np.array([NOBODY, 0], np.int64),
            lost=np.zeros(layout.neurons, LOST),
            extents=extents,
            signals=np.zeros(SIGNALS + layout.outputs),
            draws=np.zeros(2, np.int64),
            odometer=np.zeros(2, np.int64),
        )
        return Bench(lanes, machine)


def _choose_vectors(model: Model) -> tuple[list[int], int]:
    """The numbers of lanes to use, widest first, and how many neurons share a vector.

    Several registers side by side hide each other's latency.
    """
    if model.one_lifetime_at_a_time:
        return [1], 1
    if model.python_tasks and model.layout.synapses <= _LIGHT_SYNAPSES:
        return [64, 16], 1  # each step calls Python once, however many lanes there are
    itemsize = np.dtype(model.settings.precision).itemsize
    register = register_bytes() // itemsize
    kept = [item for rule, item in declared(model) if rule in model.synaptic]
    footprint = model.layout.synapses * itemsize * (1 + sum(i.scope == "synapse" for i in kept))
    if model.tileable and footprint * register > _CACHE_BYTES:
        return [1], _TILE_BYTES // itemsize
    # With fewer than AVX-512's registers, four of lanes spill; only long plain sums make up for it.
    pays = register_bytes() == 64 or (model.shared_wiring and model.layout.synapses > _FEW_SYNAPSES)
    roomy = pays and footprint * 4 * register <= _ROOMY_BYTES
    widths = {4 * register if roomy else 0, 2 * register, register, min(register, _FEWEST_LANES)}
    return sorted(widths - {0}, reverse=True), 1
