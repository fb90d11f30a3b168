from neurodev import Moment, Network, StructuralRule, setting
from neurodev.math import Mask


class SwapWeakest(StructuralRule):
    """After each trial, swaps the weakest live synapses for new ones from random sources."""

    name = "swap-weakest"

    share: float = setting(0.3, "Of the live synapses.", ge=0, le=1)
    new_weight: float = setting(0.1, "New weights lie within plus and minus this.", ge=0)

    def trigger(self, now: Moment) -> Mask:
        return now.trial_over

    def edit(self, network: Network, now: Moment) -> None:
        synapses = network.synapses
        live = [slot for slot in range(len(synapses)) if network.is_live(slot)]
        ranked = sorted([(abs(synapses[slot].weight), slot) for slot in live])
        for _, slot in ranked[: int(self.share * len(live))]:
            target = synapses[slot].target
            network.disconnect(slot)
            weight = now.random.uniform(-self.new_weight, self.new_weight)
            network.connect(network.random_source(target, now.random), target, weight)
