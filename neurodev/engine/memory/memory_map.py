"""Deciding where in the lanes each part of a model goes.

A neuron's *position* is its place among the packed neurons of its lane.
"""

from typing import NamedTuple

import numpy as np

from neurodev.contracts.editing import SYNAPSE
from neurodev.contracts.network import Array
from neurodev.contracts.random import key_of
from neurodev.contracts.task_shape import TaskShape
from neurodev.engine.memory.records import blank_records
from neurodev.engine.memory.rule_fields import (
    NOWHERE,
    SYNAPSE_SCOPE,
    declared,
    is_read_in_lanes,
    rule_fields,
)
from neurodev.engine.model import Model
from neurodev.engine.step_log import blank_step
from neurodev.util.trees import flatten

_ROW_PADDING = 16  # large regions start on a multiple, so one lane's rows make aligned vectors


class RowNumbers(NamedTuple):
    """The first row of each region. Activity starts at row 0 of `reals`, sources of `links`."""

    # In `reals`:
    previous: int  # activity in the last update
    weight: int
    role: int
    bias: int
    activation: int
    zero: int  # what an absent synapse reads
    carried: int  # what each synapse of the neuron being updated has read
    case: int
    state: int
    reward: int
    total_reward: int
    unheard: int  # the last step's reward, if rules were paused then
    heard: int  # the reward that structural rules are told of
    outputs: int
    proposed: int  # of several synaptic rules, whether each has proposed a change
    score: int
    log: int  # the LoggedStep
    reals: int  # the number of rows
    # In `links`:
    slots_used: int  # by position
    neuron_at: int  # by position
    taps: int  # the position that each output reads
    positions_used: int
    links: int  # the number of rows


class ModelFacts(NamedTuple):
    """What the scalar kernels need to know of a model, as plain numbers."""

    inputs: int
    outputs: int
    activations: int
    slots: int  # rows of a position, when each lane has its own wiring
    siblings: int  # neighbouring lanes that take lifetimes together, so most often of one genome
    max_steps: int
    weight_limit: float
    draws_weights: bool  # whether some are random at birth
    draws_only_modulated: bool  # whether those are only the weights of modulated neurons
    birth_range: float
    birth_stream: int
    fixed_sources: bool  # whether the layout says how every network is wired at birth
    shared_wiring: bool
    all_live: bool
    recurrent: bool
    modulation: bool
    rules: int
    learns: bool  # whether any rule is synaptic
    lone_learner: int  # the synaptic rule's number, if there is just one; else NOWHERE


class MemoryMap(NamedTuple):
    """All that is the same in every lane."""

    rows: RowNumbers
    facts: ModelFacts
    neurons: Array  # these three are the BlankRecords
    synapses: Array
    origins: Array
    fields: Array  # a FIELD record for each of the rules' genes and traces
    synapse_traces: Array  # those of them that start afresh in a new synapse


def map_memory(model: Model, shape: TaskShape, tile: int, siblings: int) -> MemoryMap:
    fields = rule_fields(model)
    rows = _number_rows(model, shape, fields)
    is_trace = fields["gene"] == NOWHERE
    restarted = (fields["scope"] == SYNAPSE_SCOPE) & is_trace & model.settings.fresh_traces
    return MemoryMap(
        rows=rows,
        facts=_facts(model, siblings),
        **blank_records(model, tile)._asdict(),
        fields=fields,
        synapse_traces=fields[restarted],
    )


def lane_bytes(model: Model, shape: TaskShape) -> int:
    """What one lane takes, found without making it."""
    fields = rule_fields(model)
    rows = _number_rows(model, shape, fields)
    packed = rows.reals * np.dtype(model.settings.precision).itemsize + rows.links * 4
    return int(packed + fields["size"].sum() * 8 + model.synapses * SYNAPSE.itemsize)


class _RowCounter:
    def __init__(self, taken: int) -> None:
        self.taken = taken

    def take(self, rows: int) -> int:
        """The first row of a new region."""
        first = self.taken
        if rows >= _ROW_PADDING:
            first += -first % _ROW_PADDING
        self.taken = first + rows
        return first


def _number_rows(model: Model, shape: TaskShape, fields: Array) -> RowNumbers:
    """It also gives each of `fields` its row."""
    neurons = model.layout.neurons
    synapses = model.synapses if model.shared_wiring else neurons * model.most_slots
    reals = _RowCounter(neurons)
    links = _RowCounter(0 if model.shared_wiring else synapses)
    previous = reals.take(neurons)
    weight = reals.take(synapses)
    role = reals.take(synapses)
    for field, (rule, item) in zip(fields, declared(model), strict=True):
        if is_read_in_lanes(rule, item):
            sizes = {"network": 1, "neuron": neurons, "synapse": synapses}
            field["row"] = reals.take(sizes[item.scope])
    return RowNumbers(
        previous=previous,
        weight=weight,
        role=role,
        bias=reals.take(neurons),
        activation=reals.take(neurons),
        zero=reals.take(1),
        carried=reals.take(model.most_slots),
        case=reals.take(shape.case_size),
        state=reals.take(len(shape.masks)),
        reward=reals.take(1),
        total_reward=reals.take(1),
        unheard=reals.take(1),
        heard=reals.take(1),
        outputs=reals.take(model.layout.outputs),
        proposed=reals.take(len(model.rules)),
        score=reals.take(len(flatten(shape.score))),
        log=reals.take(len(flatten(blank_step(model, shape)))),
        reals=reals.taken,
        slots_used=links.take(neurons),
        neuron_at=links.take(neurons),
        taps=links.take(model.layout.outputs),
        positions_used=links.take(1),
        links=links.taken,
    )


def _facts(model: Model, siblings: int) -> ModelFacts:
    layout = model.layout
    settings = model.settings
    draws_plastic = settings.birth_weights == "plastic" and bool(model.synaptic)
    all_modulated = all(rule.needs().modulation for rule in model.synaptic)
    return ModelFacts(
        inputs=layout.inputs,
        outputs=layout.outputs,
        activations=len(layout.activations),
        slots=model.most_slots,
        siblings=siblings,
        max_steps=model.max_steps,
        weight_limit=float(settings.weight_limit),
        draws_weights=draws_plastic or settings.birth_weights == "random",
        draws_only_modulated=draws_plastic and all_modulated,
        birth_range=float(settings.birth_range),
        birth_stream=key_of("birth weights"),
        fixed_sources=layout.fixed_sources is not None,
        shared_wiring=model.shared_wiring,
        all_live=model.shared_wiring or model.needs.dormant_activity,
        recurrent=layout.recurrent,
        modulation=model.needs.modulation,
        rules=len(model.rules),
        learns=bool(model.synaptic),
        lone_learner=model.rules.index(model.synaptic[0]) if len(model.synaptic) == 1 else NOWHERE,
    )
