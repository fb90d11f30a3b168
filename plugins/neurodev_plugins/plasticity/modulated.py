"""Neuromodulation (Mouret and Tonelli, definition 5)."""

from collections.abc import Mapping, Sequence
from typing import Any

from neurodev import Gene, Needs, Synapse, SynapticRule, Trace, setting
from neurodev.math import Real, tanh
from neurodev_plugins.plasticity.abcd import Abcd


class Modulated(SynapticRule):
    """Another rule, gated by evolved modulatory neurons: tanh(modulation) times its change.

    A neuron without modulatory input does not learn. The gated rule keeps its own section of
    settings, and its traces go on whatever the gate.
    """

    name = "modulated"

    # A gate opens for moments only, so what it lets through must be able to turn a weight at once.
    rule: SynapticRule = setting(Abcd(max_rate=50.0), "The synaptic rule that is gated.")

    def genes(self) -> Sequence[Gene]:
        return self.rule.genes()

    def traces(self) -> Sequence[Trace]:
        return self.rule.traces()

    def needs(self) -> Needs:
        return self.rule.needs()._replace(modulation=True)

    def engine_defaults(self) -> Mapping[str, Any]:
        return self.rule.engine_defaults()

    def change(self, synapse: Synapse, genes: Any) -> Real:
        gated = self.rule.propose(synapse, genes)
        return gated._replace(weight=tanh(synapse.modulation) * gated.weight)
