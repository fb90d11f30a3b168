"""Random guessing: the baseline that shows how hard a task and an encoding really are."""

from numpy.random import Generator

from neurodev import MAX_POPULATION, Genomes, GenomeSpace, Outcomes, Search, SearchState, setting


class RandomSearch(Search):
    """Draws every genome afresh, and learns nothing from its outcome."""

    name = "random"

    population: int = setting(512, "Genomes evaluated together.", ge=1, le=MAX_POPULATION)

    def ask(self, state: SearchState, space: GenomeSpace, rng: Generator) -> Genomes:
        return space.sample(self.population, rng)

    def tell(self, state: SearchState, genomes: Genomes, outcomes: Outcomes) -> None:
        """There is nothing to remember."""
