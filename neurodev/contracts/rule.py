"""Plasticity rules change a network during one lifetime. They never see a genome."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias, final

from neurodev.compiler.paths import call_method
from neurodev.compiler.trees import flatten
from neurodev.contracts.component import Component
from neurodev.editing import Network
from neurodev.errors import PluginError
from neurodev.math import Mask, Real
from neurodev.streams import Random

GeneScope: TypeAlias = Literal["network", "neuron", "synapse"]


class Gene(NamedTuple):
    """An evolved number in [low, high], one for the network or one for each neuron or synapse."""

    name: str
    low: float
    high: float
    scope: GeneScope = "network"
    categorical: bool = False  # if so it is a whole number, each from low to high as likely


class Trace(NamedTuple):
    """A number that a rule keeps through a lifetime. A synaptic rule's have synapse scope."""

    name: str
    scope: Literal["network", "neuron", "synapse", "pair"] = "synapse"
    start: float = 0.0


class Reduction(NamedTuple):
    """The sum or the largest of `of(weight)` over the plastic synapses of a neuron or network."""

    name: str
    how: Literal["sum", "largest"]
    of: Callable[[Real], Real]
    scope: Literal["neuron", "network"]


class Needs(NamedTuple):
    """What a rule asks of a run, beyond its genes and traces."""

    outputs: int = 0  # extra network outputs, which a structural rule's trigger reads
    modulation: bool = False  # modulatory neurons
    teaching: bool = False  # a task with a teacher
    plastic_biases: bool = False  # each bias learns as a synapse from a neuron that outputs 1
    reductions: Sequence[Reduction] = ()
    dormant_activity: bool = False  # keep every neuron live, so that its activity can be read
    spare_slots: int = 0  # free slots added to each neuron


class Synapse(NamedTuple):
    """What a synaptic rule sees of one synapse."""

    pre: Real
    post: Real
    weight: Real
    modulation: Real = 0.0  # the summed input from modulatory neurons to the postsynaptic one
    reward: Real = 0.0  # of the last action
    teaching: Real = 0.0  # what `post` should be; `post` itself unless the neuron is an output
    traces: Any = ()  # by name
    reductions: Any = ()  # by name


class Change(NamedTuple):
    """A change of weight, with the new value of each trace, in the order that they are declared."""

    weight: Real
    traces: tuple[Real, ...]


class Moment(NamedTuple):
    """What a structural rule knows of the step that has just ended."""

    step: Real  # counted from 0
    reward: Real  # with that of the step before, if the task had paused the rules then
    trial_over: Mask
    outputs: Sequence[Real]  # this rule's extra outputs
    genes: Any  # by name; in `trigger` only those of network scope, in `edit` arrays too
    traces: Any  # likewise, and `edit` may assign to them
    random: Random


class Rule(Component, ABC):
    kind = "plasticity"
    control: ClassVar[bool] = False
    """Whether it is blind by design, so that a study treats it as a control."""

    def matches(self) -> str:
        """For a control: the condition or rule whose edits a study is to measure first."""
        return ""

    def matched(self, edits_per_step: Mapping[str, float]) -> Self:
        """This rule, set to make as many live edits as were measured of each kind."""
        raise NotImplementedError

    def genes(self) -> Sequence[Gene]:
        return ()

    def traces(self) -> Sequence[Trace]:
        return ()

    def needs(self) -> Needs:
        return Needs()


class SynapticRule(Rule):
    """Changes weights: at every step, on each live synapse from a standard neuron."""

    @abstractmethod
    def change(self, synapse: Synapse, genes: Any) -> Real | Change:
        """The change of weight, as a pure function of numbers; a Change if the rule has traces."""

    @final
    def propose(self, synapse: Synapse, genes: Any) -> Change:
        """`change`, always as a Change. A rule that wraps this one calls it."""
        like = Change(0.0, (0.0,) * len(synapse.traces))
        weight, *traces = flatten(call_method(self.change, synapse, genes, like=like))
        if len(traces) != len(synapse.traces):
            raise PluginError(f"change of '{self.name}' must return a Change with every trace.")
        return Change(weight, tuple(traces))


class StructuralRule(Rule):
    """Edits the network, after any step at which its trigger fires."""

    @abstractmethod
    def trigger(self, now: Moment) -> Mask:
        """Whether to edit: a pure function of numbers, written with `neurodev.math`."""

    @abstractmethod
    def edit(self, network: Network, now: Moment) -> None:
        """Ordinary Python with loops and `if`, which numba compiles.

        On `self` it can read settings and properties that are numbers or tuples of numbers.
        """
