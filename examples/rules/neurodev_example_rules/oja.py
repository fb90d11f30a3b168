from typing import Any

from neurodev import Gene, Synapse, SynapticRule
from neurodev.math import Real


class Oja(SynapticRule):
    """Hebbian growth with a decay that keeps each neuron's weights near unit length."""

    name = "oja"

    def genes(self) -> list[Gene]:
        return [Gene("rate", 0.0, 0.1)]

    def change(self, synapse: Synapse, genes: Any) -> Real:
        return genes.rate * synapse.post * (synapse.pre - synapse.post * synapse.weight)
