"""Searches propose genomes and learn from their outcomes. They never see a network."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, TypeAlias

from numpy.random import Generator

from neurodev.contracts.component import Component
from neurodev.contracts.encoding import Genomes, GenomeSpace
from neurodev.network import Array

MAX_POPULATION = 100_000

SearchState: TypeAlias = dict[str, Array]
"""All that a search remembers, as named numeric arrays. It starts empty, and is checkpointed."""


class Outcomes(NamedTuple):
    """How each genome of a batch did, as means over its lifetimes."""

    fitness: Array  # (genomes,); higher is better, and -inf stands for any non-finite lifetime
    behaviour: Array  # (genomes, descriptors)
    noisy: Array  # (genomes,): whether chance had a part, so that another evaluation may differ


class Search(Component, ABC):
    kind = "search"
    requires: ClassVar[tuple[str, ...]] = ()
    """The attributes that a genome space must offer beyond `sample` and `mutate`."""

    def generation_size(self) -> int:
        """About how many genomes it holds at a time, so that a run too large is refused early."""
        return int(getattr(self, "population", 1))

    def platform(self) -> str:
        """What its rounding depends on here, if one seed can give another run on another CPU."""
        return ""

    @abstractmethod
    def ask(self, state: SearchState, space: GenomeSpace, rng: Generator) -> Genomes:
        """The next generation's genomes."""

    @abstractmethod
    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        """Update `state` with how the genomes just asked for did."""
