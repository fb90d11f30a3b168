"""Recording which code a run used, and noticing when it has changed since."""

import functools
from collections.abc import Callable
from importlib.metadata import version

from neurodev.contracts.component import Component
from neurodev.experiment.experiment import Experiment
from neurodev.experiment.purity_check import rehearse
from neurodev.experiment.registry import registry
from neurodev.storage.manifest import Manifest, Provenance
from neurodev.util.code_digest import kernel_digest, package_of, source_fingerprint

_version = functools.cache(version)
_DIGITS = 16


def provenance_of(component: Component) -> Provenance:
    entry = registry().entry_of(component)
    package = package_of(component)
    recording = rehearse(component)
    private = component.__pydantic_private__ or {}
    code = source_fingerprint(type(component), package, private)
    uses = source_fingerprint(tuple(component.depends_on()), package)
    return Provenance(
        kind=component.kind,
        name=component.name,
        package=entry.package,
        version=entry.version,
        code=code.digest[:_DIGITS],
        recording=recording[:_DIGITS],
        uses=uses.digest[:_DIGITS],
        complete=code.complete and uses.complete,
    )


def manifest_of(
    experiment: Experiment, provenance: Callable[[Component], Provenance] = provenance_of
) -> Manifest:
    """A caller that needs many manifests at once can pass a cached `provenance`."""
    members = [member for each in experiment.components for member in each.family()]
    return Manifest(
        neurodev=_version("neurodev"),
        settings=experiment.config(),
        components=list(map(provenance, members)),
        kernel=kernel_digest()[:_DIGITS],
    )


def changed_components(manifest: Manifest, experiment: Experiment) -> list[str]:
    return manifest_of(experiment).changed_since(manifest)
