"""Refusing a run that the machine's memory cannot hold, before any of it is allocated."""

from neurodev.editing import SYNAPSE
from neurodev.engine.charting import declared
from neurodev.engine.model import Model, draw_blueprint
from neurodev.errors import InputError
from neurodev.experiment import Experiment
from neurodev.machine import memory_bytes
from neurodev.streams import generator

_NUMBER = 8  # bytes
_GENOME_COPIES = 4  # the search's, the checkpoint's, the children and a temporary
_LIFETIME_NUMBERS = 32  # of its results
_LANES = 24  # of all the widths together, for a large network that cannot be tiled
_MODEST_BYTES = 2**28  # any machine that runs numba has this


def refuse_oversize(experiment: Experiment, threads: int = 1, processes: int = 1) -> None:
    """Each process holds a generation, and each of its threads a set of lanes."""
    genomes, layout = experiment.search.generation_size(), experiment.space.layout
    threads = min(threads, genomes * len(experiment.cases))
    needed = processes * (genomes * _genome_bytes(experiment) + threads * _lane_bytes(experiment))
    if needed > _MODEST_BYTES and needed > (memory := memory_bytes(processes)):
        raise InputError(
            f"{genomes:,} genomes in a generation, of networks with {layout.neurons:,} neurons and "
            f"{layout.synapses:,} synapses, need about {needed / 1e9:,.1f} GB on "
            f"{threads * processes} worker(s), and this machine has {memory / 1e9:,.1f} GB. "
            "Choose a smaller population or network, or fewer --workers."
        )


def _genome_bytes(experiment: Experiment) -> int:
    """With its network and its lifetimes."""
    space = experiment.space
    genes = space.sample(1, generator(0)).size
    blueprint = draw_blueprint(experiment.task, experiment.rules, experiment.engine)
    network = 2 * space.layout.synapses + blueprint.rule_gene_count(space.layout)
    lifetimes = _LIFETIME_NUMBERS * len(experiment.cases)
    return _NUMBER * (max(_GENOME_COPIES * genes, 2 * network) + lifetimes)


def _lane_bytes(experiment: Experiment) -> int:
    layout = experiment.space.layout
    model = Model(experiment.task, experiment.rules, layout, experiment.engine)
    widest = max(layer.slots for layer in layout.layers) + model.needs.spare_slots
    rows = layout.synapses if model.shared_wiring else layout.neurons * widest
    numbers = 3 * rows  # weights, roles and links
    for rule, item in declared(model):
        if item.scope == "synapse":
            numbers += layout.synapses + rows * (rule in model.synaptic)
        numbers += layout.neurons**2 * (item.scope == "pair")
    lanes = 1 if model.tileable else _LANES
    return lanes * (_NUMBER * numbers + SYNAPSE.itemsize * layout.synapses)
