"""Turning a failure inside a plugin into a short message that says where it happened."""

import inspect
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from neurodev.errors import NeurodevError, NotRecordable, PluginError
from neurodev.util.code_digest import is_library

_PLUMBING = ("llvmlite", "pluggy", "pydantic_core")


def explain(error: BaseException) -> str:
    """The error in a line, with the deepest place in it that is not a library's."""
    lines = [line.strip() for line in re.sub(r"\x1b\[\d*m", "", str(error)).splitlines()]
    message = next((line for line in lines if line and "nopython mode pipeline" not in line), "")
    kind = "" if isinstance(error, NotRecordable) else f"{type(error).__name__}: "
    return f"{kind}{message}{place_of_error(error)}"


def place_of_error(error: BaseException) -> str:
    """Such as " (FILE, line 3)"; empty if it happened wholly in libraries."""
    if places := re.findall(r'^File "(.*)", line (\d+):$', str(error), re.MULTILINE):  # numba's
        return f" ({Path(places[0][0]).resolve()}, line {places[0][1]})"
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        module = frame.f_globals.get("__name__", "")
        if not is_library(module) and not module.startswith(_PLUMBING):
            place = f" (in {module.partition('.')[0]}: {frame.f_code.co_filename}, line {line})"
    return place


def place_of_function(function: Any) -> str:
    """Where a function or method is defined, as "FILE, line 3"."""
    code = inspect.unwrap(function).__code__
    return f"{code.co_filename}, line {code.co_firstlineno}"


@contextmanager
def as_plugin_error(what: str) -> Iterator[None]:
    """An unexplained error inside becomes a PluginError, whose message starts with `what`."""
    try:
        yield
    except (NeurodevError, MemoryError):
        raise
    except Exception as error:
        raise PluginError(f"{what}: {explain(error)}") from error
