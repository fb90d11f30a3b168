"""Hebb's rule (Mouret and Tonelli, definition 3)."""

from typing import Any

from neurodev import Gene, GeneScope, Synapse, SynapticRule, setting
from neurodev.math import Real


class Hebbian(SynapticRule):
    """A synapse grows when its two neurons are active together: rate * pre * post."""

    name = "hebbian"

    scope: GeneScope = setting("network", "What shares one evolved rate.")
    max_rate: float = setting(0.1, "The rate evolves between 0 and this.", gt=0)

    def genes(self) -> list[Gene]:
        return [Gene("rate", 0.0, self.max_rate, self.scope)]

    def change(self, synapse: Synapse, genes: Any) -> Real:
        return genes.rate * synapse.pre * synapse.post
