"""Deciding where in the lanes' memory each part of a model goes."""

from collections.abc import Iterator

import numpy as np

from neurodev.compiler.trees import flatten
from neurodev.contracts.probing import TaskShape
from neurodev.contracts.rule import Gene, Rule, SynapticRule, Trace
from neurodev.editing import NEURON, SYNAPSE
from neurodev.engine.lanes import PLANE, SCOPES, SYNAPSE_SCOPE, Chart, Rows, Rulebook
from neurodev.engine.model import Model, kept_by
from neurodev.network import Array
from neurodev.streams import key_of

_ROW_PADDING = 16  # large regions start on a multiple, so one lane's rows make aligned vectors


def declared(model: Model) -> Iterator[tuple[Rule, Gene | Trace]]:
    """The rules' genes and traces, in the order of `Chart.planes`."""
    for rule in model.rules:
        yield from ((rule, item) for item in kept_by(rule))


def genes_by_name(model: Model, chart: Chart, memory: Array) -> dict[str, Array]:
    """The rules' genes in one lane's memory."""
    return {
        f"{rule.name}.{item.name}": memory[plane["cell"] :][: plane["size"]].copy()
        for (rule, item), plane in zip(declared(model), chart.planes, strict=True)
        if isinstance(item, Gene)
    }


def draw_chart(model: Model, shape: TaskShape, tile: int, siblings: int) -> Chart:
    """`tile` is how many neurons of a layer make one vector, when the wiring is shared."""
    layout, settings = model.layout, model.settings
    neurons, synapses, origins = _templates(model, tile)
    slots = int((neurons["end_slot"] - neurons["first_slot"]).max())
    synapse_rows = len(synapses) if model.shared_wiring else layout.neurons * slots
    taken = 0

    def take(rows: int) -> int:
        nonlocal taken
        first = taken if rows < _ROW_PADDING else -(-taken // _ROW_PADDING) * _ROW_PADDING
        taken = first + rows
        return first

    take(layout.neurons)
    regions = {"previous": take(layout.neurons)}
    regions |= {"weight": take(synapse_rows), "role": take(synapse_rows)}
    planes = _planes(model, len(synapses))
    for plane, (rule, _) in zip(planes, declared(model), strict=True):
        if isinstance(rule, SynapticRule) or plane["scope"] == 0:
            plane["row"] = take((1, layout.neurons, synapse_rows)[plane["scope"]])
    sizes = {
        "bias": layout.neurons,
        "activation": layout.neurons,
        "zero": 1,
        "carried": slots,
        "case": shape.case_size,
        "state": len(shape.masks),
        "reward": 1,
        "total_reward": 1,
        "unheard": 1,
        "heard": 1,
        "outputs": layout.outputs,
        "proposed": len(model.rules),
        "score": len(flatten(shape.score)),
        "trace": len(model.extra_outputs) + shape.traced,
        "reals": 0,
    }
    regions |= {name: take(size) for name, size in sizes.items()}
    taken = 0 if model.shared_wiring else synapse_rows
    sizes = {"slots_used": layout.neurons, "neuron_at": layout.neurons, "taps": layout.outputs}
    regions |= {name: take(size) for name, size in sizes.items()}
    rows = Rows(**regions, positions_used=taken, links=taken + 1)
    plastic = settings.birth_weights == "plastic"
    drawn = settings.birth_weights == "random" or (plastic and model.synaptic)
    book = Rulebook(
        inputs=layout.inputs,
        activations=len(layout.activations),
        slots=slots,
        siblings=siblings,
        max_steps=model.max_steps,
        weight_limit=float(settings.weight_limit),
        birth_range=float(settings.birth_range) if drawn else -1.0,
        birth_needs_modulation=plastic and all(rule.needs().modulation for rule in model.synaptic),
        birth_stream=key_of("birth weights"),
        fixed_sources=layout.fixed_sources is not None,
        shared_wiring=model.shared_wiring,
        all_live=model.shared_wiring or model.needs.dormant_activity,
        recurrent=layout.recurrent,
        modulation=model.needs.modulation,
        rules=len(model.rules),
        learns=bool(model.synaptic),
        lone_learner=model.rules.index(model.synaptic[0]) if len(model.synaptic) == 1 else -1,
    )
    restarted = (planes["scope"] == SYNAPSE_SCOPE) & (planes["gene"] < 0) & settings.fresh_traces
    return Chart(rows, book, neurons, synapses, origins, planes, planes[restarted])


def _templates(model: Model, tile: int) -> tuple[Array, Array, Array]:
    layout = model.layout
    developed = layout.per_neuron([layer.slots for layer in layout.layers])
    slots = developed + model.needs.spare_slots
    neurons = np.zeros(layout.neurons, NEURON)
    neurons["layer"], neurons["position"] = -1, np.arange(layout.neurons)
    computed = neurons[layout.inputs :]
    computed["layer"] = layout.per_neuron(list(range(len(layout.layers))))
    computed["end_slot"] = np.cumsum(slots)
    computed["first_slot"] = computed["end_slot"] - slots
    starts = [max(layer.reach.start, layout.inputs) for layer in layout.layers]
    computed["reach_start"] = layout.per_neuron(starts)
    stops = layout.per_neuron([layer.reach.stop for layer in layout.layers])
    computed["reach_stop"] = np.maximum(stops, computed["reach_start"])

    synapses = np.zeros(slots.sum(), SYNAPSE)
    owner = np.repeat(np.arange(len(computed)), slots)
    synapses["target"] = layout.inputs + owner
    rank = np.arange(len(synapses)) - computed["first_slot"][owner]
    first_developed = (np.cumsum(developed) - developed)[owner]
    copied = np.minimum(first_developed, layout.synapses - 1)  # a neuron may have no slot to copy
    origins = np.where(rank < developed[owner], first_developed + rank, ~copied)
    if layout.fixed_sources is not None:
        synapses["inherited_source"] = np.where(
            origins >= 0, layout.fixed_sources[np.maximum(origins, 0)], -1
        )

    # With shared wiring, the same slot of the neurons in one tile lies in consecutive rows.
    layer = computed["layer"][owner]
    place = synapses["target"] - np.array(layout.starts)[layer]
    sizes = np.array([each.size for each in layout.layers])[layer]
    in_tile = place % tile
    tile_size = np.minimum(tile, sizes - (place - in_tile))
    synapses["position"] = computed["first_slot"][owner - in_tile] + rank * tile_size + in_tile
    return neurons, synapses, origins


def _planes(model: Model, synapses: int) -> Array:
    neurons = model.layout.neurons
    sizes = (1, neurons, synapses, neurons * neurons)
    planes, cell, genes_so_far = [], 0, dict.fromkeys(SCOPES, 0)
    for _, item in declared(model):
        scope = SCOPES.index(item.scope)
        if isinstance(item, Gene):
            details = genes_so_far[item.scope], item.low, item.high, item.categorical
            genes_so_far[item.scope] += 1
        else:
            details = -1, item.start, item.start, False
        planes.append((scope, sizes[scope], cell, -1, *details))
        cell += sizes[scope]
    return np.array(planes, PLANE)
