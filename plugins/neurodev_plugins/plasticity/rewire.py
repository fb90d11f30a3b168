"""Mutation of the topology alone, decided by the network or left to chance."""

from typing import Literal, TypeAlias, get_args

from neurodev import Moment, setting
from neurodev.math import Mask
from neurodev_plugins.plasticity.structural_mutation import GeneMutation, StructuralMutation

Wiring: TypeAlias = Literal["source", "switch", "output"]
_KINDS = setting(get_args(Wiring), "The genes that may mutate.", min_length=1)


class Rewire(StructuralMutation):
    """`structural-mutation` limited to sources, switches and outputs: no weight ever changes."""

    name = "rewire"

    kinds: tuple[Wiring, ...] = _KINDS


class RandomRewire(GeneMutation):
    """The control for `rewire`: the same edits at a set rate, blind to activity and reward."""

    name = "random-rewire"
    control = True

    kinds: tuple[Wiring, ...] = _KINDS
    rate: float = setting(0.01, "The chance of an edit after each step.", ge=0, le=1)

    def trigger(self, now: Moment) -> Mask:
        return now.random.uniform() < self.rate
