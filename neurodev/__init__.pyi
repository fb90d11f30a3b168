# The public API. `__init__.py` imports each name when it is first used.

from .assessing import assess
from .authoring.conformance import assert_conforms, check_plugin
from .authoring.findings import Conformance
from .authoring.scaffold import new_plugin
from .catalogue import Catalogue, Description, describe, list_components
from .comparing import compare
from .compiler.paths import SlowPathWarning
from .contracts.assessment import Evidence, Life, Measure, Snapshot, Subject
from .contracts.component import setting
from .contracts.encoding import Blueprint, Encoding, Genomes, GenomeSpace
from .contracts.nesting import NestedTask, nested
from .contracts.python_task import PythonTask, World
from .contracts.rule import (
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
from .contracts.search import MAX_POPULATION, Outcomes, Search, SearchState
from .contracts.task import Exam, Geometry, Goal, Interface, Score, Step, Task
from .editing import Network
from .errors import InputError, NeurodevError, PluginError
from .exporting import export
from .hookspecs import hookimpl
from .network import MAX_NEURONS, Activation, Array, Layer, Layout, Networks, RuleGenes
from .registry import register_plugin
from .replaying import replay
from .reporting.pages import report
from .results import (
    Assessment,
    Edits,
    Export,
    Generation,
    Interrupted,
    LifetimeChanges,
    ReplayResult,
    Report,
    RunResult,
    RunStart,
)
from .resuming import resume
from .running import run
from .streams import Random
from .study.results import (
    Comparison,
    ConditionResult,
    CrashedRun,
    Estimate,
    StudyProgress,
    StudyResult,
    StudyStart,
)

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
    "LifetimeChanges",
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
