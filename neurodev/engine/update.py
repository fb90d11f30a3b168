"""Recording one update of the networks in all lanes, and what their synapses learn from it."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from neurodev.compiler.dispatch import Dispatcher
from neurodev.compiler.tape import Value, Variable
from neurodev.compiler.trees import named_tuple
from neurodev.contracts.rule import Gene, Reduction, Rule, Synapse, Trace
from neurodev.engine.charting import declared
from neurodev.engine.columns import Columns, Rowset
from neurodev.engine.lanes import STANDARD, Chart
from neurodev.engine.model import Model, of_bias
from neurodev.engine.wiring import OwnWiring, SharedWiring, Site
from neurodev.math import Mask, Real, clip, fma, maximum, take, where

Reduced: TypeAlias = dict[tuple[str, str], Real]  # by the names of rule and reduction


class Lesson(NamedTuple):
    """What the synaptic rules learn from in one step."""

    reward: Real
    teaching: Sequence[Real]
    acting: dict[str, Mask]  # by rule name


class Updater:
    def __init__(
        self, model: Model, chart: Chart, columns: Columns, tile: int, dispatcher: Dispatcher
    ) -> None:
        self.model, self.at, self.reals = model, chart.rows, columns.reals
        self.tape, self.dispatcher = columns.reals.tape, dispatcher
        self.wiring = (
            SharedWiring(model.layout, chart, columns, tile)
            if model.shared_wiring
            else OwnWiring(model.layout, chart, columns, keep=bool(model.synaptic))
        )
        self.plane_rows = {
            (rule.name, type(item), item.name): int(plane["row"])
            for (rule, item), plane in zip(declared(model), chart.planes, strict=True)
        }

    def named(self, rule: Rule, items: Sequence[Gene | Trace]) -> Any:
        """Those of the rule's genes or traces that are kept for the whole network."""
        shared = [item for item in items if item.scope == "network"]
        return named_tuple({item.name: self.reals.get(self._row(rule, item)) for item in shared})

    def _row(self, rule: Rule, item: Gene | Trace) -> int:
        return self.plane_rows[rule.name, type(item), item.name]

    def _cell(self, rule: Rule, item: Gene | Trace, site: Site, slot: Any) -> tuple[Rowset, Any]:
        """Where the gene or trace lies for the synapse in row `slot`, or for the bias if None."""
        if item.scope == "network":
            return self.reals, self._row(rule, item)
        if item.scope == "neuron":
            return site.reals, self._row(rule, item) + site.position
        if slot is None:
            return site.reals, self._row(rule, of_bias(item)) + site.position
        return site.reals, self._row(rule, item) + slot

    def _read(self, rule: Rule, items: Sequence[Gene | Trace], site: Site, slot: Any) -> Any:
        cells = {item.name: self._cell(rule, item, site, slot) for item in items}
        return named_tuple({name: rowset.get(row) for name, (rowset, row) in cells.items()})

    def silence(self, lanes: Mask) -> None:
        for position in self.wiring.positions():
            self.reals.set(position, where(lanes, 0.0, self.reals.get(position)))

    def update(self, lesson: Lesson | None = None) -> None:
        """Every live neuron fires once, in order. Given a lesson, its synapses then learn."""
        if self.model.layout.recurrent:
            for position in self.wiring.positions():
                self.reals.set(self.at.previous + position, self.reals.get(position))
        reduced = self._reduce("network", None) if lesson else {}
        for site in self.wiring.sites():
            post, modulation = self._fire(site)
            if lesson:
                neuron = Synapse(1.0, post, 0.0, modulation, lesson.reward)
                neuron = neuron._replace(teaching=self._teaching(site, post, lesson.teaching))
                self._learn(site, neuron, lesson, reduced | self._reduce("neuron", site))

    def _fire(self, site: Site) -> tuple[Value, Real]:
        at, reals = self.at, site.reals
        # Adding zero turns -0 into 0, which the absent synapses of a padded lane would do anyway.
        drive = Variable(reals.get(at.bias + site.position) + 0.0)
        modulation = Variable(self.tape.real(0.0, drive.get().width))
        for slot in site.slots():
            weight = reals.get(at.weight + slot.row)
            standard = self._is_standard(site, slot.row) if self.model.needs.modulation else True
            drive.set(where(standard, fma(weight, slot.pre, drive.get()), drive.get()))
            total = modulation.get()
            modulation.set(where(standard, total, fma(weight, slot.pre, total)))
        candidates = [function(drive.get()) for _, function in self.model.layout.activations]
        post = candidates[0]
        if len(candidates) > 1:
            post = take(candidates, reals.get(at.activation + site.position))
        reals.set(site.position, post)
        return post, modulation.get()

    def _is_standard(self, site: Site, row: Any) -> Mask:
        if self.model.shared_wiring and not self.model.needs.modulation:
            return True
        return site.reals.get(self.at.role + row) == STANDARD

    def _teaching(self, site: Site, post: Value, targets: Sequence[Real]) -> Real:
        teaching = post
        for output, target in enumerate(targets):
            is_output = self.tape.cast(site.position, "int64") == self.wiring.tap(output)
            teaching = where(is_output, target, teaching)
        return teaching

    def _reduce(self, scope: str, site: Site | None) -> Reduced:
        def sites() -> Iterator[Site]:
            return iter([site]) if site else self.wiring.sites()

        def reduce(reduction: Reduction) -> Real:
            width = (site.reals.span if site else 1) * self.reals.width
            total = Variable(self.tape.real(0.0 if reduction.how == "sum" else -math.inf, width))
            for each in sites():
                for slot in each.slots_again():
                    term = reduction.of(each.reals.get(self.at.weight + slot.row))
                    so_far = total.get()
                    joined = so_far + term if reduction.how == "sum" else maximum(so_far, term)
                    total.set(where(self._is_standard(each, slot.row), joined, so_far))
            return total.get()

        return {
            (rule.name, reduction.name): reduce(reduction)
            for rule in self.model.synaptic
            for reduction in rule.needs().reductions
            if reduction.scope == scope
        }

    def _learn(self, site: Site, neuron: Synapse, lesson: Lesson, reduced: Reduced) -> None:
        """`neuron` holds what all the site's synapses have in common."""
        for slot in site.slots_again():
            self._adjust(site, slot.row, neuron._replace(pre=slot.pre), lesson, reduced)
        if self.model.needs.plastic_biases:
            self._adjust(site, None, neuron, lesson, reduced)

    def _adjust(
        self, site: Site, slot: Any, seen: Synapse, lesson: Lesson, reduced: Reduced
    ) -> None:
        """Apply the rules to the weight in row `slot`, or to the bias if that is None."""
        reals, rules, limit = site.reals, self.model.synaptic, self.model.settings.weight_limit
        if slot is None:
            rules = [rule for rule in rules if rule.needs().plastic_biases]
            weight_row, plastic = self.at.bias + site.position, True
        else:
            weight_row, plastic = self.at.weight + slot, self._is_standard(site, slot)

        weight = total = reals.get(weight_row)
        for rule in rules:
            traces = self._read(rule, rule.traces(), site, slot)
            own = {name: value for (owner, name), value in reduced.items() if owner == rule.name}
            synapse = seen._replace(weight=weight, traces=traces, reductions=named_tuple(own))
            acting = lesson.acting[rule.name] & plastic
            with self.dispatcher.serving(acting):
                change = rule.propose(synapse, self._read(rule, rule.genes(), site, slot))
            total = where(acting, total + change.weight, total)
            for trace, old, new in zip(rule.traces(), traces, change.traces, strict=True):
                reals.set(self._cell(rule, trace, site, slot)[1], where(acting, new, old))
            if len(self.model.synaptic) > 1:  # else the weights show whether it acted
                self._note_proposal(rule, acting & (change.weight != 0))
        held = clip(total, -limit, limit)
        if slot is None:  # a bias may be born beyond the limit, and stays there until it learns
            held = where(total == weight, weight, held)
        reals.set(weight_row, held)

    def _note_proposal(self, rule: Rule, proposed: Value) -> None:
        row = self.at.proposed + self.model.rules.index(rule)
        in_each_lane = proposed.any() if proposed.width > self.reals.width else proposed
        self.reals.set(row, where(in_each_lane, 1.0, self.reals.get(row)))
