"""The memory that the vector program and the scalar kernels share.

Each lifetime occupies one lane. Its whole network, dormant parts included, lives in records that
scalar code edits. The live part is planned into a column of `reals`, `links` and `words`, so that
a row of those arrays is one SIMD operand.
"""

from typing import NamedTuple

import numpy as np

from neurodev.network import Array

# Rows of `Lanes.words`.
LIFETIME, KEY, STEP, EVENTS, FROZEN_FROM = range(5)  # the last is the first of a row for each rule
IDLE = -1  # in the LIFETIME row
# Bits of the EVENTS row. Structural rule i sets FIRED << i.
DONE, NON_FINITE, TRIAL_OVER, RESET_WEIGHTS, FIRED = 1, 2, 4, 8, 16
SIGNALS = 3  # an edit is told the step, the reward and whether a trial ended; then the outputs
# What a planned synapse feeds.
ABSENT, STANDARD, MODULATORY = 0.0, 1.0, 2.0

SCOPES = ("network", "neuron", "synapse", "pair")
NETWORK_SCOPE, NEURON_SCOPE, SYNAPSE_SCOPE = range(3)
PLANE = np.dtype(  # one gene or trace of one rule
    [
        ("scope", "i8"),
        ("size", "i8"),  # how many values a network has
        ("cell", "i8"),  # where they start in `Lanes.memory`
        ("row", "i8"),  # where they start in `Lanes.reals`; -1 if the program never reads them
        ("gene", "i8"),  # the place among the genes of its scope; -1 for a trace
        ("low", "f8"),  # for a trace, its value at birth
        ("high", "f8"),
        ("categorical", "i8"),
    ]
)
OUTCOME = np.dtype(
    [
        ("steps", "i8"),
        ("weight_change", "f8"),
        ("wiring_change", "i8"),
        ("acted", "i8"),  # bit i is set if rule i changed a live part
        ("finite", "?"),
        ("drew", "?"),
    ]
)
EDITOR = np.dtype(  # of one structural rule
    [("address", "i8"), ("stream", "i8"), ("last_argument", "i8"), ("rule", "i8")]
)
LOST = np.dtype([("count", "i8"), ("weight", "f8")])  # a neuron's synapses from one source


class EditContext(NamedTuple):
    """What an edit is told beside its network."""

    signals: Array
    draws: Array  # a Random's state


class Rows(NamedTuple):
    """The first row of each region. Activity starts at row 0 of `reals`, sources of `links`."""

    previous: int  # activity in the last update
    zero: int  # what an absent synapse reads
    bias: int
    activation: int
    weight: int
    role: int
    carried: int  # what each synapse of the neuron being updated has read
    case: int
    state: int
    reward: int
    total_reward: int
    unheard: int  # the last step's reward, if rules were paused then
    heard: int  # the reward that structural rules are told of
    outputs: int
    proposed: int  # of several synaptic rules, whether each rule has proposed a change
    score: int
    trace: int
    reals: int  # the number of rows
    slots_used: int  # in `links`, by position
    neuron_at: int  # in `links`, by position
    taps: int  # in `links`: the position that each output reads
    positions_used: int  # in `links`
    links: int  # the number of rows


class Rulebook(NamedTuple):
    """The facts of a model that the scalar kernels need."""

    inputs: int
    activations: int
    slots: int  # rows of a position, when each lane has its own wiring
    siblings: int  # neighbouring lanes that take lifetimes together, so most often of one genome
    max_steps: int
    weight_limit: float
    birth_range: float  # negative if all weights are inherited
    birth_needs_modulation: bool  # whether only modulated neurons' weights are drawn
    birth_stream: int
    fixed_sources: bool  # whether the layout says how every network is wired at birth
    shared_wiring: bool
    all_live: bool
    recurrent: bool
    modulation: bool
    rules: int
    learns: bool  # whether any rule is synaptic
    lone_learner: int  # the synaptic rule's number, if there is just one; else -1


class Chart(NamedTuple):
    """The constant half of what the scalar kernels work with."""

    rows: Rows
    book: Rulebook
    neurons: Array  # NEURON records with the fields that the layout fixes
    synapses: Array  # SYNAPSE records, likewise
    origins: Array  # for each slot, the developed slot that it copies; ~slot for a spare one
    planes: Array  # PLANE records
    synapse_traces: Array  # those of them that start afresh in a new synapse


class Lanes(NamedTuple):
    reals: Array  # (rows, lanes), in the run's precision
    links: Array  # (rows, lanes) int32
    words: Array  # (4 + rules, lanes) int64
    neurons: Array  # (lanes, neurons)
    synapses: Array  # (lanes, synapses)
    outputs: Array  # (lanes, outputs)
    memory: Array  # (lanes, cells): the rules' genes and traces

    def busy(self) -> Array:
        """The lanes that hold a lifetime."""
        return np.flatnonzero(self.words[LIFETIME] != IDLE)

    def move_to(self, other: "Lanes") -> None:
        """Continue the lifetimes in progress in the first lanes of `other`, which is idle."""
        busy = self.busy()
        for mine, theirs in zip(self[:3], other[:3], strict=True):
            theirs[:, : len(busy)] = mine[:, busy]
        for mine, theirs in zip(self[3:], other[3:], strict=True):
            theirs[: len(busy)] = mine[busy]
        self.words[LIFETIME] = IDLE


def allocate(chart: Chart, width: int, precision: str, outputs: int) -> Lanes:
    """Idle lanes."""
    lanes = Lanes(
        reals=_aligned_zeros(chart.rows.reals, width, precision),
        links=_aligned_zeros(chart.rows.links, width, "int32"),
        words=_aligned_zeros(FROZEN_FROM + chart.book.rules, width, "int64"),
        neurons=np.tile(chart.neurons, (width, 1)),
        synapses=np.tile(chart.synapses, (width, 1)),
        outputs=np.zeros((width, outputs), np.int64),
        memory=np.zeros((width, chart.planes["size"].sum())),
    )
    lanes.words[LIFETIME] = IDLE
    lanes.links[: chart.rows.slots_used] = chart.rows.zero
    return lanes


def _aligned_zeros(rows: int, width: int, dtype: str) -> Array:
    """Rows that start on cache lines: a vector that straddles two costs two loads."""
    size = rows * width * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(rows, width)
