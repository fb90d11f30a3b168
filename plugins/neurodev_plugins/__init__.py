"""The built-in encodings, plasticity rules and searches: a plugin like any other."""

from neurodev import Encoding, Rule, Search, hookimpl
from neurodev_plugins.encodings.cgp import Cgpann, Pcgpann
from neurodev_plugins.encodings.dense import Dense
from neurodev_plugins.encodings.direct import Direct
from neurodev_plugins.plasticity.abcd import Abcd
from neurodev_plugins.plasticity.hebbian import Hebbian
from neurodev_plugins.plasticity.modulated import Modulated
from neurodev_plugins.plasticity.prune_grow import PruneGrow
from neurodev_plugins.plasticity.reward_hebbian import RewardHebbian
from neurodev_plugins.plasticity.rewire import RandomRewire, Rewire
from neurodev_plugins.plasticity.structural_mutation import StructuralMutation
from neurodev_plugins.search.cma_es import CmaEs
from neurodev_plugins.search.ga import GeneticAlgorithm
from neurodev_plugins.search.one_plus_lambda import OnePlusLambda
from neurodev_plugins.search.random_search import RandomSearch


@hookimpl
def neurodev_encodings() -> list[Encoding]:
    return [Cgpann(), Dense(), Direct(), Pcgpann()]


@hookimpl
def neurodev_plasticity_rules() -> list[Rule]:
    synaptic = [Abcd(), Hebbian(), Modulated(), RewardHebbian()]
    return [*synaptic, PruneGrow(), RandomRewire(), Rewire(), StructuralMutation()]


@hookimpl
def neurodev_searches() -> list[Search]:
    return [CmaEs(), GeneticAlgorithm(), OnePlusLambda(), RandomSearch()]
