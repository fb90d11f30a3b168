"""The extended Hebbian rule (Mouret and Tonelli, equation 4)."""

from typing import Any

from neurodev import Gene, GeneScope, Synapse, SynapticRule, setting
from neurodev.math import Real, fma


class Abcd(SynapticRule):
    """rate * (A pre post + B pre + C post + D), with evolved coefficients in [-1, 1]."""

    name = "abcd"

    scope: GeneScope = setting("network", "What shares one set of A, B, C and D.")
    max_rate: float = setting(0.1, "The network's rate evolves between 0 and this.", gt=0)

    def genes(self) -> list[Gene]:
        coefficients = [Gene(letter, -1.0, 1.0, self.scope) for letter in "ABCD"]
        return [Gene("rate", 0.0, self.max_rate), *coefficients]

    def change(self, synapse: Synapse, genes: Any) -> Real:
        pre = synapse.pre
        post = synapse.post
        return genes.rate * fma(fma(genes.A, post, genes.B), pre, fma(genes.C, post, genes.D))
