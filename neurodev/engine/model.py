"""Everything that decides what happens in a lifetime, gathered from the task and the rules."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from neurodev.contracts.encoding import Blueprint
from neurodev.contracts.rule import Needs, Rule, StructuralRule, SynapticRule
from neurodev.contracts.task import Task
from neurodev.engine.settings import EngineSettings
from neurodev.errors import InputError, PluginError
from neurodev.network import Layout


def draw_blueprint(task: Task, rules: Sequence[Rule], settings: EngineSettings) -> Blueprint:
    """What the task and the rules ask of the encoding."""
    for rule in rules:
        if rule.needs().teaching and not task.teaches():
            raise InputError(
                f"The rule '{rule.name}' needs a teaching signal, and '{task.name}' offers none."
            )
    interface = task.interface()
    if interface.geometry and tuple(map(len, interface.geometry)) != interface[:2]:
        raise PluginError(f"The geometry of '{task.name}' needs a place for each input and output.")
    scopes = [gene.scope for rule in rules for gene in rule.genes()]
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
    counts = {rule.name: rule.needs().outputs for rule in rules}
    return [name + f" {i}" * (count > 1) for name, count in counts.items() for i in range(count)]


@dataclass(frozen=True)
class Model:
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
    def needs(self) -> Needs:
        """The rules' joint demands on the network."""
        needs = [rule.needs() for rule in self.rules]
        return Needs(
            modulation=any(need.modulation for need in needs),
            teaching=any(need.teaching for need in needs),
            plastic_biases=any(need.plastic_biases for need in needs),
            reductions=[reduction for need in needs for reduction in need.reductions],
            dormant_activity=any(need.dormant_activity for need in needs),
            spare_slots=sum(need.spare_slots for need in needs),
        )

    @cached_property
    def shared_wiring(self) -> bool:
        """Whether all networks have the same synapses for their whole lives."""
        return self.layout.fixed_sources is not None and not self.structural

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
