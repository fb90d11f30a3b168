"""The rules' genes and traces, as the program reads and writes them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from neurodev.contracts.rule import Gene, Rule, Trace
from neurodev.engine.memory.memory_map import MemoryMap
from neurodev.engine.memory.rule_fields import declared
from neurodev.engine.model import Model, of_bias
from neurodev.engine.program.rows import Rows
from neurodev.engine.program.wiring import Site
from neurodev.util.trees import named_tuple


class Cell(NamedTuple):
    """Where one gene or trace lies."""

    rows: Rows
    row: Any

    def get(self) -> Any:
        return self.rows.get(self.row)

    def set(self, value: Any) -> None:
        self.rows.set(self.row, value)


class RuleValues:
    """Finds the row of any rule's gene or trace, for the synapse that is being recorded."""

    def __init__(self, model: Model, memory_map: MemoryMap, reals: Rows) -> None:
        self._reals = reals
        self._first_rows = {
            (rule.name, type(item), item.name): int(field["row"])
            for (rule, item), field in zip(declared(model), memory_map.fields, strict=True)
        }

    def of_network(self, rule: Rule, items: Sequence[Gene | Trace]) -> Any:
        """By name, those of the items that are kept for the whole network."""
        shared = [item for item in items if item.scope == "network"]
        return named_tuple({each.name: self._reals.get(self._row(rule, each)) for each in shared})

    def of_synapse(self, rule: Rule, items: Sequence[Gene | Trace], site: Site, slot: Any) -> Any:
        """By name, the items as the synapse in the row `slot` has them; or the bias, if None."""
        return named_tuple({each.name: self.cell(rule, each, site, slot).get() for each in items})

    def cell(self, rule: Rule, item: Gene | Trace, site: Site, slot: Any) -> Cell:
        if item.scope == "network":
            return Cell(self._reals, self._row(rule, item))
        if item.scope == "neuron":
            return Cell(site.reals, self._row(rule, item) + site.position)
        if slot is None:
            return Cell(site.reals, self._row(rule, of_bias(item)) + site.position)
        return Cell(site.reals, self._row(rule, item) + slot)

    def _row(self, rule: Rule, item: Gene | Trace) -> int:
        return self._first_rows[rule.name, type(item), item.name]
