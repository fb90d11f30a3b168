"""PCGPANN's developmental plasticity (Khan, Khan and Miller, sections 5 and 7)."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, TypeAlias, get_args

from neurodev import Moment, Needs, Network, Random, StructuralRule, setting
from neurodev.math import Mask

Kind: TypeAlias = Literal["source", "weight", "switch", "activation", "output"]
SOURCE, WEIGHT, SWITCH, ACTIVATION, OUTPUT = range(len(get_args(Kind)))


def mutate_one_gene(network: Network, mutable: tuple[bool, ...], random: Random) -> None:
    """`mutable` says, for each Kind in turn, whether such genes may be hit."""
    slots = len(network.synapses)
    # Line the mutable genes up by kind, and find where each kind ends.
    sources = mutable[SOURCE] * slots
    weights = sources + mutable[WEIGHT] * slots
    switches = weights + mutable[SWITCH] * slots
    activations = switches + mutable[ACTIVATION] * (len(network.neurons) - network.inputs)
    gene = int(random.below(activations + mutable[OUTPUT] * len(network.outputs)))

    if gene < sources:
        network.rewire(gene, network.random_source(network.synapses[gene].target, random))
    elif gene < weights:
        network.set_weight(gene - sources, random.uniform(-1.0, 1.0) * network.weight_limit)
    elif gene < switches:
        network.switch(gene - weights, not network.synapses[gene - weights].on)
    elif gene < activations:
        neuron = network.inputs + gene - switches
        network.set_activation(neuron, int(random.below(network.activations)))
    else:
        network.set_output(gene - activations, int(random.below(len(network.neurons))))


class GeneMutation(StructuralRule):
    """Mutates one gene of the running network at each edit. Subclasses say when."""

    kinds: tuple[Kind, ...] = setting(get_args(Kind), "The genes that may mutate.", min_length=1)

    @property
    def mutable(self) -> tuple[bool, ...]:
        return tuple(kind in self.kinds for kind in get_args(Kind))

    def edit(self, network: Network, now: Moment) -> None:
        mutate_one_gene(network, self.mutable, now.random)


class StructuralMutation(GeneMutation):
    """An extra output of the network decides when one of its genes mutates at random.

    Every gene of the chosen kinds is as likely to be hit, those of dormant neurons too. A switch
    flips, and any other gene is drawn afresh among its legal values. Nothing is inherited.
    """

    name = "structural-mutation"
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"khan2010": {"threshold": 0.0}}

    strategy: Literal["dev1", "dev2"] = setting(
        "dev1", "Mutate when the output is above the threshold (dev1), or when it is not (dev2)."
    )
    threshold: float = setting(0.6, "Compared with the raw developmental output.")
    interval: int = setting(1, "Steps from one decision to the next.", ge=1)

    def needs(self) -> Needs:
        return Needs(outputs=1)

    def trigger(self, now: Moment) -> Mask:
        above = now.outputs[0] > self.threshold
        deciding = True if self.interval == 1 else now.step % self.interval == 0
        return (above if self.strategy == "dev1" else ~above) & deciding
