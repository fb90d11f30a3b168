"""The four Hebbian rules of Floreano and Urzelai."""

from collections.abc import Mapping
from typing import Any, Literal

from neurodev import Gene, Synapse, SynapticRule, setting
from neurodev.math import Real, clip, minimum, take, tanh, where

RATE_STEP = 0.3  # the rates are 0, 0.3, 0.6 and 0.9


class Floreano(SynapticRule):
    """Evolution picks a sign, a rate, and one of four rules that keep a weight within its bounds.

    The rules are plain Hebb, postsynaptic, presynaptic and covariance. They work on the weight's
    size as a share of `strength`, and on activity held within [0, 1]. Weights are random at birth.
    """

    name = "floreano"

    scope: Literal["neuron", "synapse"] = setting("synapse", "What shares a sign, rule and rate.")
    strength: float = setting(4.0, "The largest size of a weight.", gt=0)

    def engine_defaults(self) -> Mapping[str, Any]:
        return {"birth_weights": "plastic"}

    def genes(self) -> list[Gene]:
        choices = {"excitatory": 2, "rule": 4, "rate": 4}
        return [Gene(name, 0, n - 1, self.scope, categorical=True) for name, n in choices.items()]

    def change(self, synapse: Synapse, genes: Any) -> Real:
        x, y = clip(synapse.pre, 0.0, 1.0), clip(synapse.post, 0.0, 1.0)
        w = minimum(abs(synapse.weight) * (1 / self.strength), 1.0)
        hebb = (1 - w) * x * y
        agreement = tanh(4 * (1 - abs(x - y)) - 2)
        postsynaptic = w * (x - 1) * y + hebb
        presynaptic = w * x * (y - 1) + hebb
        covariance = where(agreement > 0, 1 - w, w) * agreement
        step = (
            RATE_STEP * genes.rate * take([hebb, postsynaptic, presynaptic, covariance], genes.rule)
        )
        return (
            where(genes.excitatory > 0, self.strength, -self.strength) * (w + step) - synapse.weight
        )
