"""Mutation of the topology alone, decided by the network or left to chance."""

from collections.abc import Mapping
from typing import Literal, Self, TypeAlias, get_args

from neurodev import Moment, Network, setting
from neurodev.math import Mask
from neurodev_plugins.plasticity.structural_mutation import (
    GeneMutation,
    StructuralMutation,
    mutate_one_gene,
)

Wiring: TypeAlias = Literal["source", "switch", "output"]
_KINDS = setting(get_args(Wiring), "The genes that may mutate.", min_length=1)
_TRIES = 1000  # to hit a gene that is live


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
    live_rate: float = setting(
        0.0,
        "If above 0: the mean number of live edits in a step, in place of `rate`.",
        ge=0,
        le=1e6,
    )
    match: str = setting(
        "",
        "In a study: a rule or condition whose champions' live edits set `live_rate` and `kinds`.",
    )

    def matches(self) -> str:
        return self.match

    def matched(self, edits_per_step: Mapping[str, float]) -> Self:
        rates = {kind: edits_per_step[kind] for kind in get_args(Wiring) if edits_per_step[kind]}
        live_rate = float(f"{sum(rates.values()):.3g}")
        return self.replace(
            match="", rate=0.0, live_rate=live_rate, kinds=tuple(rates) or self.kinds
        )

    def trigger(self, now: Moment) -> Mask:
        return now.random.uniform() < (self.live_rate or self.rate)

    def edit(self, network: Network, now: Moment) -> None:
        if not self.live_rate:
            mutate_one_gene(network, self.mutable, now.random)
            return
        # The trigger fires at every step once the rate passes 1, so round that at random.
        wanted = int(max(1.0, self.live_rate) + now.random.uniform())
        enough = network.live_edits() + wanted
        for _ in range(_TRIES * wanted):
            if network.live_edits() == enough:
                return
            mutate_one_gene(network, self.mutable, now.random)
