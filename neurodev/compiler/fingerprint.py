"""Digests of code together with everything it reaches: helpers, constants, closures, defaults."""

import functools
import hashlib
import linecache
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, get_origin

import numpy as np

_LIBRARIES = {"neurodev", "numba", "numpy", "pydantic", "scipy", *sys.stdlib_module_names}
_PLAIN_DATA = (bool, int, float, complex, str, bytes, range, np.generic, np.dtype, type(None))


def is_library(module_name: str | None) -> bool:
    """Whether a module's version, rather than its code, identifies what it does."""
    package = (module_name or "__main__").partition(".")[0]
    return package != "__main__" and package in _LIBRARIES


def names_used(code: CodeType) -> list[str]:
    """The global and attribute names in `code` and in the functions nested in it."""
    nested = (names_used(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    return sorted({*code.co_names}.union(*nested))


def closure_of(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]


def loaded_digest(thing: Any) -> str:
    """Identifies the code as it is in memory, whatever its file says by now: a cache key."""
    return _digest(thing, _bytecode)


def source_digest(thing: Any) -> str:
    """Identifies the code as it is written, under any version of Python: a run's provenance."""
    return _digest(thing, _source)


@functools.cache
def kernel_digest() -> str:
    """Identifies neurodev's own source, which the other digests take as given."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _bytecode(code: CodeType) -> str:
    def spelled(constant: Any) -> Any:
        if isinstance(constant, frozenset):  # whose order differs from process to process
            return sorted(map(repr, constant))
        return _bytecode(constant) if isinstance(constant, CodeType) else constant

    constants = list(map(spelled, code.co_consts))
    return repr((code.co_code, constants, code.co_names, code.co_varnames, code.co_argcount))


def _source(code: CodeType) -> str:
    last = max(end or 0 for _, end, _, _ in code.co_positions())
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last]
    return "".join(lines) or _bytecode(code)


def _digest(root: Any, spell: Callable[[CodeType], str]) -> str:
    seen: set[Any] = set()

    def walk(thing: Any, names: list[str]) -> Iterator[str]:
        """`names` are those of the function being read: all it can ask of a module."""
        if isinstance(thing, _PLAIN_DATA):
            yield repr(thing)
        elif isinstance(thing, np.ndarray):
            yield repr((thing.dtype, thing.shape, thing.tobytes()))
        elif isinstance(thing, tuple | list | dict):
            yield repr((len(thing), getattr(thing, "_fields", ())))
            for item in thing.items() if isinstance(thing, dict) else thing:
                yield from walk(item, names)
        elif isinstance(thing, ModuleType):
            yield thing.__name__
            if not is_library(thing.__name__) and (thing, *names) not in seen:
                seen.add((thing, *names))
                yield from walk({n: vars(thing)[n] for n in names if n in vars(thing)}, names)
        elif isinstance(thing, FunctionType | type):
            yield thing.__name__
            if thing not in seen:
                seen.add(thing)
                if not is_library(thing.__module__):
                    yield from (
                        walk_class(thing) if isinstance(thing, type) else walk_function(thing)
                    )
                elif thing.__module__.startswith("neurodev."):  # may close over a plugin's code
                    yield from walk(closure_of(thing), [])
        elif isinstance(thing, property):  # which has a name only from Python 3.13 on
            yield from walk(thing.fget, names)
        elif not get_origin(thing):  # a type alias does nothing, and libraries rename theirs
            # A static method, a jitted or cached function, or some other object.
            yield getattr(thing, "__name__", type(thing).__name__)
            yield from walk(getattr(thing, "__wrapped__", None), names)

    def walk_function(function: FunctionType) -> Iterator[str]:
        names = names_used(function.__code__)
        yield spell(function.__code__)
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        closure = closure_of(function)
        yield from walk([used, closure, function.__defaults__, function.__kwdefaults__], names)

    def walk_class(cls: type) -> Iterator[str]:
        yield repr(getattr(cls, "_fields", ()))
        members = {
            name: member
            for name, member in sorted(vars(cls).items())
            if not name.startswith(("__", "_abc", "model_", "_make", "_replace", "_asdict"))
            or name in ("__init__", "__call__")
        }
        yield from walk([members, cls.__bases__], [])

    return hashlib.sha256("\0".join(walk(root, [])).encode()).hexdigest()
