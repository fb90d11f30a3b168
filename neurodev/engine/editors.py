"""Turning a structural rule's `edit` into a kernel that the lifetime loop can call."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from neurodev.blame import explain, place_of_error
from neurodev.compiler.bridges import PythonKernel, attributes_of, read_only, record_at
from neurodev.compiler.guards import ProtectedWrite, protect
from neurodev.compiler.jit import allow_methods, compile_function
from neurodev.compiler.paths import INTERPRETED, Path, python_fallback
from neurodev.contracts.rule import Gene, Moment, StructuralRule, Trace
from neurodev.editing import NEURON, SYNAPSE, Network, Store, network_of
from neurodev.engine.charting import declared
from neurodev.engine.lanes import PLANE, SIGNALS, Chart, EditContext
from neurodev.engine.model import Model
from neurodev.engine.random_edits import INNER, edit_at_random
from neurodev.errors import PluginError
from neurodev.streams import Random, key_of

allow_methods(Network)
allow_methods(Random)
protect(NEURON)
protect(SYNAPSE)

_REALS, _INTEGERS = np.zeros(0), np.zeros(0, np.int64)
_RECORDS = np.zeros(0, NEURON), np.zeros(0, SYNAPSE)
_STORE = Store(*_RECORDS, _INTEGERS, _INTEGERS, _REALS, np.zeros(0, PLANE), 0, 0, 0.0)
_CONTEXT = EditContext(_REALS, _INTEGERS)
_WRITE_TO_AN_ARRAY = "setitem(readonly array"  # in numba's refusal


class Editor(NamedTuple):
    """Its kernel takes a Store, an EditContext and `last_argument`."""

    address: int
    stream: int
    last_argument: int
    path: Path
    keep_alive: Any  # what `last_argument` stands for
    in_python: Callable[[Store, EditContext], None]


def make_editor(rule: StructuralRule, model: Model, chart: Chart) -> Editor:
    own = _own_editor(rule, model, chart)
    if not model.random_edits:
        return own
    inner = np.array([(own.address, own.last_argument)], INNER)
    address = compile_function(edit_at_random, [_STORE, _CONTEXT, 0]).address
    return own._replace(address=address, last_argument=inner.ctypes.data, keep_alive=(own, inner))


def _own_editor(rule: StructuralRule, model: Model, chart: Chart) -> Editor:
    settings, edit = attributes_of(rule, type(rule).edit), type(rule).edit
    settings_type = settings.dtype
    genes_type, traces_type = _record_type(rule.genes(), chart), _record_type(rule.traces(), chart)
    owners = [owner for owner, _ in declared(model)]
    genes_at = int(chart.planes[owners.index(rule)]["cell"]) if rule in owners else 0
    traces_at = genes_at + (genes_type.itemsize // 8 if rule.genes() else 0)
    first, stop = SIGNALS + model.outputs_of(rule).start, SIGNALS + model.outputs_of(rule).stop

    def caller(record: Any, view: Any) -> Callable[[Any, Store, EditContext], None]:
        def call(self: Any, store: Store, context: EditContext) -> None:
            signals: Any = context.signals
            now = Moment(
                int(signals[0]),
                signals[1],
                signals[2] != 0,
                signals[first:stop],
                record(store.memory, genes_at, genes_type),
                record(store.memory, traces_at, traces_type),
                Random(context.draws),
            )
            neurons, synapses = view(store.neurons), view(store.synapses)
            edit(self, network_of(store, neurons, synapses, view(store.outputs)), now)

        return call

    call_compiled = caller(record_at, read_only)
    call_in_python = caller(_PythonRecord, _read_only_view)

    def compiled(store: Store, context: EditContext, settings: int) -> int:
        call_compiled(record_at(settings, 0, settings_type), store, context)
        return 0

    def in_python(store: Store, context: EditContext) -> None:
        neurons, synapses = store.neurons.view(np.recarray), store.synapses.view(np.recarray)
        try:
            call_in_python(rule, store._replace(neurons=neurons, synapses=synapses), context)
        except ValueError as error:
            if "read-only" not in str(error):
                raise
            raise PluginError(
                f"edit of '{rule.name}' writes to a field of the network{place_of_error(error)}. "
                "The fields are read-only: use a method, such as `set_weight` or `switch`."
            ) from error

    stream, path = key_of(rule.name, "edit"), INTERPRETED
    if not (model.settings.interpret or rule.interpreted):
        try:
            address = compile_function(compiled, [_STORE, _CONTEXT, 0]).address
        except Exception as error:  # numba's failures come in many types
            if isinstance(error, ProtectedWrite) or _WRITE_TO_AN_ARRAY in str(error):
                path = Path("python", explain(error))  # where the write is refused, with its line
            else:
                path = python_fallback(rule.edit, explain(error))
        else:
            data = settings.ctypes.data
            return Editor(address, stream, data, Path("compiled"), settings, in_python)
    kernel = PythonKernel(in_python, _STORE, _CONTEXT)
    return Editor(kernel.address, stream, kernel.handle, path, kernel, in_python)


def _read_only_view(array: Any) -> Any:
    view = array.view()
    view.flags.writeable = False
    return view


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
