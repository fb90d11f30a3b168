"""Naming the stretches of a genome."""

import math
from typing import Any

from neurodev import Genomes


class Parts:
    """Stretches of genes, one after another. Each is given by its name and its shape."""

    def __init__(self, **shapes: int | tuple[int, ...]) -> None:
        self.shapes = {name: x if isinstance(x, tuple) else (x,) for name, x in shapes.items()}
        self.slices: dict[str, slice] = {}
        self.length = 0
        for name, shape in self.shapes.items():
            self.slices[name] = slice(self.length, self.length + math.prod(shape))
            self.length = self.slices[name].stop

    def of(self, genomes: Genomes) -> dict[str, Any]:
        """Views of a batch of genomes, by name."""
        return {
            name: genomes[:, self.slices[name]].reshape(len(genomes), *shape)
            for name, shape in self.shapes.items()
        }
