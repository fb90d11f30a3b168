"""`export`."""

from collections.abc import Sequence
from pathlib import Path

from neurodev.contracts.component import Component
from neurodev.errors import InputError, unknown
from neurodev.evolution.saved_champion import SavedChampion
from neurodev.output.champion_json import champion_json
from neurodev.output.files import output_path, write_outputs
from neurodev.output.graph import Graph
from neurodev.output.python_controller import controller
from neurodev.results.champions import Export

_FORMATS = ("json", "dot", "python")
_MOMENTS = ("birth", "death")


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
    format = format.lower()
    at = at.lower()
    path = None if out is None else output_path(out)
    champion = SavedChampion.open(Path(folder), components)
    if (changed := champion.changed_components) and not champion.relives:
        raise InputError(
            f"The code of {', '.join(changed)} has changed since the run, and its champion now "
            "behaves differently. Restore the code, or start a new run."
        )
    experiment = champion.experiment
    life = champion.evaluator.watch(champion.evaluation)
    snapshots = life.snapshots([0, len(life.rewards)])
    graphs = {
        name: Graph.of(each, experiment) for name, each in zip(_MOMENTS, snapshots, strict=True)
    }

    title = f"A {experiment.encoding.name} network for {experiment.task.title}."
    frozen = ""
    if len(experiment.rules) > len(experiment.shams):
        frozen = (
            f"This is a frozen snapshot of a plastic champion, at {at} (step "
            f"{graphs[at].step:,}).\n"
            f"Its plasticity ({experiment.plasticity}) is left out, so it does not learn."
        )
    if format == "json":
        frozen = ""
        text = champion_json(champion, graphs, genes=snapshots[0].genes)
    elif format == "dot":
        text = graphs[at].dot(f"{title}\n{frozen}".strip())
    else:
        text = controller(graphs[at], experiment, f"{title}\n{frozen}".strip())
    if path:
        write_outputs({path: text.encode()}, force)
    return Export(format, text, frozen, path)
