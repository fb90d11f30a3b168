"""One synaptic rule and two structural ones, on neurodev's public API."""

from neurodev import Rule, hookimpl
from neurodev_example_rules.connect_correlated import ConnectCorrelated
from neurodev_example_rules.oja import Oja
from neurodev_example_rules.swap_weakest import SwapWeakest


@hookimpl
def neurodev_plasticity_rules() -> list[Rule]:
    return [ConnectCorrelated(), Oja(), SwapWeakest()]
