"""Damage that an exam can impose on a network."""

from neurodev import Moment, Network, StructuralRule
from neurodev.math import Mask


class Lesion(StructuralRule):
    """Cuts one live synapse, each as likely, after a given step."""

    name = "lesion"

    step: int

    def trigger(self, now: Moment) -> Mask:
        return now.step == self.step

    def edit(self, network: Network, now: Moment) -> None:
        live = [slot for slot in range(len(network.synapses)) if network.is_live(slot)]
        if len(live):
            network.disconnect(live[int(now.random.below(len(live)))])
