"""The two ways for the program to walk over the neurons and synapses of all lanes at once."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from neurodev.compiler.tape import INT64, Value, Variable
from neurodev.engine.columns import Columns, Rowset
from neurodev.engine.lanes import Chart
from neurodev.network import Layer, Layout


class Slot(NamedTuple):
    row: Any  # within each synapse region
    pre: Value  # the activity that it carries


class Site(NamedTuple):
    """One position in every lane, or a tile of neighbouring positions in a single lane."""

    position: Any
    reals: Rowset  # as wide as the site
    slots: Callable[[], Iterator[Slot]]
    slots_again: Callable[[], Iterator[Slot]]  # after `slots`: the same, perhaps more cheaply


class SharedWiring:
    """All lanes have the same synapses, so every source is a plain load."""

    def __init__(self, layout: Layout, chart: Chart, columns: Columns, tile: int) -> None:
        self.layout, self.chart, self.columns, self.tile = layout, chart, columns, tile
        self.tape = columns.reals.tape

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
        return self.columns.reals.get(self.tap(index))

    def tap(self, index: int) -> Any:
        return self.layout.neurons - self.layout.outputs + index

    def _site(self, start: int, layer: Layer, offset: Any, span: int) -> Site:
        first_row = int(self.chart.neurons[start]["first_slot"]) + offset * layer.slots

        def slots() -> Iterator[Slot]:
            row = first_row
            for sources in layer.sources or ():
                delay = self.chart.rows.previous if sources.start >= start else 0
                for index in self.tape.count(len(sources)):
                    pre = self.columns.reals.get(delay + sources.start + index)
                    yield Slot(row + index * span, pre)
                row = row + len(sources) * span

        return Site(start + offset, self.columns.reals._replace(span=span), slots, slots)


class OwnWiring:
    """Each lane has packed its live part into the first positions; sources are gathered."""

    def __init__(self, layout: Layout, chart: Chart, columns: Columns, keep: bool) -> None:
        self.inputs, self.at, self.slots = layout.inputs, chart.rows, chart.book.slots
        self.columns, self.tape, self.keep = columns, columns.reals.tape, keep
        self.group = chart.book.siblings if chart.book.siblings > 1 else columns.reals.width

    def prepare(self) -> None:
        """Find how far the busiest lane reaches, among positions and within each; and whether
        each group of lanes is wired alike, as the lifetimes of one genome often are.
        """
        links, extents = self.columns.links, self.columns.extents
        self.used = links.get(self.at.positions_used).greatest().to(INT64)
        alike = Variable(self.tape.mask(True))
        for position in self.positions():
            extents.set(position, links.get(self.at.slots_used + position).greatest())
            with self.tape.when(alike.get()):
                for index in self.tape.count(extents.get(position)):
                    row = position * self.slots + index
                    alike.set(alike.get() & self.columns.alike(row, self.group))
        self.alike = alike.get()

    def positions(self) -> Iterator[Any]:
        return (self.inputs + index for index in self.tape.count(self.used - self.inputs))

    def sites(self) -> Iterator[Site]:
        for position in self.positions():
            gathered, kept = (partial(self._slots, position, again) for again in (False, True))
            yield Site(position, self.columns.reals, gathered, kept)

    def output(self, index: int) -> Value:
        return self.columns.follow(self.at.taps + index)

    def tap(self, index: int) -> Any:
        return self.columns.links.get(self.at.taps + index).to(INT64)

    def _slots(self, position: Value, again: bool) -> Iterator[Slot]:
        reals = self.columns.reals
        for index in self.tape.count(self.columns.extents.get(position)):
            row = position * self.slots + index
            pre = reals.get(self.at.carried + index) if again else self._carried(row)
            if self.keep and not again:
                reals.set(self.at.carried + index, pre)
            yield Slot(row, pre)

    def _carried(self, row: Value) -> Value:
        columns, pre = self.columns, Variable(self.tape.real(0.0, self.columns.reals.width))
        with self.tape.when(self.alike):
            pre.set(columns.follow_alike(row, self.group))
        with self.tape.when(~self.alike):
            pre.set(columns.follow(row))
        return pre.get()
