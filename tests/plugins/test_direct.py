import numpy as np
import pytest

from neurodev import Blueprint
from support import builtin

DIRECT, BLUEPRINT = builtin("direct"), Blueprint(3, 2, 5.0, modulation=True, synapse_genes=1)


def after_mutations(encoding, blueprint=BLUEPRINT, crossing=True):
    space, rng = encoding.space(blueprint), np.random.default_rng(0)
    genomes = space.sample(200, rng)
    for _ in range(100):
        crossed = space.cross(genomes, rng.permutation(genomes), rng) if crossing else genomes
        genomes = space.mutate(crossed, rng)
    return space.layout, space.develop(genomes)


def wired_neurons(layout, networks):
    return np.array([len(set(layout.targets[on == 1])) for on in networks.on])


def test_mutation_adds_and_removes_neurons():
    growing = wired_neurons(
        *after_mutations(DIRECT.replace(add_neuron=0.5, remove_neuron=0), crossing=False)
    )
    shrinking = wired_neurons(
        *after_mutations(DIRECT.replace(add_neuron=0, remove_neuron=0.5), crossing=False)
    )
    assert growing.max() == DIRECT.max_hidden + 2
    assert shrinking.max() == 2


def test_mutation_adds_and_removes_synapses():
    fixed = DIRECT.replace(initial_hidden=1, add_neuron=0, remove_neuron=0)
    assert set(
        after_mutations(fixed.replace(add_synapse=1, remove_synapse=0))[1].on.sum(axis=1)
    ) == {3 * 6}
    assert not after_mutations(fixed.replace(add_synapse=0, remove_synapse=1))[1].on.any()


@pytest.mark.parametrize("recurrent", [True, False])
def test_loops_appear_only_if_allowed(recurrent):
    layout, networks = after_mutations(DIRECT.replace(recurrent=recurrent))
    assert ((networks.source >= layout.targets) & (networks.on == 1)).any() == recurrent


@pytest.mark.parametrize("modulation", [True, False])
def test_only_hidden_neurons_are_modulatory_and_only_on_request(modulation):
    _, networks = after_mutations(DIRECT, BLUEPRINT._replace(modulation=modulation))
    assert networks.modulatory[:, :-2].any() == modulation
    assert not networks.modulatory[:, -2:].any()
