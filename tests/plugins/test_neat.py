import numpy as np
import pytest

from neurodev import Blueprint, Geometry, Outcomes
from neurodev_plugins.search.nsga2 import best_trade_offs
from support import builtin

BLUEPRINT = Blueprint(2, 1, 10.0)
STILL = {"add_neuron": 0, "add_synapse": 0, "mutate_weights": 0, "toggle": 0}


def space(**settings):
    return builtin("neat").replace(**STILL | settings).space(BLUEPRINT)


def rng(seed=0):
    return np.random.default_rng(seed)


def test_a_split_disables_the_synapse_and_leads_its_weight_through_a_new_neuron():
    neat = space(add_neuron=1)
    parents = neat.sample(40, rng())
    old, new = neat.graph(parents), neat.graph(neat.mutate(parents, rng()))
    numbers = {}
    for i in range(40):
        (source,) = np.flatnonzero(old.enabled[i, -1, :2] - new.enabled[i, -1, :2])
        (place,) = np.flatnonzero(new.identity[i, 2:-1])
        assert (new.weight[i, place, source], new.weight[i, -1, 2 + place]) == (
            1,
            old.weight[i, -1, source],
        )
        numbers.setdefault(source, set()).add((place, new.innovation[i, place, source]))
    assert [len(each) for each in numbers.values()] == [1, 1]  # the same split, the same numbers
    assert len({number for each in numbers.values() for _, number in each}) == 2


def test_distance_counts_unmatched_genes_and_the_mean_weight_difference():
    neat = space(add_neuron=1)
    a, b = np.split(neat.sample(2, rng()), 2)
    gap = abs(neat.graph(a).weight - neat.graph(b).weight).sum() / 2
    grown = neat.mutate(b, rng())
    expected = [[0, 0.4 * gap, 2 + 0.4 * gap]]
    np.testing.assert_allclose(neat.distance(a, np.concatenate([a, b, grown])), expected)
    np.testing.assert_allclose(neat.distance(grown, a), [[expected[0][2]]])


def test_a_child_has_its_mothers_structure_and_matching_weights_of_both():
    neat = space(add_neuron=1)
    mothers, fathers = (neat.mutate(neat.sample(200, rng(seed)), rng(seed)) for seed in (1, 2))
    child, mother, father = map(neat.graph, (neat.cross(mothers, fathers, rng()), mothers, fathers))
    np.testing.assert_array_equal(child.innovation, mother.innovation)
    matching = (mother.innovation == father.innovation) & (mother.innovation > 0)
    his = child.weight != mother.weight
    assert not his[~matching].any()
    np.testing.assert_array_equal(child.weight[his], father.weight[his])
    assert his[:, -1, :2].mean() == pytest.approx(0.5, abs=0.08)


def test_long_chains_of_variation_keep_every_number_unique_and_the_graph_acyclic():
    neat, random = space(add_neuron=0.2, add_synapse=0.5, toggle=0.3, mutate_weights=1), rng()
    genomes = neat.sample(20, random)
    for _ in range(400):
        genomes = neat.mutate(neat.cross(genomes, random.permutation(genomes), random), random)
    graph = neat.graph(genomes)
    assert (graph.identity > 0).sum(axis=1).min() > 10
    for numbers in (*graph.identity, *graph.innovation):
        assert len(set(numbers[numbers > 0])) == np.count_nonzero(numbers)
    assert not np.triu(graph.innovation, k=2).any()
    assert not graph.enabled[graph.innovation == 0].any()


def test_species_breed_in_proportion_to_their_mean_fitness_not_their_size():
    neat, search = space(), builtin("speciation").replace(population=100, species=0, interspecies=0)
    genomes = np.tile(neat.sample(1, rng()), (100, 1))
    neat.graph(genomes).weight[:10, -1, :2] += 9
    fitness, state = np.r_[[3.0] * 10, [1.0] * 89, 0], {}
    search.tell(state, genomes, Outcomes(fitness, np.zeros((100, 0)), fitness > 9))
    children = search.ask(state, neat, rng())
    assert (len(children), (neat.graph(children).weight[:, -1, 0] > 5).sum()) == (100, 75)


def test_hyperneat_paints_the_cppns_function_of_the_two_places():
    geometry = Geometry([(-1, -1), (0.5, -1)], [(0.25, 1)])
    painter = (
        builtin("hyperneat")
        .replace(hidden=())
        .space(Blueprint(2, 1, 5.0, synapse_genes=1, geometry=geometry))
    )
    genomes = painter.sample(1, rng())
    graph, hidden = painter.cppn.graph(genomes), len(painter.cppn.hidden)
    graph.weight[:], graph.bias[:] = 0, 0
    graph.weight[0, hidden, 0], graph.weight[0, hidden + 1, 4] = 3, 1  # by x, and by the gap in x
    networks = painter.develop(genomes)
    assert networks.weight[0, :2] == pytest.approx([-5 * (0.75 - 0.2) / 0.8, 5 * (0.6 - 0.2) / 0.8])
    assert networks.genes.synapse[0, :2, 0] == pytest.approx(
        [0.5 + 0.5 * 1.25 / 2.25, 0.5 + 0.5 * 0.2]
    )


def test_every_block_of_a_map_network_is_one_to_one_uniform_or_a_bell():
    blueprint = Blueprint(5, 4, 10.0, geometry=Geometry.of_rows([4, 1], [4]))
    maps = builtin("map").space(blueprint)
    networks = maps.develop(maps.sample(200, rng()))
    blocks = (networks.weight * networks.on).reshape(200, 20, 25)[:, -4:, :4]
    kinds = set()
    for block in blocks[blocks.any(axis=(1, 2))]:
        profile = block[0] / block[0, 0]
        np.testing.assert_allclose(block, block[0][abs(np.arange(4)[:, None] - np.arange(4))])
        kinds.add("one" if not profile[1:].any() else "all" if (profile == 1).all() else "bell")
        assert (np.diff(profile) <= 0).all()
    assert kinds == {"one", "all", "bell"}


def test_trade_offs_come_front_by_front_with_the_extremes_first():
    first, second = np.array([[4.0, 3, 2.9, 0, 2, 1, 4], [0.0, 2, 2.1, 5, 1, 1, 0]])
    assert best_trade_offs(first, second, 7).tolist() == [0, 3, 2, 1, 6, 4, 5]
