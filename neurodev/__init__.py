"""Fast, plugin-based neuroevolution. This module and `neurodev.math` are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from neurodev.authoring.findings import Conformance
from neurodev.authoring.scaffold import new_plugin
from neurodev.catalogue import Catalogue, Description, describe, list_components
from neurodev.compiler.paths import SlowPathWarning
from neurodev.contracts.component import setting
from neurodev.contracts.encoding import Blueprint, Encoding, Genomes, GenomeSpace
from neurodev.contracts.python_task import PythonTask, World
from neurodev.contracts.rule import (
    Change,
    Gene,
    GeneScope,
    Moment,
    Needs,
    Reduction,
    Rule,
    StructuralRule,
    Synapse,
    SynapticRule,
    Trace,
)
from neurodev.contracts.search import MAX_POPULATION, Outcomes, Search, SearchState
from neurodev.contracts.task import Exam, Goal, Interface, Score, Step, Task
from neurodev.editing import Network
from neurodev.errors import InputError, NeurodevError, PluginError
from neurodev.hookspecs import hookimpl
from neurodev.network import MAX_NEURONS, Activation, Array, Layer, Layout, Networks, RuleGenes
from neurodev.registry import register_plugin
from neurodev.reports import Edits, Generation, Interrupted, ReplayResult, RunResult, RunStart
from neurodev.streams import Random

if TYPE_CHECKING:
    from neurodev.authoring.conformance import assert_conforms, check_plugin
    from neurodev.replaying import replay
    from neurodev.running import resume, run

__all__ = [
    "MAX_NEURONS",
    "MAX_POPULATION",
    "Activation",
    "Array",
    "Blueprint",
    "Catalogue",
    "Change",
    "Conformance",
    "Description",
    "Edits",
    "Encoding",
    "Exam",
    "Gene",
    "GeneScope",
    "Generation",
    "GenomeSpace",
    "Genomes",
    "Goal",
    "InputError",
    "Interface",
    "Interrupted",
    "Layer",
    "Layout",
    "Moment",
    "Needs",
    "Network",
    "Networks",
    "NeurodevError",
    "Outcomes",
    "PluginError",
    "PythonTask",
    "Random",
    "Reduction",
    "ReplayResult",
    "Rule",
    "RuleGenes",
    "RunResult",
    "RunStart",
    "Score",
    "Search",
    "SearchState",
    "SlowPathWarning",
    "Step",
    "StructuralRule",
    "Synapse",
    "SynapticRule",
    "Task",
    "Trace",
    "World",
    "assert_conforms",
    "check_plugin",
    "describe",
    "hookimpl",
    "list_components",
    "new_plugin",
    "register_plugin",
    "replay",
    "resume",
    "run",
    "setting",
]

# These load numba, which `neurodev list` and `--help` should not wait for.
_LAZY = {
    "run": "running",
    "resume": "running",
    "replay": "replaying",
    "assert_conforms": "authoring.conformance",
    "check_plugin": "authoring.conformance",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'neurodev' has no attribute '{name}'")
    return getattr(import_module(f"neurodev.{_LAZY[name]}"), name)
