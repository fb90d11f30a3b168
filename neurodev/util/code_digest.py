"""Digests of code together with everything it reaches: helpers, constants, closures, objects."""

import copyreg
import functools
import hashlib
import linecache
import random
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from enum import Enum
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, get_origin

import numpy as np

from neurodev.util.bytecode import closure_of, names_changed, names_used, outer_names

GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_LIBRARIES = {"neurodev", "numba", "numpy", "pydantic", "scipy", *sys.stdlib_module_names}
_PLAIN_DATA = (bool, int, float, complex, str, bytes, range, np.generic, np.dtype, type(None))
_CODE = (FunctionType, type, ModuleType, property, functools.cached_property)
_GENERATED_MEMBERS = ("_abc_impl", "model_config", "__hash__", "__repr__")
_MOST_OBJECTS = 200_000


class Fingerprint(NamedTuple):
    digest: str
    complete: bool  # if not, something could not be read, and may change without the digest


def is_library(module_name: str | None) -> bool:
    """Whether a module's version, rather than its code, identifies what it does."""
    package = (module_name or "__main__").partition(".")[0]
    return package != "__main__" and package in _LIBRARIES


def package_of(instance: Any) -> str:
    return type(instance).__module__.partition(".")[0]


def is_installed(module_name: str | None) -> bool:
    """Whether a module came in a package from an installer, and is not the user's to edit."""
    file = getattr(sys.modules.get(module_name or ""), "__file__", None) or ""
    return "site-packages" in file or "dist-packages" in file


def loaded_fingerprint(thing: Any) -> Fingerprint:
    """Identifies the code and its data exactly as they are in memory: a cache key."""
    return _Reader().read({"": thing})


def source_fingerprint(
    thing: Any, package: str = "", attributes: Mapping[str, Any] | None = None
) -> Fingerprint:
    """Identifies the code as it is written, and its constants: a run's provenance.

    What the code itself changes, such as a memo, is left out. An installed package other than
    `package` counts by its version. `attributes` are those of an instance of the class `thing`.
    """
    return _SourceReader(package).read({"": thing, **(attributes or {})})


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


class _Variable(NamedTuple):
    """A global, a closure's variable or an attribute."""

    owner: str
    name: str
    value: Any
    asked: list[str]


