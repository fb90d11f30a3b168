"""A champion as JSON: its settings, its rules' genes, and its network at some moments."""

import json
from collections.abc import Mapping

from neurodev.contracts.network import Array
from neurodev.evolution.saved_champion import SavedChampion
from neurodev.output.graph import Graph
from neurodev.storage.versioned_json import FORMAT


def champion_json(
    champion: SavedChampion, graphs: Mapping[str, Graph], genes: Mapping[str, Array]
) -> str:
    """The graphs write their own parts, as one of a million synapses would not fit in objects."""
    about = {
        "format": FORMAT,
        "settings": champion.folder.manifest.settings,
        "updates": champion.experiment.task.interface().updates,
        "genes": {name: values.tolist() for name, values in genes.items()},
    }
    parts = [f'"{name}": {json.dumps(value)}' for name, value in about.items()]
    parts += [f'"{name}": {graph.json()}' for name, graph in graphs.items()]
    return "".join(["{", ",\n".join(parts), "}\n"])
