"""The lifetime loop: fill the lanes, run the program until one needs attention, attend, repeat."""

from typing import Any, NamedTuple

from neurodev.compiler.dispatch import NOBODY
from neurodev.compiler.jit import call_kernel
from neurodev.editing import ACTIVATION, OUTPUT, SOURCE, SWITCH, WEIGHT, Store
from neurodev.engine.batch import Batch
from neurodev.engine.changes import measure_changes
from neurodev.engine.lanes import (
    DONE,
    EVENTS,
    FIRED,
    FROZEN_FROM,
    IDLE,
    KEY,
    LIFETIME,
    NON_FINITE,
    RESET_WEIGHTS,
    SIGNALS,
    STEP,
    TRIAL_OVER,
    Chart,
    EditContext,
    Lanes,
)
from neurodev.engine.planning import (
    express_genes,
    give_birth,
    mark_live,
    place_neurons,
    plan,
    read_back,
)
from neurodev.network import Array
from neurodev.streams import Random, branch, stream_key

_ATTENTION_COST = 4  # in steps: what it takes to leave the program and enter it again


class Machine(NamedTuple):
    """The compiled parts of a model, and one thread's scratch space for them."""

    program: int  # a kernel's address
    parameters: Array
    callees: Array  # these two serve the program's calls of methods that are not in lanes
    exchange: Array
    running: Array  # the number of the program's call in progress, or NOBODY
    editors: Array  # an EDITOR record for each structural rule
    editing: Array  # the editor at work, or NOBODY; and its lane
    lost: Array  # for `measure_changes`
    extents: Array  # by position: the most slots that any lane uses
    signals: Array  # for an edit
    draws: Array  # a Random's state
    odometer: Array  # steps so far, of all lanes and of the busy ones


def run_lanes(
    chart: Chart,
    machine: Machine,
    lanes: Lanes,
    batch: Batch,
    queue: Array,
    fuel: int,
    linger: int,
    few: int,
) -> int:
    """Run `batch.order[queue[0]:queue[1]]` for about `fuel` steps, or until `few` are left.

    Once all have begun it runs `linger` steps at most. Returns how many lanes are busy.
    A traced lifetime advances by exactly `fuel` steps.
    """
    words, width = lanes.words, lanes.words.shape[1]
    while True:
        busy, steps = 0, 1 if len(batch.trace) else fuel
        if queue[0] < queue[1]:
            _fill(chart, lanes, batch, queue)
        for lane in range(width):
            if words[LIFETIME, lane] != IDLE:
                if words[EVENTS, lane] & RESET_WEIGHTS:
                    _be_born(chart, machine, lanes, lane, batch)
                busy += 1
                steps = min(steps, chart.book.max_steps - words[STEP, lane])
        if queue[0] == queue[1]:
            fuel = min(fuel, linger)
        if busy + queue[1] - queue[0] <= few or fuel <= 0:
            return busy

        steps = min(steps, fuel)
        memory = lanes.reals, lanes.links, words, machine.extents
        constants = machine.parameters, machine.callees, machine.running
        limits = steps, chart.book.max_steps
        steps = call_kernel(machine.program, ((*memory, machine.exchange, *constants, *limits),))
        fuel -= steps if len(batch.trace) else steps + _ATTENTION_COST
        machine.odometer[0] += steps * width
        machine.odometer[1] += steps * busy

        for lane in range(width):
            if words[LIFETIME, lane] == IDLE:
                continue
            words[STEP, lane] += steps
            if words[LIFETIME, lane] == 0 and words[STEP, lane] <= len(batch.trace):
                for column in range(batch.trace.shape[1]):
                    value = lanes.reals[chart.rows.trace + column, lane]
                    batch.trace[words[STEP, lane] - 1, column] = value
            events = words[EVENTS, lane]
            over = events & (DONE | NON_FINITE) or words[STEP, lane] == chart.book.max_steps
            if over or events >= RESET_WEIGHTS:
                _attend(chart, machine, lanes, lane, batch, bool(over))


def count_live(chart: Chart, machine: Machine, lanes: Lanes, batch: Batch, counts: Array) -> None:
    """How many neurons each network is born with live. Borrows the idle lane 0."""
    neurons, synapses, book = lanes.neurons[0], lanes.synapses[0], chart.book
    for genome in range(len(counts)):
        give_birth(chart, lanes, 0, batch.networks, genome, Random(machine.draws))
        mark_live(neurons, synapses, lanes.outputs[0], book.inputs, book.all_live)
        for n in range(len(neurons)):
            counts[genome] += neurons[n].live


def update_records(chart: Chart, machine: Machine, lanes: Lanes, batch: Batch) -> None:
    """Make the records of lane 0 show its network as it is now."""
    read_back(chart, lanes, 0)


def _fill(chart: Chart, lanes: Lanes, batch: Batch, queue: Array) -> None:
    """Begin lifetimes wherever a whole group of siblings' lanes is idle."""
    siblings = chart.book.siblings
    for first in range(0, lanes.words.shape[1], siblings):
        idle = True
        for lane in range(first, first + siblings):
            idle &= lanes.words[LIFETIME, lane] == IDLE
        for lane in range(first, first + min(siblings, queue[1] - queue[0]) * idle):
            _begin(chart, lanes, lane, batch, batch.order[queue[0]])
            queue[0] += 1


