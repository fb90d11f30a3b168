"""Everything that decides what happens in a lifetime, gathered from the task and the rules."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

from neurodev.contracts.encoding import Blueprint
from neurodev.contracts.network import Layout
from neurodev.contracts.python_task import Stepping, stepping_of
from neurodev.contracts.rule import Gene, Needs, Rule, StructuralRule, SynapticRule, Trace
from neurodev.contracts.task import Task
from neurodev.engine.settings import EngineSettings
from neurodev.errors import InputError, PluginError
from neurodev.util.tracebacks import place_of_function

SCOPES = ("network", "neuron", "synapse", "pair")


def of_bias(item: Gene | Trace) -> Gene | Trace:
    """A plastic bias is a synapse too. What a rule keeps for each synapse, its neuron keeps."""
    return item._replace(name=f"{item.name} of the bias", scope="neuron")


def kept_by(rule: Rule) -> list[Gene | Trace]:
    """The rule's genes and traces, and then those of the biases."""
    items: list[Gene | Trace] = [*rule.genes(), *rule.traces()]
    if isinstance(rule, SynapticRule) and rule.needs().plastic_biases:
        return items + [of_bias(item) for item in items if item.scope == "synapse"]
    return items


def _check_declarations(rule: Rule) -> None:
    """Refuse what the engine would otherwise pass over in silence."""

    def refuse(method: Any, problem: str) -> NoReturn:
        raise PluginError(f"The rule '{rule.name}' {problem} ({place_of_function(method)}).")

    needs = rule.needs()
    synaptic = isinstance(rule, SynapticRule)
    for method, items, scopes in (
        (rule.genes, rule.genes(), ("network", "neuron", "synapse")),
        (rule.traces, rule.traces(), ("synapse",) if synaptic else SCOPES),
        (rule.needs, needs.reductions, ("network", "neuron")),
    ):
        for item in items:
            if item.scope not in scopes:
                refuse(method, f"needs '{item.name}' to be per {' or '.join(scopes)}")
        if len({item.name for item in items}) < len(items):
            refuse(method, "declares one name twice")
    for gene in rule.genes():
        if not -math.inf < gene.low <= gene.high < math.inf:
            refuse(rule.genes, f"gives '{gene.name}' the range {gene.low} to {gene.high}")
    if any(each.how not in ("sum", "largest") for each in needs.reductions):
        refuse(rule.needs, "has a reduction that is neither 'sum' nor 'largest'")
    if min(needs.outputs, needs.spare_slots) < 0:
        refuse(rule.needs, "asks for a negative number of outputs or slots")


def draw_blueprint(task: Task, rules: Sequence[Rule], settings: EngineSettings) -> Blueprint:
    """What the task and the rules ask of the encoding."""
    for rule in rules:
        _check_declarations(rule)
        if rule.needs().teaching and not task.teaches():
            raise InputError(
                f"The rule '{rule.name}' needs a teaching signal, and '{task.name}' offers none."
            )
    interface = task.interface()
    sizes = interface.inputs, interface.outputs
    if interface.geometry and tuple(map(len, interface.geometry)) != sizes:
        raise PluginError(f"The geometry of '{task.name}' needs a place for each input and output.")
    scopes = [item.scope for rule in rules for item in kept_by(rule) if isinstance(item, Gene)]
    return Blueprint(
        inputs=interface.inputs,
        outputs=interface.outputs + sum(rule.needs().outputs for rule in rules),
        weight_limit=settings.weight_limit,
        modulation=any(rule.needs().modulation for rule in rules),
        network_genes=scopes.count("network"),
        neuron_genes=scopes.count("neuron"),
        synapse_genes=scopes.count("synapse"),
        geometry=interface.geometry,
    )


def name_extra_outputs(rules: Sequence[Rule]) -> list[str]:
    names = []
    for rule in rules:
        count = rule.needs().outputs
        names += [rule.name] if count == 1 else [f"{rule.name} {i}" for i in range(count)]
    return names


@dataclass(frozen=True)
class Model:
    """A task, rules and a layout: all that the engine compiles for."""

    task: Task
    rules: tuple[Rule, ...]
    layout: Layout
    settings: EngineSettings
    step_limit: int = sys.maxsize  # cuts lifetimes short, for checks
    random_edits: bool = False  # each live edit of a rule gives way to a random one of its kind

    @cached_property
    def max_steps(self) -> int:
        return min(self.task.interface().max_steps, self.step_limit)

    @cached_property
    def synaptic(self) -> list[SynapticRule]:
        return [rule for rule in self.rules if isinstance(rule, SynapticRule)]

    @cached_property
    def structural(self) -> list[StructuralRule]:
        return [rule for rule in self.rules if isinstance(rule, StructuralRule)]

    @cached_property
    def blueprint(self) -> Blueprint:
        return draw_blueprint(self.task, self.rules, self.settings)

    @cached_property
    def stepping(self) -> Stepping:
        return stepping_of(self.task)

    @cached_property
    def synapses(self) -> int:
        """The slots of a network, the spare ones included."""
        computed = self.layout.neurons - self.layout.inputs
        return self.layout.synapses + computed * self.needs.spare_slots

    @cached_property
    def most_slots(self) -> int:
        """Of one neuron."""
        developed = max(layer.slots for layer in self.layout.layers if layer.size)
        return developed + self.needs.spare_slots

    @cached_property
    def needs(self) -> Needs:
        """The rules' joint demands on the network."""
        needs = [rule.needs() for rule in self.rules]
        return Needs(
            modulation=any(need.modulation for need in needs),
            teaching=any(need.teaching for need in needs),
            plastic_biases=any(rule.needs().plastic_biases for rule in self.synaptic),
            reductions=[reduction for need in needs for reduction in need.reductions],
            dormant_activity=any(need.dormant_activity for need in needs),
            spare_slots=sum(need.spare_slots for need in needs),
        )

    @cached_property
    def shared_wiring(self) -> bool:
        """Whether all networks have the same synapses, all live, for their whole lives."""
        return self.layout.all_live and not (self.structural or self.needs.spare_slots)

    @property
    def tileable(self) -> bool:
        """Whether one lifetime's neurons can share a vector.

        A sum over the network must keep its order, and a teacher addresses single neurons.
        """
        global_sum = any(each.scope == "network" for each in self.needs.reductions)
        return self.shared_wiring and not (self.needs.teaching or global_sum)

    def outputs_of(self, rule: Rule) -> range:
        """Which of the network's outputs are the rule's own."""
        earlier = self.rules[: self.rules.index(rule)]
        first = self.task.interface().outputs + sum(other.needs().outputs for other in earlier)
        return range(first, first + rule.needs().outputs)

    @cached_property
    def extra_outputs(self) -> list[str]:
        return name_extra_outputs(self.rules)
