"""Compiling a structural rule's `edit` into a kernel that the lifetime loop can call."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from neurodev.blame import blamed
from neurodev.compiler.fingerprint import names_used
from neurodev.compiler.jit import allow_methods, compile_function, record_at
from neurodev.contracts.rule import Gene, Moment, StructuralRule, Trace
from neurodev.editing import NEURON, SYNAPSE, Network
from neurodev.engine.charting import declared
from neurodev.engine.lanes import Chart
from neurodev.engine.model import Model
from neurodev.network import Array
from neurodev.streams import Random, key_of

allow_methods(Network)
allow_methods(Random)


class Editor(NamedTuple):
    address: int
    stream: int
    settings: Array  # the record that stands in for `self`, as 64-bit words


def compile_editor(rule: StructuralRule, model: Model, chart: Chart) -> Editor:
    settings = _settings_record(rule)
    settings_type, edit = settings.dtype, type(rule).edit
    genes_type, traces_type = _record_type(rule.genes(), chart), _record_type(rule.traces(), chart)
    owners = [owner for owner, _ in declared(model)]
    genes_at = int(chart.planes[owners.index(rule)]["cell"]) if rule in owners else 0
    traces_at = genes_at + (genes_type.itemsize // 8 if rule.genes() else 0)
    first, stop = 3 + model.outputs_of(rule).start, 3 + model.outputs_of(rule).stop

    def editor(arguments: Any) -> int:
        network, settings, memory, signals, draws = arguments
        genes = record_at(memory, genes_at, genes_type)
        traces = record_at(memory, traces_at, traces_type)
        step, reward, trial_over = int(signals[0]), signals[1], signals[2] != 0
        now = Moment(step, reward, trial_over, signals[first:stop], genes, traces, Random(draws))
        edit(record_at(settings, 0, settings_type), network, now)
        return 0

    reals, integers = np.zeros(0), np.zeros(0, np.int64)
    network = Network(np.zeros(0, NEURON), np.zeros(0, SYNAPSE), integers, integers, 0, 0, 0.0)
    raw = np.frombuffer(settings.tobytes(), np.int64).copy()
    with blamed(f"The rule '{rule.name}' cannot be compiled"):
        kernel = compile_function(editor, [(network, raw, reals, reals, integers)])
    return Editor(kernel.address, key_of(rule.name, "edit"), raw)


def _settings_record(rule: StructuralRule) -> Array:
    """The settings and properties that `edit` reads, as data: changing one compiles nothing."""
    values = {"_": np.array(0, np.int64)}  # keeps the size a whole number of words
    for name in names_used(type(rule).edit.__code__):
        declaration = getattr(type(rule), name, None)
        if name in dict(rule) or isinstance(declaration, property | functools.cached_property):
            value = np.array(getattr(rule, name))
            # numba has no arrays of truth values inside records.
            values[name] = value.astype(np.int8) if value.dtype == bool and value.ndim else value
    fields = [(name, value.dtype, value.shape) for name, value in values.items()]
    return np.array(tuple(values.values()), np.dtype(fields, align=True))


def _record_type(items: Sequence[Gene | Trace], chart: Chart) -> np.dtype[Any]:
    neurons, synapses = len(chart.neurons), len(chart.synapses)
    shapes = {"network": (), "neuron": (neurons,), "synapse": (synapses,), "pair": (neurons,) * 2}
    return np.dtype([(item.name, "f8", shapes[item.scope]) for item in items] or [("_", "f8", ())])
