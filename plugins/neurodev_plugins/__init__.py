"""The built-in encodings, plasticity rules and searches: a plugin like any other."""

from neurodev import Encoding, Rule, Search, hookimpl
from neurodev_plugins.encodings.cgp import Cgpann, Pcgpann
from neurodev_plugins.encodings.dense import Dense
from neurodev_plugins.plasticity.structural_mutation import StructuralMutation
from neurodev_plugins.search.one_plus_lambda import OnePlusLambda
from neurodev_plugins.search.random_search import RandomSearch


@hookimpl
def neurodev_encodings() -> list[Encoding]:
    return [Cgpann(), Dense(), Pcgpann()]


@hookimpl
def neurodev_plasticity_rules() -> list[Rule]:
    return [StructuralMutation()]


@hookimpl
def neurodev_searches() -> list[Search]:
    return [OnePlusLambda(), RandomSearch()]
