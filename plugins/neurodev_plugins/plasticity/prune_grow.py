"""Switching synapses off and on by activity and reward, with every weight left as inherited."""

from neurodev import Gene, Moment, Network, StructuralRule, setting
from neurodev.math import Mask


class PruneGrow(StructuralRule):
    """After a disappointing reward, cuts the synapses that took part and connects idle ones.

    A reward disappoints if it is not zero and is below an evolved threshold. At each live neuron,
    with the coincidence |pre * post|, a synapse is then cut if that is above `cut` and its |weight|
    is below `strong`; a switched-off one is connected if that is above `connect`. All four
    thresholds evolve. A dormant source has a coincidence of 0, so a negative `connect` recruits it.
    """

    name = "prune-grow"

    reward_range: float = setting(1.25, "The reward threshold evolves within +/- this.", gt=0)
    interval: int = setting(1, "Steps from one decision to the next.", ge=1)

    def genes(self) -> list[Gene]:
        return [
            Gene("disappointing", -self.reward_range, self.reward_range),
            Gene("cut", 0.0, 1.0),
            Gene("strong", 0.0, 1.25),  # as a share of the weight limit
            Gene("connect", -0.25, 1.0),
        ]

    def trigger(self, now: Moment) -> Mask:
        deciding = True if self.interval == 1 else now.step % self.interval == 0
        return (now.reward != 0) & (now.reward < now.genes.disappointing) & deciding

    def edit(self, network: Network, now: Moment) -> None:
        genes = now.genes
        for neuron in network.neurons:
            if not neuron.live:
                continue
            for slot in range(neuron.first_slot, neuron.end_slot):
                synapse = network.synapses[slot]
                coincidence = abs(network.neurons[synapse.source].activity * neuron.activity)
                if synapse.on:
                    weak = abs(synapse.weight) < genes.strong * network.weight_limit
                    if weak and coincidence > genes.cut:
                        network.disconnect(slot)
                elif synapse.weight != 0 and coincidence > genes.connect:
                    network.switch(slot, True)
