"""Letting the structural rules edit one lane's network, once their triggers have fired."""

from typing import Any, NamedTuple

import numpy as np

from neurodev.compiler.fallback import NOBODY
from neurodev.compiler.jit import call_kernel
from neurodev.contracts.editing import ACTIVATION, OUTPUT, SOURCE, SWITCH, WEIGHT, Store
from neurodev.contracts.network import Array
from neurodev.contracts.random import has_drawn, start_stream, stream_key
from neurodev.engine.loop.packing import pack, place_neurons
from neurodev.engine.loop.workspace import Workspace
from neurodev.engine.memory.lanes import EVENTS, FIRED, KEY, STEP, TRIAL_OVER, Lanes
from neurodev.engine.memory.memory_map import MemoryMap


class EditContext(NamedTuple):
    """What an edit is told beside its network. Its Moment is made from this."""

    step: int
    reward: Any
    trial_over: bool
    outputs: Array  # all the network's
    draws: Array  # a Random's state


def store_of(memory_map: MemoryMap, lanes: Lanes, lane: int, tally: Array) -> Store:
    return Store(
        neurons=lanes.neurons[lane],
        synapses=lanes.synapses[lane],
        outputs=lanes.outputs[lane],
        tally=tally,
        rule_values=lanes.rule_values[lane],
        synapse_traces=memory_map.synapse_traces,
        inputs=memory_map.facts.inputs,
        activations=memory_map.facts.activations,
        weight_limit=memory_map.facts.weight_limit,
    )


def edit_context(
    memory_map: MemoryMap, workspace: Workspace, lane: int, stream: int
) -> EditContext:
    """Of the step that has just ended, with the draws of the rule whose stream this is."""
    lanes = workspace.lanes
    step = lanes.words[STEP, lane] - 1
    for i in range(len(workspace.outputs)):
        workspace.outputs[i] = lanes.reals[memory_map.rows.outputs + i, lane]
    start_stream(workspace.draws, stream_key(lanes.words[KEY, lane], stream, step))
    return EditContext(
        step=step,
        reward=np.float64(lanes.reals[memory_map.rows.heard, lane]),
        trial_over=lanes.words[EVENTS, lane] & TRIAL_OVER != 0,
        outputs=workspace.outputs,
        draws=workspace.draws,
    )


def run_edits(
    memory_map: MemoryMap, workspace: Workspace, lane: int, tally: Array, outcome: Any
) -> None:
    """Of the rules that fired, in order. Each sees the network as the last one left it."""
    lanes = workspace.lanes
    status = workspace.status[0]
    store = store_of(memory_map, lanes, lane, tally)
    for number in range(len(workspace.editors)):
        if not lanes.words[EVENTS, lane] & (FIRED << number):
            continue
        editor = workspace.editors[number]
        context = edit_context(memory_map, workspace, lane, editor.stream)
        rewirings_before = _rewirings(tally)
        adjustments_before = _adjustments(tally)
        status.editor = number
        status.lane = lane
        call_kernel(editor.address, (store, context, editor.last_argument))
        status.editor = NOBODY

        outcome.drew |= has_drawn(workspace.draws)
        rewired = _rewirings(tally) > rewirings_before
        acted = rewired or _adjustments(tally) > adjustments_before
        if acted:
            outcome.acted |= 1 << editor.rule
        if rewired:
            place_neurons(memory_map, lanes, lane)
        if acted or len(memory_map.fields):
            pack(memory_map, lanes, lane)


def _rewirings(tally: Array) -> Any:
    """The live edits that can change which neurons are live."""
    return tally[SOURCE] + tally[SWITCH] + tally[OUTPUT]


def _adjustments(tally: Array) -> Any:
    return tally[WEIGHT] + tally[ACTIVATION]
