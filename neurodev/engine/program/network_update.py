"""Recording one update of the networks in all lanes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from neurodev.engine.memory.lanes import STANDARD
from neurodev.engine.memory.memory_map import MemoryMap
from neurodev.engine.model import Model
from neurodev.engine.program.rows import LaneRows
from neurodev.engine.program.wiring import OwnWiring, SharedWiring, Site
from neurodev.math import Mask, Real, fma, take, where
from neurodev.recording.tape import Value, Variable


class Firing(NamedTuple):
    """The neurons of one site, just after they have fired."""

    site: Site
    activity: Value
    modulation: Real


class NetworkUpdate:
    """The networks of all lanes, while the program is being recorded."""

    def __init__(self, model: Model, memory_map: MemoryMap, lanes: LaneRows, tile: int) -> None:
        self.model = model
        self.rows = memory_map.rows
        self.reals = lanes.reals
        self.wiring = (
            SharedWiring(model.layout, memory_map, lanes, tile)
            if model.shared_wiring
            else OwnWiring(model.layout, memory_map, lanes, keep=bool(model.synaptic))
        )

    def silence(self, lanes: Mask) -> None:
        for position in self.wiring.positions():
            self.reals.set(position, where(lanes, 0.0, self.reals.get(position)))

    def firings(self) -> Iterator[Firing]:
        """Every live neuron fires once, in order. What the caller records follows each firing."""
        if self.model.layout.recurrent:
            for position in self.wiring.positions():
                self.reals.set(self.rows.previous + position, self.reals.get(position))
        for site in self.wiring.sites():
            yield self._fire(site)

    def update(self) -> None:
        """With nothing learned."""
        for _ in self.firings():
            pass

    def is_standard(self, site: Site, slot: Any) -> Mask:
        """Whether there is a synapse in the row `slot`, and it comes from a standard neuron."""
        if self.model.shared_wiring and not self.model.needs.modulation:
            return True
        return site.reals.get(self.rows.role + slot) == STANDARD

    def _fire(self, site: Site) -> Firing:
        rows = self.rows
        reals = site.reals
        # Adding zero turns -0 into 0, which the absent synapses of a padded lane would do anyway.
        drive = Variable(reals.get(rows.bias + site.position) + 0.0)
        modulation = Variable(reals.tape.real(0.0, drive.get().width))
        for slot in site.slots():
            weight = reals.get(rows.weight + slot.row)
            standard = self.is_standard(site, slot.row) if self.model.needs.modulation else True
            drive.set(where(standard, fma(weight, slot.pre, drive.get()), drive.get()))
            total = modulation.get()
            modulation.set(where(standard, total, fma(weight, slot.pre, total)))
        candidates = [each.function(drive.get()) for each in self.model.layout.activations]
        activity = candidates[0]
        if len(candidates) > 1:
            activity = take(candidates, reals.get(rows.activation + site.position))
        reals.set(site.position, activity)
        return Firing(site, activity, modulation.get())
