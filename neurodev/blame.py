"""Turning a failure inside a plugin into a short message that says where it happened."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neurodev.compiler.fingerprint import is_library
from neurodev.compiler.tape import NotTraceable
from neurodev.errors import NeurodevError, PluginError

_PLUMBING = ("llvmlite", "pluggy", "pydantic_core")


def explain(error: BaseException) -> str:
    """The error in a line, with the deepest place in it that is not a library's."""
    lines = [line.strip() for line in re.sub(r"\x1b\[\d*m", "", str(error)).splitlines()]
    message = next((line for line in lines if line and "nopython mode pipeline" not in line), "")
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        module = frame.f_globals.get("__name__", "")
        if not is_library(module) and not module.startswith(_PLUMBING):
            place = f" (in {module.partition('.')[0]}: {frame.f_code.co_filename}, line {line})"
    if places := re.findall(r'^File "(.*)", line (\d+):$', str(error), re.MULTILINE):  # numba's
        place = f" ({Path(places[0][0]).resolve()}, line {places[0][1]})"
    kind = "" if isinstance(error, NotTraceable) else f"{type(error).__name__}: "
    return f"{kind}{message}{place}"


@contextmanager
def blamed(what: str) -> Iterator[None]:
    try:
        yield
    except (NeurodevError, MemoryError):
        raise
    except Exception as error:
        raise PluginError(f"{what}: {explain(error)}") from error
