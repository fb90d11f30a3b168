"""Recording which code a run used, and noticing when it has changed since."""

from importlib.metadata import version

from neurodev.compiler.fingerprint import source_digest
from neurodev.experiment import Experiment
from neurodev.registry import registry
from neurodev.storage import Manifest, Provenance


def manifest_of(experiment: Experiment) -> Manifest:
    return Manifest(version("neurodev"), experiment.config(), _provenance(experiment))


def changed_components(manifest: Manifest, experiment: Experiment) -> list[str]:
    then = {(each.kind, each.name): each.code for each in manifest.components}
    return [
        now.name for now in _provenance(experiment) if then.get((now.kind, now.name)) != now.code
    ]


def _provenance(experiment: Experiment) -> list[Provenance]:
    members = [member for each in experiment.components for member in each.family()]
    entries = map(registry().entry_of, members)
    return [
        Provenance(each.kind, each.name, package, release, source_digest(type(each))[:16])
        for each, package, release in entries
    ]
