"""Growth that waits for stimulation (Nolfi, Miglino and Parisi, 1994)."""

from neurodev import Gene, Moment, Needs, Network, StructuralRule, Trace, setting
from neurodev.math import Mask


class ActivityGrowth(StructuralRule):
    """A neuron grows its axon, once and for good, when its activity has varied enough.

    Growing switches on the neuron's outgoing synapses that are off and have a weight. The measure
    is a running standard deviation, and each neuron's threshold evolves.
    """

    name = "activity-growth"

    interval: int = setting(5, "Steps from one look at the activity to the next.", ge=1)
    memory: float = setting(10.0, "About how many looks the standard deviation covers.", ge=1)
    max_threshold: float = setting(0.4, "Thresholds evolve between 0 and this.", gt=0)

    def needs(self) -> Needs:
        return Needs(dormant_activity=True)

    def genes(self) -> list[Gene]:
        return [Gene("threshold", 0.0, self.max_threshold, "neuron")]

    def traces(self) -> list[Trace]:
        return [Trace(name, "neuron") for name in ("looks", "mean", "variance", "grown")]

    def trigger(self, now: Moment) -> Mask:
        return now.step % self.interval == 0

    def edit(self, network: Network, now: Moment) -> None:
        traces = now.traces
        for n, neuron in enumerate(network.neurons):
            traces.looks[n] = min(traces.looks[n] + 1, self.memory)
            share = 1 / traces.looks[n]
            surprise = neuron.activity - traces.mean[n]
            traces.mean[n] += share * surprise
            traces.variance[n] = (1 - share) * (traces.variance[n] + share * surprise**2)
            if not traces.grown[n] and traces.variance[n] > now.genes.threshold[n] ** 2:
                traces.grown[n] = 1
                for slot, synapse in enumerate(network.synapses):
                    if synapse.source == n and synapse.weight != 0 and not synapse.on:
                        network.switch(slot, True)
