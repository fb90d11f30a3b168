"""Recording what the synapses learn in an update. This is where a rule's `change` is applied."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from neurodev.compiler.fallback import Dispatcher
from neurodev.contracts.rule import Reduction, Rule, Synapse
from neurodev.engine.program.network_update import Firing, NetworkUpdate
from neurodev.engine.program.rule_values import RuleValues
from neurodev.engine.program.wiring import Site
from neurodev.math import Mask, Real, clip, maximum, where
from neurodev.recording.tape import INT64, Value, Variable
from neurodev.util.trees import named_tuple

Reduced: TypeAlias = dict[tuple[str, str], Real]  # by the names of rule and reduction


class Lesson(NamedTuple):
    """What the synaptic rules learn from in one step."""

    reward: Real
    teaching: Sequence[Real]
    acting: dict[str, Mask]  # by rule name


class Learning:
    """One update in which each neuron's synapses learn as soon as it has fired."""

    def __init__(
        self, network: NetworkUpdate, values: RuleValues, dispatcher: Dispatcher, lesson: Lesson
    ) -> None:
        self.network = network
        self.values = values
        self.dispatcher = dispatcher
        self.lesson = lesson
        self.model = network.model
        self.rows = network.rows
        self.tape = dispatcher.tape

    def update(self) -> None:
        of_network = self._reductions("network", None)
        for firing in self.network.firings():
            site = firing.site
            common = Synapse(
                pre=1.0,
                post=firing.activity,
                weight=0.0,
                modulation=firing.modulation,
                reward=self.lesson.reward,
                teaching=self._teaching(firing),
            )
            reduced = of_network | self._reductions("neuron", site)
            for slot in site.slots_again():
                self._apply_rules(site, slot.row, common._replace(pre=slot.pre), reduced)
            if self.model.needs.plastic_biases:
                self._apply_rules(site, None, common, reduced)

    def _apply_rules(self, site: Site, slot: Any, seen: Synapse, reduced: Reduced) -> None:
        """To the weight in the row `slot`, or to the bias if that is None."""
        rules = self.model.synaptic
        if slot is None:
            rules = [rule for rule in rules if rule.needs().plastic_biases]
            weight_row = self.rows.bias + site.position
            plastic = True
        else:
            weight_row = self.rows.weight + slot
            plastic = self.network.is_standard(site, slot)

        weight = total = site.reals.get(weight_row)
        for rule in rules:
            traces = self.values.of_synapse(rule, rule.traces(), site, slot)
            genes = self.values.of_synapse(rule, rule.genes(), site, slot)
            own = {name: value for (owner, name), value in reduced.items() if owner == rule.name}
            synapse = seen._replace(weight=weight, traces=traces, reductions=named_tuple(own))
            acting = self.lesson.acting[rule.name] & plastic
            with self.dispatcher.serving(acting):
                change = rule.propose(synapse, genes)
            total = where(acting, total + change.weight, total)
            for trace, old, new in zip(rule.traces(), traces, change.traces, strict=True):
                self.values.cell(rule, trace, site, slot).set(where(acting, new, old))
            if len(self.model.synaptic) > 1:  # else the weights show whether it acted
                self._note_proposal(rule, acting & (change.weight != 0))
        limit = self.model.settings.weight_limit
        held = clip(total, -limit, limit)
        if slot is None:  # a bias may be born beyond the limit, and stays there until it learns
            held = where(total == weight, weight, held)
        site.reals.set(weight_row, held)

    def _note_proposal(self, rule: Rule, proposed: Value) -> None:
        reals = self.network.reals
        row = self.rows.proposed + self.model.rules.index(rule)
        in_each_lane = proposed.any() if proposed.width > reals.width else proposed
        reals.set(row, where(in_each_lane, 1.0, reals.get(row)))

    def _teaching(self, firing: Firing) -> Real:
        teaching = firing.activity
        for output, target in enumerate(self.lesson.teaching):
            position = self.tape.cast(firing.site.position, INT64)
            teaching = where(position == self.network.wiring.tap(output), target, teaching)
        return teaching

    def _reductions(self, scope: str, site: Site | None) -> Reduced:
        return {
            (rule.name, reduction.name): self._reduce(reduction, site)
            for rule in self.model.synaptic
            for reduction in rule.needs().reductions
            if reduction.scope == scope
        }

    def _reduce(self, reduction: Reduction, site: Site | None) -> Real:
        """Over the plastic weights of one site, or else of the whole network."""
        reals = site.reals if site else self.network.reals
        is_sum = reduction.how == "sum"
        total = Variable(self.tape.real(0.0 if is_sum else -math.inf, reals.span * reals.width))
        for each in [site] if site else self.network.wiring.sites():
            for slot in each.slots_again():
                term = reduction.of(each.reals.get(self.rows.weight + slot.row))
                so_far = total.get()
                joined = so_far + term if is_sum else maximum(so_far, term)
                total.set(where(self.network.is_standard(each, slot.row), joined, so_far))
        return total.get()
