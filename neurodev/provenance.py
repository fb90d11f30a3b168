"""Recording which code a run used, and noticing when it has changed since."""

import functools
from importlib.metadata import version

from neurodev.compiler.fingerprint import source_digest
from neurodev.experiment import Experiment
from neurodev.registry import registry
from neurodev.storage import Manifest, Provenance

_version = functools.cache(version)


def manifest_of(experiment: Experiment) -> Manifest:
    return Manifest(_version("neurodev"), experiment.config(), _provenance(experiment))


def changed_components(manifest: Manifest, experiment: Experiment) -> list[str]:
    return manifest_of(experiment).changed_since(manifest)


def _provenance(experiment: Experiment) -> list[Provenance]:
    members = [member for each in experiment.components for member in each.family()]
    entries = map(registry().entry_of, members)
    return [
        Provenance(each.kind, each.name, package, release, source_digest(type(each))[:16])
        for each, package, release in entries
    ]
