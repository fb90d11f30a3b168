"""Compiling a model: its rules' editors, and a program for each width that comes to be needed."""

import math
import threading
from typing import NamedTuple

import numpy as np

from neurodev.blame import blamed
from neurodev.compiler.jit import compile_tape, register_bytes
from neurodev.compiler.paths import Paths
from neurodev.contracts.probing import probe
from neurodev.contracts.python_task import PythonTask
from neurodev.engine.charting import declared, draw_chart
from neurodev.engine.editors import make_editor
from neurodev.engine.lanes import SIGNALS, Lanes, allocate
from neurodev.engine.lifetimes import Machine
from neurodev.engine.model import Model
from neurodev.engine.program import Program
from neurodev.network import Array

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

    def bench(self, thread: int, width: int) -> Bench:
        with self._lock:
            if (thread, width) not in self._benches:
                self._benches[thread, width] = self._new_bench(width)
        return self._benches[thread, width]

    def _new_bench(self, width: int) -> Bench:
        model, layout, editors = self.model, self.model.layout, self._editors
        if width not in self._programs:
            program = Program(
                model, self.shape, self.chart, width, self._tile, self._trace, self.paths
            )
            self._programs[width] = program
        program = self._programs[width]
        lanes = allocate(self.chart, width, model.settings.precision, layout.outputs)
        extents = np.zeros(layout.neurons, np.int32)
        parameters = np.array(program.tape.parameters, model.settings.precision)
        callees = np.array(program.dispatcher.callees, np.int64)
        exchange = np.zeros(program.dispatcher.exchange_size)
        arguments = {
            "reals": lanes.reals,
            "links": lanes.links,
            "words": lanes.words,
            "extents": extents,
            "exchange": exchange,
            "parameters": parameters,
            "callees": callees,
            "frozen_from": np.zeros(0, np.int64),
            "steps": 0,
        }
        machine = Machine(
            program=compile_tape(program.tape, program.result, arguments).address,
            parameters=parameters,
            callees=callees,
            exchange=exchange,
            editors=np.array([editor[:3] for editor in editors], np.int64).reshape(-1, 3),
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
    if isinstance(model.task, PythonTask) and model.layout.synapses <= _LIGHT_SYNAPSES:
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
