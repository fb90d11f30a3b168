"""Saying where a lifetime stopped. Compiled code leaves no traceback."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeGuard

from neurodev.errors import EndlessLoop, NeurodevError, PluginError
from neurodev.recording.paths import label
from neurodev.util.tracebacks import explain, place_of_error, place_of_function

LIFETIME_FAILED = "A component failed in a lifetime"
_STUCK_SECONDS = 3.0  # the engine otherwise returns to Python ten times a second


def needs_explaining(error: BaseException) -> TypeGuard[Exception]:
    explained = isinstance(error, NeurodevError) and not isinstance(error, EndlessLoop)
    return isinstance(error, Exception) and not (explained or isinstance(error, MemoryError))


class StoppedCall(NamedTuple):
    """A call of a component's method that did not return."""

    method: Any
    again_in_python: Callable[[], None]

    def failure(self, error: Exception) -> PluginError:
        """With the line that fails when the same call is made in Python."""
        name = label(self.method)
        if isinstance(error, EndlessLoop):
            return PluginError(f"{name} was stopped: {error}.")
        if not place_of_error(error):
            try:
                self.again_in_python()
            except Exception as in_python:
                error = in_python
        place = "" if place_of_error(error) else f" ({place_of_function(self.method)})"
        problem = PluginError(f"{name} failed: {explain(error)}{place}")
        problem.__cause__ = error
        return problem

    def warn_if_stuck(self, seconds: float) -> None:
        if seconds > _STUCK_SECONDS:
            warnings.warn(
                f"{label(self.method)} had held up the run for {seconds:.0f} s. It may have an "
                f"endless loop ({place_of_function(self.method)}).",
                stacklevel=1,
            )
