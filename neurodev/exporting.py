"""`export`."""

import json
from collections.abc import Sequence
from pathlib import Path

from neurodev.champions import SavedChampion
from neurodev.contracts.component import Component
from neurodev.documents import FORMAT
from neurodev.errors import InputError, unknown
from neurodev.exports.controller import controller
from neurodev.exports.graph import Graph
from neurodev.outputs import output_path, write_outputs
from neurodev.results import Export

_FORMATS, _MOMENTS = ("json", "dot", "python"), ("birth", "death")


def export(
    folder: str | Path,
    format: str = "json",
    *,
    at: str = "death",
    out: str | Path | None = None,
    force: bool = False,
    components: Sequence[Component] = (),
) -> Export:
    """A run's champion as `json`, `dot` or `python`, also written to the file `out` if given.

    A plastic champion is frozen `at` the birth or the death of the first lifetime of its
    evaluation. JSON has both moments, and the rules' genes. Only `force` lets it replace a file
    that holds something else.
    """
    for what, given, choices in (("format", format, _FORMATS), ("moment", at, _MOMENTS)):
        if given.lower() not in choices:
            raise unknown(what, given, choices)
    format, at, path = format.lower(), at.lower(), None if out is None else output_path(out)
    champion = SavedChampion.open(Path(folder), components)
    if (changed := champion.changed_components) and not champion.relives:
        raise InputError(
            f"The code of {', '.join(changed)} has changed since the run, and its champion now "
            "behaves differently. Restore the code, or start a new run."
        )
    experiment, life = champion.experiment, champion.evaluator.watch(champion.evaluation)
    snapshots = life.snapshots([0, len(life.rewards)])
    graphs = {
        name: Graph.of(each, experiment) for name, each in zip(_MOMENTS, snapshots, strict=True)
    }

    title, frozen = f"A {experiment.encoding.name} network for {experiment.task.title}.", ""
    if len(experiment.rules) > len(experiment.shams):
        frozen = (
            f"This is a frozen snapshot of a plastic champion, at {at} (step "
            f"{graphs[at].step:,}).\n"
            f"Its plasticity ({experiment.plasticity}) is left out, so it does not learn."
        )
    if format == "json":
        content = {
            "format": FORMAT,
            "settings": champion.folder.manifest.settings,
            "updates": experiment.task.interface().updates,
            "genes": {name: values.tolist() for name, values in snapshots[0].genes.items()},
        }
        parts = {name: json.dumps(value) for name, value in content.items()}
        parts |= {name: graph.json() for name, graph in graphs.items()}
        text, frozen = (
            "{" + ",\n".join(f'"{name}": {parts.pop(name)}' for name in list(parts)) + "}\n",
            "",
        )
    else:
        title = f"{title}\n{frozen}".strip()
        text = (
            graphs[at].dot(title) if format == "dot" else controller(graphs[at], experiment, title)
        )
    if path:
        write_outputs({path: text.encode()}, force)
    return Export(format, text, frozen, path)
