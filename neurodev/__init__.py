"""Fast, plugin-based neuroevolution. This module and `neurodev.math` are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from neurodev.authoring.findings import Conformance
from neurodev.authoring.scaffold import new_plugin
from neurodev.catalogue import Catalogue, Description, describe, list_components
from neurodev.compiler.paths import SlowPathWarning
from neurodev.contracts.assessment import Evidence, Life, Measure, Snapshot, Subject
from neurodev.contracts.component import setting
from neurodev.contracts.encoding import Blueprint, Encoding, Genomes, GenomeSpace
from neurodev.contracts.nesting import NestedTask, nested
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
from neurodev.contracts.task import Exam, Geometry, Goal, Interface, Score, Step, Task
from neurodev.editing import Network
from neurodev.errors import InputError, NeurodevError, PluginError
from neurodev.hookspecs import hookimpl
from neurodev.network import MAX_NEURONS, Activation, Array, Layer, Layout, Networks, RuleGenes
from neurodev.registry import register_plugin
from neurodev.results import (
    Assessment,
    Edits,
    Export,
    Generation,
    Interrupted,
    ReplayResult,
    Report,
    RunResult,
    RunStart,
)
from neurodev.streams import Random
from neurodev.study.results import (
    Comparison,
    ConditionResult,
    CrashedRun,
    Estimate,
    StudyProgress,
    StudyResult,
    StudyStart,
)

if TYPE_CHECKING:
    from neurodev.assessing import assess
    from neurodev.authoring.conformance import assert_conforms, check_plugin
    from neurodev.comparing import compare
    from neurodev.exporting import export
    from neurodev.replaying import replay
    from neurodev.reporting.pages import report
    from neurodev.resuming import resume
    from neurodev.running import run

__all__ = [
    "MAX_NEURONS",
    "MAX_POPULATION",
    "Activation",
    "Array",
    "Assessment",
    "Blueprint",
    "Catalogue",
    "Change",
    "Comparison",
    "ConditionResult",
    "Conformance",
    "CrashedRun",
    "Description",
    "Edits",
    "Encoding",
    "Estimate",
    "Evidence",
    "Exam",
    "Export",
    "Gene",
    "GeneScope",
    "Generation",
    "GenomeSpace",
    "Genomes",
    "Geometry",
    "Goal",
    "InputError",
    "Interface",
    "Interrupted",
    "Layer",
    "Layout",
    "Life",
    "Measure",
    "Moment",
    "Needs",
    "NestedTask",
    "Network",
    "Networks",
    "NeurodevError",
    "Outcomes",
    "PluginError",
    "PythonTask",
    "Random",
    "Reduction",
    "ReplayResult",
    "Report",
    "Rule",
    "RuleGenes",
    "RunResult",
    "RunStart",
    "Score",
    "Search",
    "SearchState",
    "SlowPathWarning",
    "Snapshot",
    "Step",
    "StructuralRule",
    "StudyProgress",
    "StudyResult",
    "StudyStart",
    "Subject",
    "Synapse",
    "SynapticRule",
    "Task",
    "Trace",
    "World",
    "assert_conforms",
    "assess",
    "check_plugin",
    "compare",
    "describe",
    "export",
    "hookimpl",
    "list_components",
    "nested",
    "new_plugin",
    "register_plugin",
    "replay",
    "report",
    "resume",
    "run",
    "setting",
]

# These load numba, which `neurodev list` and `--help` should not wait for.
_LAZY = {
    "run": "running",
    "resume": "resuming",
    "replay": "replaying",
    "assess": "assessing",
    "compare": "comparing",
    "export": "exporting",
    "report": "reporting.pages",
    "assert_conforms": "authoring.conformance",
    "check_plugin": "authoring.conformance",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'neurodev' has no attribute '{name}'")
    return getattr(import_module(f"neurodev.{_LAZY[name]}"), name)