class _Reader:
    """`asked` are the names in the function being read: all that it can ask of a module."""

    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.complete = True
        self.seen: dict[Any, Any] = {}  # the objects are kept, so that no id is used twice
        self.waiting: deque[_Variable] = deque()
        self.changed_names: set[str] = set()

    def read(self, roots: Mapping[str, Any]) -> Fingerprint:
        """Code comes before data, so that it is known by then what the code changes."""
        self.waiting.extend(_Variable("", name, value, []) for name, value in roots.items())
        while self.waiting:
            variable = self.waiting.popleft()
            if not self.is_working_state(variable):
                self.write(variable.owner, variable.name)
                try:
                    self.visit(variable.value, variable.asked)
                except Exception:  # an object may refuse to be taken apart in any way it likes
                    self.complete = False
        return Fingerprint(self.hash.hexdigest(), self.complete)

    def is_working_state(self, variable: _Variable) -> bool:
        return False

    def is_given(self, module_name: str | None) -> bool:
        return is_library(module_name)

    def spell(self, code: CodeType) -> str:
        return _bytecode(code)

    def write(self, *parts: Any) -> None:
        self.hash.update(repr(parts).encode())

    def visit(self, thing: Any, asked: list[str]) -> None:
        if isinstance(thing, Enum):
            self.write(thing.name)
            self.visit((type(thing), thing.value), asked)
        elif isinstance(thing, _PLAIN_DATA):
            self.write(thing)
        elif isinstance(thing, PurePath):
            self.write(thing.name)  # the folders above it differ from machine to machine
        elif isinstance(thing, tuple):
            self.visit_items(thing, asked)
        elif not get_origin(thing) and self.is_new(thing, asked):  # a type alias does nothing
            if isinstance(thing, _CODE):
                self.visit_code(thing, asked)
            else:
                self.visit_data(thing, asked)

    def is_new(self, thing: Any, asked: list[str]) -> bool:
        key = (id(thing), *asked) if isinstance(thing, ModuleType) else id(thing)
        if len(self.seen) > _MOST_OBJECTS:
            raise OverflowError
        number, _ = self.seen.get(key, (None, None))
        if number is None:
            self.seen[key] = len(self.seen), thing
        elif isinstance(thing, FunctionType | type):
            self.write(thing.__name__)
        else:
            self.write("again", number)
        return number is None

    def visit_items(self, items: Any, asked: list[str]) -> None:
        self.write(len(items))
        if all(type(item) in (int, float, str) for item in items):
            self.write(*items)
        else:
            for item in items:
                self.visit(item, asked)
        if hasattr(items, "_fields"):
            self.visit(type(items), asked)

    def visit_named(self, owner: str, values: Mapping[str, Any], asked: list[str]) -> None:
        for name, value in values.items():
            if isinstance(value, _CODE):
                self.write(name)
                self.visit(value, asked)
            else:
                self.waiting.append(_Variable(owner, name, value, asked))

    def visit_code(self, thing: Any, asked: list[str]) -> None:
        if isinstance(thing, property):
            self.visit(thing.fget, asked)
        elif isinstance(thing, functools.cached_property):
            self.visit(thing.func, asked)
        elif isinstance(thing, FunctionType):
            self.visit_function(thing)
        elif isinstance(thing, type):
            self.visit_class(thing)
        elif not self.is_given(thing.__name__):
            members = {name: vars(thing)[name] for name in asked if name in vars(thing)}
            self.visit_named(thing.__name__, members, asked)
        else:
            self.write(thing.__name__)

    def visit_function(self, function: FunctionType) -> None:
        code = function.__code__
        module = function.__globals__.get("__name__")
        self.write(function.__name__)
        if not self.is_given(module):
            self.write(self.spell(code))
            self.changed_names |= names_changed(code)
            defaults = reversed(function.__defaults__ or ())
            arguments = zip(reversed(code.co_varnames[: code.co_argcount]), defaults, strict=False)
            used = outer_names(function) | dict(arguments) | (function.__kwdefaults__ or {})
            self.visit_named(function.__name__, used, names_used(code))
        elif str(module).startswith("neurodev."):  # it may close over a plugin's code
            self.visit_items(closure_of(function), [])
        else:
            self.visit(getattr(function, "__wrapped__", None), [])

    def visit_class(self, cls: type) -> None:
        self.write(cls.__name__, getattr(cls, "_fields", ()))
        if self.is_given(cls.__module__):
            return
        members = {
            name: member
            for name, member in sorted(vars(cls).items())
            if name not in _GENERATED_MEMBERS
            and (not name.startswith("__") or isinstance(member, FunctionType))
        }
        if issubclass(cls, Enum):  # whose other attributes are bookkeeping
            members = {n: m for n, m in members.items() if isinstance(m, _CODE) and n[0] != "_"}
            members |= cls.__members__
        for name, private in getattr(cls, "__private_attributes__", {}).items():  # pydantic's
            members[name] = private.default_factory or private.default
        self.visit_named(cls.__name__, members, [])
        self.visit_items(cls.__bases__, [])

    def visit_data(self, thing: Any, asked: list[str]) -> None:
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            self.write(thing.dtype, thing.shape, hashlib.sha256(thing.tobytes()).hexdigest())
        elif type(thing) in (list, dict):
            self.visit_items(list(thing.items()) if type(thing) is dict else thing, asked)
        elif isinstance(thing, set | frozenset):
            self.visit_items(sorted(thing, key=repr), asked)
        elif hasattr(thing, "__wrapped__"):  # a static method, or a jitted or cached function
            self.visit(thing.__wrapped__, asked)
        elif isinstance(thing, Mapping):
            self.visit((type(thing), dict(thing), getattr(thing, "__dict__", None)), asked)
        else:
            self.visit_object(thing, asked)

    def visit_object(self, thing: Any, asked: list[str]) -> None:
        """By the recipe that pickle would store."""
        reducer = copyreg.dispatch_table.get(type(thing))
        recipe = reducer(thing) if reducer else thing.__reduce_ex__(4)
        if isinstance(recipe, str):
            self.write(recipe)
            return
        self.visit(type(thing), asked)
        for part in recipe:
            if type(part) is dict:  # the attributes
                self.visit_named(type(thing).__name__, dict(sorted(part.items())), asked)
            else:
                self.visit(tuple(part) if isinstance(part, Iterator) else part, asked)


_found_empty: dict[int, Any] = {}  # memos begin so, and constants do not


class _SourceReader(_Reader):
    """Reads code as it is written, and leaves out what the code itself changes."""

    def __init__(self, package: str) -> None:
        super().__init__()
        self.package = package

    def is_working_state(self, variable: _Variable) -> bool:
        value = variable.value
        if isinstance(value, dict | list | set) and not value and variable.name:
            _found_empty[id(value)] = value
        return variable.name in self.changed_names or id(value) in _found_empty

    def is_given(self, module_name: str | None) -> bool:
        package = str(module_name).partition(".")[0]
        if package != self.package and not is_library(package) and is_installed(module_name):
            self.write(package, str(getattr(sys.modules.get(package), "__version__", "")))
            return True
        return is_library(module_name)

    def spell(self, code: CodeType) -> str:
        """The same under any version of Python."""
        last = max(end or 0 for _, end, _, _ in code.co_positions())
        lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last]
        return "".join(lines) or _bytecode(code)

    def visit_object(self, thing: Any, asked: list[str]) -> None:
        module = type(thing).__module__
        foreign = not is_library(module) and self.is_given(module)
        if foreign or isinstance(thing, (Iterator, *GENERATORS)):  # using it may change it
            self.write(type(thing).__name__)
            self.complete = False
        else:
            super().visit_object(thing, asked)
