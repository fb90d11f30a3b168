"""What a task is given to assess a champion with, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from neurodev.network import Array

if TYPE_CHECKING:
    from neurodev.contracts.task import Exam, Task


class Measure(NamedTuple):
    name: str
    value: float
    description: str


class Snapshot(NamedTuple):
    """A network after some steps of its life. The records are those of `Network`."""

    step: int
    neurons: Any
    synapses: Any
    outputs: Array
    edits: Array  # the live ones so far, by kind
    genes: dict[str, Array]  # the rules', in their own ranges, as "RULE.GENE"

    @property
    def live(self) -> Array:
        """Which synapses are on and feed a live neuron."""
        return np.asarray(self.synapses["on"] & self.neurons["live"][self.synapses["target"]])

    def distance(self, other: "Snapshot") -> float:
        """The summed change of live weights. A synapse that came or went counts in full."""
        mine, theirs = (each.synapses["weight"] * each.live for each in (self, other))
        kept = self.synapses["source"] == other.synapses["source"]
        weights = np.where(kept, abs(mine - theirs), abs(mine) + abs(theirs))
        return float(weights.sum() + abs(self.neurons["bias"] - other.neurons["bias"]).sum())


class Life(NamedTuple):
    """One lifetime, with an entry for each step."""

    trace: dict[str, Array]  # the columns of the task's `trace`, then the rules' extra outputs
    rewards: Array
    trial_over: Array
    reward_inputs: Array  # (steps, reward inputs)
    snapshots: Callable[[Iterable[int]], list[Snapshot]]  # after these numbers of steps, ascending


class Subject(Protocol):
    """A champion. Every exam gives its n-th lifetime the same random draws."""

    def examine(self, exam: "Exam", frozen: bool = False) -> Array:
        """The exam's measure in each of its lifetimes; if `frozen`, without plasticity."""

    def watch(self, task: "Task", case: Array, number: int = 0) -> Life:
        """One fresh lifetime in detail. Each `number` has draws of its own."""


class Evidence(NamedTuple):
    """One finished run of a study."""

    task: Any
    solved: bool
    measures: Mapping[str, float]  # empty unless the study is being assessed
