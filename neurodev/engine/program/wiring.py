"""The two ways for the program to walk over the neurons and synapses of all lanes at once."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from neurodev.contracts.network import Layer, Layout
from neurodev.engine.memory.memory_map import MemoryMap
from neurodev.engine.program.rows import LaneRows, Rows
from neurodev.recording.tape import INT64, Value, Variable


class Slot(NamedTuple):
    row: Any  # within each synapse region
    pre: Value  # the activity that it carries


class Site(NamedTuple):
    """One position in every lane, or a tile of neighbouring positions in a single lane."""

    position: Any
    reals: Rows  # as wide as the site
    slots: Callable[[], Iterator[Slot]]
    slots_again: Callable[[], Iterator[Slot]]  # after `slots`: the same, perhaps more cheaply


class SharedWiring:
    """All lanes have the same synapses, so every source is a plain load."""

    def __init__(self, layout: Layout, memory_map: MemoryMap, lanes: LaneRows, tile: int) -> None:
        self.layout = layout
        self.memory_map = memory_map
        self.lanes = lanes
        self.tile = tile
        self.tape = lanes.reals.tape

    def prepare(self) -> None:
        """Nothing depends on what the lanes hold."""

    def positions(self) -> Iterator[Any]:
        """Those after the inputs."""
        inputs = self.layout.inputs
        return (inputs + index for index in self.tape.count(self.layout.neurons - inputs))

    def sites(self) -> Iterator[Site]:
        for start, layer in zip(self.layout.starts, self.layout.layers, strict=True):
            whole, rest = divmod(layer.size, self.tile)
            for index in self.tape.count(whole):
                yield self._site(start, layer, index * self.tile, self.tile)
            if rest:
                yield self._site(start, layer, whole * self.tile, rest)

    def output(self, index: int) -> Value:
        return self.lanes.reals.get(self.tap(index))

    def tap(self, index: int) -> Any:
        return self.layout.neurons - self.layout.outputs + index

    def _site(self, start: int, layer: Layer, offset: Any, span: int) -> Site:
        first_row = int(self.memory_map.neurons[start]["first_slot"]) + offset * layer.slots

        def slots() -> Iterator[Slot]:
            row = first_row
            for sources in layer.sources or ():
                delay = self.memory_map.rows.previous if sources.start >= start else 0
                for index in self.tape.count(len(sources)):
                    pre = self.lanes.reals.get(delay + sources.start + index)
                    yield Slot(row + index * span, pre)
                row = row + len(sources) * span

        return Site(start + offset, self.lanes.reals._replace(span=span), slots, slots)


class OwnWiring:
    """Each lane has packed its live part into the first positions; sources are gathered."""

    def __init__(self, layout: Layout, memory_map: MemoryMap, lanes: LaneRows, keep: bool) -> None:
        self.inputs = layout.inputs
        self.rows = memory_map.rows
        self.slots = memory_map.facts.slots
        self.lanes = lanes
        self.tape = lanes.reals.tape
        self.keep = keep
        self.group = (
            memory_map.facts.siblings if memory_map.facts.siblings > 1 else lanes.reals.width
        )

    def prepare(self) -> None:
        """Find how far the busiest lane reaches, among positions and within each; and whether
        each group of lanes is wired alike, as the lifetimes of one genome often are.
        """
        links = self.lanes.links
        extents = self.lanes.extents
        self.used = links.get(self.rows.positions_used).greatest().to(INT64)
        alike = Variable(self.tape.mask(True))
        for position in self.positions():
            extents.set(position, links.get(self.rows.slots_used + position).greatest())
            with self.tape.when(alike.get()):
                for index in self.tape.count(extents.get(position)):
                    row = position * self.slots + index
                    alike.set(alike.get() & self.lanes.alike(row, self.group))
        self.alike = alike.get()

    def positions(self) -> Iterator[Any]:
        return (self.inputs + index for index in self.tape.count(self.used - self.inputs))

    def sites(self) -> Iterator[Site]:
        for position in self.positions():
            gathered, kept = (partial(self._slots, position, again) for again in (False, True))
            yield Site(position, self.lanes.reals, gathered, kept)

    def output(self, index: int) -> Value:
        return self.lanes.follow(self.rows.taps + index)

    def tap(self, index: int) -> Any:
        return self.lanes.links.get(self.rows.taps + index).to(INT64)

    def _slots(self, position: Value, again: bool) -> Iterator[Slot]:
        reals = self.lanes.reals
        for index in self.tape.count(self.lanes.extents.get(position)):
            row = position * self.slots + index
            pre = reals.get(self.rows.carried + index) if again else self._carried(row)
            if self.keep and not again:
                reals.set(self.rows.carried + index, pre)
            yield Slot(row, pre)

    def _carried(self, row: Value) -> Value:
        lanes = self.lanes
        pre = Variable(self.tape.real(0.0, self.lanes.reals.width))
        with self.tape.when(self.alike):
            pre.set(lanes.follow_alike(row, self.group))
        with self.tape.when(~self.alike):
            pre.set(lanes.follow(row))
        return pre.get()
