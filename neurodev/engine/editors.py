"""Turning a structural rule's `edit` into a kernel that the lifetime loop can call."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from neurodev.blame import explain
from neurodev.compiler.bridges import PythonKernel, attributes_of, record_at
from neurodev.compiler.jit import allow_methods, compile_function
from neurodev.compiler.paths import INTERPRETED, Path, python_fallback
from neurodev.contracts.rule import Gene, Moment, StructuralRule, Trace
from neurodev.editing import NEURON, SYNAPSE, Network
from neurodev.engine.charting import declared
from neurodev.engine.lanes import SIGNALS, Chart
from neurodev.engine.model import Model
from neurodev.engine.random_edits import INNER, edit_at_random
from neurodev.streams import Random, key_of

allow_methods(Network)
allow_methods(Random)

_REALS, _INTEGERS = np.zeros(0), np.zeros(0, np.int64)
_NETWORK = Network(np.zeros(0, NEURON), np.zeros(0, SYNAPSE), _INTEGERS, _INTEGERS, 0, 0, 0.0)
_CONTEXT = _REALS, _REALS, _INTEGERS  # the lane's memory, the step's signals, a stream's state


class Editor(NamedTuple):
    """Its kernel takes a network, a context and `last_argument`."""

    address: int
    stream: int
    last_argument: int
    path: Path
    keep_alive: Any  # what `last_argument` stands for


def make_editor(rule: StructuralRule, model: Model, chart: Chart) -> Editor:
    own = _own_editor(rule, model, chart)
    if not model.random_edits:
        return own
    inner = np.array([(own.address, own.last_argument)], INNER)
    address = compile_function(edit_at_random, [_NETWORK, _CONTEXT, 0]).address
    return Editor(address, own.stream, inner.ctypes.data, own.path, (own, inner))


def _own_editor(rule: StructuralRule, model: Model, chart: Chart) -> Editor:
    settings, edit = attributes_of(rule, type(rule).edit), type(rule).edit
    settings_type = settings.dtype
    genes_type, traces_type = _record_type(rule.genes(), chart), _record_type(rule.traces(), chart)
    owners = [owner for owner, _ in declared(model)]
    genes_at = int(chart.planes[owners.index(rule)]["cell"]) if rule in owners else 0
    traces_at = genes_at + (genes_type.itemsize // 8 if rule.genes() else 0)
    first, stop = SIGNALS + model.outputs_of(rule).start, SIGNALS + model.outputs_of(rule).stop

    def caller(record: Callable[..., Any]) -> Callable[[Any, Network, Any], None]:
        def call(self: Any, network: Network, context: Any) -> None:
            memory, signals, draws = context
            genes = record(memory, genes_at, genes_type)
            traces = record(memory, traces_at, traces_type)
            step, reward, trial_over = int(signals[0]), signals[1], signals[2] != 0
            now = Moment(
                step, reward, trial_over, signals[first:stop], genes, traces, Random(draws)
            )
            edit(self, network, now)

        return call

    call_compiled, call_in_python = caller(record_at), caller(_PythonRecord)

    def compiled(network: Network, context: Any, settings: int) -> int:
        call_compiled(record_at(settings, 0, settings_type), network, context)
        return 0

    def in_python(network: Network, context: Any) -> None:
        neurons, synapses = network.neurons.view(np.recarray), network.synapses.view(np.recarray)
        call_in_python(rule, network._replace(neurons=neurons, synapses=synapses), context)

    stream, path = key_of(rule.name, "edit"), INTERPRETED
    if not (model.settings.interpret or rule.interpreted):
        try:
            address = compile_function(compiled, [_NETWORK, _CONTEXT, 0]).address
        except Exception as error:  # numba's failures come in many types
            path = python_fallback(rule.edit, explain(error))
        else:
            return Editor(address, stream, settings.ctypes.data, Path("compiled"), settings)
    kernel = PythonKernel(in_python, _NETWORK, _CONTEXT)
    return Editor(kernel.address, stream, kernel.handle, path, kernel)


class _PythonRecord:
    """Fields as attributes. numpy's own records hide one that has a method's name, like `mean`."""

    def __init__(self, memory: Any, index: int, dtype: Any) -> None:
        words = memory[index : index + dtype.itemsize // 8]
        vars(self)["_record"] = {} if dtype.names == ("_",) else words.view(dtype)[0]

    def __getattr__(self, name: str) -> Any:
        return self._record[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self._record[name] = value


def _record_type(items: Sequence[Gene | Trace], chart: Chart) -> np.dtype[Any]:
    neurons, synapses = len(chart.neurons), len(chart.synapses)
    shapes = {"network": (), "neuron": (neurons,), "synapse": (synapses,), "pair": (neurons,) * 2}
    return np.dtype([(item.name, "f8", shapes[item.scope]) for item in items] or [("_", "f8", ())])
