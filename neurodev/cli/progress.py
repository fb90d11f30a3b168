"""Showing a run as it goes: a live line on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from typing import Self

from neurodev.cli.printing import start_text
from neurodev.reports import Generation, RunStart

_TERMINAL_SECONDS, _LOG_SECONDS = 0.1, 5.0


class ProgressDisplay(ExitStack):
    """A run's listener. With `quiet_stdout`, whatever the run prints goes to stderr."""

    def __init__(self, quiet_stdout: bool) -> None:
        super().__init__()
        self._quiet_stdout, self._due, self._budget = quiet_stdout, 0.0, 0
        self._show: Callable[[str], None] = self._log
        self._interval = _LOG_SECONDS

    def __enter__(self) -> Self:
        if self._quiet_stdout:
            self.enter_context(redirect_stdout(sys.stderr))
        return self

    def __call__(self, event: RunStart | Generation) -> None:
        if isinstance(event, RunStart):
            self._begin(event)
        elif time.monotonic() >= self._due:
            self._due = time.monotonic() + self._interval
            self._show(
                f"{event.evaluations:,} of {self._budget:,} evaluations, "
                f"champion's fitness {event.champion:,.6g}"
            )

    def _begin(self, start: RunStart) -> None:
        print(*start_text(start), "", sep="\n", flush=True)
        self._budget = start.config["budget"]
        if sys.stderr.isatty():
            from rich.console import Console  # slow to import, and of no use in a log

            status = Console(stderr=True).status("Compiling; later runs start at once")
            self._show, self._interval = self.enter_context(status).update, _TERMINAL_SECONDS

    def _log(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)
