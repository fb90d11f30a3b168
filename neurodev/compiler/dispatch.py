"""Putting a method on a tape: recorded if it can be, and else called lane by lane.

Such a call passes its numbers through the array `exchange`. The first row says which lanes to
serve, the arguments' numbers follow, and then the result's.
"""

import ctypes
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from neurodev.blame import explain
from neurodev.compiler.bridges import PythonKernel, attributes_of, compile_lane_by_lane
from neurodev.compiler.paths import INTERPRETED, Path, Paths, label, python_fallback
from neurodev.compiler.tape import INT64, MASK, Tape, Value, kind_of
from neurodev.compiler.trees import flatten, tuple_like, unflatten


class Dispatcher:
    def __init__(self, tape: Tape, interpret: bool, paths: Paths) -> None:
        """It fills in `paths`, and takes any slow one that is already there."""
        self.tape, self._interpret = tape, interpret
        self.paths = paths
        self.callees: list[int] = []  # for each call, a kernel's address and its last argument
        self.exchange_size = 0
        self._keep_alive: list[Any] = []
        self._serving: Any = True
        tape.dispatcher = self

    @contextmanager
    def serving(self, lanes: Any) -> Iterator[None]:
        """Within this, slow calls skip the other lanes, which hold numbers that mean nothing."""
        before = self._serving
        self._serving = before if lanes is True else before & lanes
        try:
            yield
        finally:
            self._serving = before

    def call(
        self, method: Any, *arguments: Any, like: Any, first: Any = None, rare: bool = False
    ) -> Any:
        """`method(*arguments)`, whose result is nested `like` this.

        `first` is an example of the first argument, whose integers Python will get as integers.
        A `rare` method is not worth compiling on its own.
        """
        owner, mark, linked = method.__self__, len(self.tape.instructions), len(self.callees)
        key = owner.name, method.__name__
        if self._interpret or getattr(owner, "interpreted", False):
            path = INTERPRETED
        elif key in self.paths and self.paths[key].kind != "lanes":
            path = self.paths[key]
        else:
            try:
                result = method(*arguments)
            except (TypeError, IndexError) as error:  # what libraries say of a stand-in number
                del self.tape.instructions[mark:], self.callees[linked:]
                path = Path("python" if rare else "compiled", explain(error))
            else:
                self.paths[key] = Path("lanes")
                return result

        example = _example(arguments, self.tape.precision)
        if path.kind == "compiled":
            try:
                self._link_compiled(method, example, like)
            except Exception as error:  # numba's failures come in many types
                path = python_fallback(method, explain(error))
        if path.kind == "python":
            self._link_python(method, example if first is None else (first, *example[1:]), like)
        self.paths[key] = path
        return self._exchange(flatten(arguments), flatten(example), like)

    def call_on_table(self, method: Any, arguments: list[Any], results: int) -> list[Any]:
        """A Python method that serves all lanes at once: from a table with a row for each lane
        and a column for each argument, to one with a column for each result.
        """

        def serve(rows: Any) -> None:
            (lanes,) = rows[0].nonzero()
            if len(lanes):
                rows[-results:].T[lanes] = method(rows[1:-results].take(lanes, axis=1).T)

        self.paths[method.__self__.name, method.__name__] = INTERPRETED
        self._link(serve, 1 + len(arguments) + results)
        return list(self._exchange(arguments, [0.0] * len(arguments), (0.0,) * results))

    def _link_compiled(self, method: Any, example: Any, like: Any) -> None:
        settings = attributes_of(method.__self__, method.__func__)
        address = compile_lane_by_lane(method.__func__, settings.dtype, example, like)
        self.callees += [address, settings.ctypes.data]
        self._keep_alive.append(settings)

    def _link_python(self, method: Any, example: Any, like: Any) -> None:
        kinds, results = flatten(example), len(flatten(like))

        def serve(rows: Any) -> None:
            columns = [_column(row, kind) for row, kind in zip(rows[1:], kinds, strict=False)]
            with np.errstate(all="ignore"):
                for lane in np.flatnonzero(rows[0]).tolist():
                    found = flatten(method(*unflatten(example, (c[lane] for c in columns))))
                    if len(found) != results:
                        raise TypeError(f"{label(method)} gave {len(found)} numbers, not {results}")
                    rows[1 + len(kinds) :, lane] = found

        self._link(serve, 1 + len(kinds) + results)

    def _link(self, serve: Callable[[Any], None], rows: int) -> None:
        @functools.cache
        def exchange(address: int, width: int) -> Any:
            memory = (ctypes.c_double * (rows * width)).from_address(address)
            return np.asarray(memory).reshape(rows, width)

        kernel = PythonKernel(lambda address, width: serve(exchange(address, width)), 0, 0)
        self.callees += [kernel.address, kernel.handle]
        self._keep_alive.append(kernel)

    def _exchange(self, leaves: list[Any], kinds: list[Any], like: Any) -> Any:
        tape = self.tape
        width = max(x.width for x in (self._serving, *leaves) if isinstance(x, Value))
        for row, (leaf, kind) in enumerate(
            zip([self._serving, *leaves], [0.0, *kinds], strict=True)
        ):
            stored = tape.cast(leaf, INT64 if isinstance(kind, np.int64) else "float64", width)
            tape.store("exchange", row * width, stored)
        address, last = (tape.load("callees", INT64, len(self.callees) - i, 1) for i in (2, 1))
        tape.emit("call", "", 0, address, tape.cast(width, INT64), last, detail="exchange")
        rows = range(1 + len(leaves), 1 + len(leaves) + len(flatten(like)))
        self.exchange_size = max(self.exchange_size, rows.stop * width)
        found = (tape.load("exchange", "float64", row * width, width) for row in rows)
        return unflatten(like, (tape.real(value) for value in found))


def _example(argument: Any, precision: str) -> Any:
    """Plain numbers in the shape of `argument`. A list holds 64-bit integers: a stream's state."""
    if isinstance(argument, list) and kind_of(argument[0] if argument else 0, "") == INT64:
        return [np.int64(0)] * len(argument)
    if isinstance(argument, tuple | list):
        return tuple_like(argument, [_example(branch, precision) for branch in argument])
    return False if kind_of(argument, precision) == MASK else 0.0


def _column(row: Any, kind: Any) -> list[Any]:
    """A row of the exchange as Python gets it. numpy's scalars divide by zero as the lanes do."""
    if isinstance(kind, np.int64):
        return list(row.view(np.int64).tolist())
    if isinstance(kind, bool | np.bool_):
        return list(row != 0)
    if isinstance(kind, int):
        return [int(number) if number.is_integer() else number for number in row]
    return list(row)
