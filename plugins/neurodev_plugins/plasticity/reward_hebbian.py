"""A three-factor rule: Hebbian coincidence, remembered until a reward says what it was worth."""

from typing import Any

from neurodev import Change, Gene, Synapse, SynapticRule, Trace, setting


class RewardHebbian(SynapticRule):
    """rate * reward * eligibility, where the eligibility is a fading sum of pre * post.

    The reward is that of the last action, so it meets the eligibility as that action left it.
    """

    name = "reward-hebbian"

    max_rate: float = setting(1.0, "The rate evolves between 0 and this.", gt=0)

    def genes(self) -> list[Gene]:
        return [Gene("rate", 0.0, self.max_rate), Gene("decay", 0.0, 1.0)]

    def traces(self) -> list[Trace]:
        return [Trace("eligibility")]

    def change(self, synapse: Synapse, genes: Any) -> Change:
        eligibility = synapse.traces.eligibility
        renewed = genes.decay * eligibility + synapse.pre * synapse.post
        return Change(genes.rate * synapse.reward * eligibility, traces=(renewed,))
