"""The space of supervised rules in Chalmers's "The Evolution of Learning" (1990)."""

from typing import Any

from neurodev import Gene, Needs, Synapse, SynapticRule
from neurodev.math import Real, copysign, take, where

RATES = (0.0, *(2.0 ** (j - 9) for j in range(1, 16)))


class Chalmers(SynapticRule):
    """An evolved sum of weight, input, output and target, and of their products in pairs.

    The change is k0 (k1 w + k2 a + k3 o + k4 t + k5 wa + k6 wo + k7 wt + k8 ao + k9 at + k10 ot).
    A gene j gives k0 = 2^(|j| - 9) with its sign, or 0; the others give 0, 1, 2 or 4 with theirs.
    The delta rule is k8 = -1 and k9 = 1. It needs a task with a teacher.
    """

    name = "chalmers"

    def needs(self) -> Needs:
        return Needs(teaching=True)

    def genes(self) -> list[Gene]:
        terms = [Gene(f"k{i}", -3, 3, categorical=True) for i in range(1, 11)]
        return [Gene("k0", -15, 15, categorical=True), *terms]

    def change(self, synapse: Synapse, genes: Any) -> Real:
        w, a, o, t = synapse.weight, synapse.pre, synapse.post, synapse.teaching
        terms = w, a, o, t, w * a, w * o, w * t, a * o, a * t, o * t
        factors = (where(abs(gene) == 3, copysign(4.0, gene), gene) for gene in genes[1:])
        rate = copysign(take(RATES, abs(genes.k0)), genes.k0)
        return rate * sum(k * term for k, term in zip(factors, terms, strict=True))