def _begin(chart: Chart, lanes: Lanes, lane: int, batch: Batch, lifetime: int) -> None:
    roster, genome = batch.roster, batch.roster.genome[lifetime]
    number = lifetime - roster.first_lifetime[genome]
    lanes.words[LIFETIME, lane] = lifetime
    lanes.words[KEY, lane] = branch(roster.keys[genome], number)
    lanes.words[STEP, lane] = 0
    lanes.words[EVENTS, lane] = RESET_WEIGHTS
    for rule in range(chart.book.rules):
        lanes.words[FROZEN_FROM + rule, lane] = roster.frozen_from[genome, rule]
        lanes.reals[chart.rows.proposed + rule, lane] = 0.0
    for i in range(roster.cases.shape[1]):
        lanes.reals[chart.rows.case + i, lane] = roster.cases[roster.first_case[genome] + number, i]


def _be_born(chart: Chart, machine: Machine, lanes: Lanes, lane: int, batch: Batch) -> None:
    words, lifetime = lanes.words, lanes.words[LIFETIME, lane]
    machine.draws[0] = stream_key(words[KEY, lane], chart.book.birth_stream, words[STEP, lane])
    machine.draws[1] = 0
    genome = batch.roster.genome[lifetime]
    give_birth(chart, lanes, lane, batch.networks, genome, Random(machine.draws))
    express_genes(chart, lanes.memory[lane], batch.networks.genes, genome)
    place_neurons(chart, lanes, lane)
    for neuron in lanes.neurons[lane]:
        neuron.live_at_birth = neuron.live
    plan(chart, lanes, lane)
    batch.outcomes[lifetime].drew |= machine.draws[1] > 0
    words[EVENTS, lane] = 0


def _attend(
    chart: Chart, machine: Machine, lanes: Lanes, lane: int, batch: Batch, over: bool
) -> None:
    """Close the lane's lifetime, or the life of its network; or else let the rules edit it."""
    events, lifetime = lanes.words[EVENTS, lane], lanes.words[LIFETIME, lane]
    outcome = batch.outcomes[lifetime]
    if chart.book.rules:
        if read_back(chart, lanes, lane) and chart.book.lone_learner >= 0:
            outcome.acted |= 1 << chart.book.lone_learner
        if over or events & RESET_WEIGHTS:
            _sum_up_changes(chart, machine, lanes, lane, batch)
        else:
            _edit(chart, machine, lanes, lane, batch.tallies[lifetime], outcome)
    if over:
        outcome.steps = lanes.words[STEP, lane]
        outcome.finite = not events & NON_FINITE
        for i in range(batch.scores.shape[1]):
            batch.scores[lifetime, i] = lanes.reals[chart.rows.score + i, lane]
        lanes.words[LIFETIME, lane] = IDLE


def _sum_up_changes(chart: Chart, machine: Machine, lanes: Lanes, lane: int, batch: Batch) -> None:
    lifetime, born = lanes.words[LIFETIME, lane], batch.networks.output
    outcome, born_outputs = (
        batch.outcomes[lifetime],
        born[batch.roster.genome[lifetime] % len(born)],
    )
    weights, wiring = measure_changes(
        lanes.neurons[lane], lanes.synapses[lane], lanes.outputs[lane], born_outputs, machine.lost
    )
    outcome.weight_change += weights
    outcome.wiring_change += wiring
    for rule in range(chart.book.rules):
        if lanes.reals[chart.rows.proposed + rule, lane]:
            outcome.acted |= 1 << rule


def store_of(chart: Chart, lanes: Lanes, lane: int, tally: Array) -> Store:
    return Store(
        lanes.neurons[lane],
        lanes.synapses[lane],
        lanes.outputs[lane],
        tally,
        lanes.memory[lane],
        chart.synapse_traces,
        chart.book.inputs,
        chart.book.activations,
        chart.book.weight_limit,
    )


def _edit(
    chart: Chart, machine: Machine, lanes: Lanes, lane: int, tally: Array, outcome: Any
) -> None:
    """Run the structural rules that fired, in order."""
    signals, draws = machine.signals, machine.draws
    events, step = lanes.words[EVENTS, lane], lanes.words[STEP, lane] - 1
    signals[0] = step
    signals[1] = lanes.reals[chart.rows.heard, lane]
    signals[2] = events & TRIAL_OVER
    for o in range(lanes.outputs.shape[1]):
        signals[SIGNALS + o] = lanes.reals[chart.rows.outputs + o, lane]
    store, context = store_of(chart, lanes, lane, tally), EditContext(signals, draws)
    for number in range(len(machine.editors)):
        if events & (FIRED << number):
            editor = machine.editors[number]
            draws[0] = stream_key(lanes.words[KEY, lane], editor.stream, step)
            draws[1] = 0
            rewirings, adjustments = _live_edits(tally)
            machine.editing[0], machine.editing[1] = number, lane
            call_kernel(editor.address, (store, context, editor.last_argument))
            machine.editing[0] = NOBODY
            outcome.drew |= draws[1] > 0
            acted = _live_edits(tally) != (rewirings, adjustments)
            if acted:
                outcome.acted |= 1 << editor.rule
            if _live_edits(tally)[0] > rewirings:
                place_neurons(chart, lanes, lane)
            if acted or len(chart.planes):
                plan(chart, lanes, lane)


def _live_edits(tally: Array) -> tuple[int, int]:
    """Those that can change which neurons are live, and the others."""
    return tally[SOURCE] + tally[SWITCH] + tally[OUTPUT], tally[WEIGHT] + tally[ACTIVATION]
