"""Showing progress: a live line on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Self

from neurodev.cli import printing, study_printing
from neurodev.results.runs import Generation, RunStart
from neurodev.results.studies import StudyProgress, StudyStart

_TERMINAL_SECONDS = 0.1
_LOG_SECONDS = 5.0


class ProgressDisplay(ExitStack):
    """A run's listener. With `quiet_stdout`, whatever the run prints goes to stderr."""

    def __init__(self, quiet_stdout: bool) -> None:
        super().__init__()
        self._quiet_stdout = quiet_stdout
        self._due = 0.0
        self._budget = 0
        self._show: Callable[[str], None] = self._log
        self._interval = _LOG_SECONDS

    def __enter__(self) -> Self:
        self.enter_context(printing.quiet_stdout(self._quiet_stdout))
        return self

    def __call__(self, event: RunStart | Generation | StudyStart | StudyProgress) -> None:
        if isinstance(event, RunStart):
            self._budget = event.config["budget"]
            self._begin(printing.start_text(event))
        elif isinstance(event, StudyStart):
            self._begin(study_printing.start_text(event))
        elif time.monotonic() >= self._due or (
            isinstance(event, StudyProgress) and event.ended == event.runs
        ):
            self._due = time.monotonic() + self._interval
            self._show(self._line(event))

    def _line(self, event: Generation | StudyProgress) -> str:
        if isinstance(event, StudyProgress):
            return study_printing.progress_text(event)
        spent = f"{event.evaluations:,} of {self._budget:,} evaluations"
        return f"{spent}, champion's fitness {event.champion:,.6g}"

    def _begin(self, lines: Iterable[str]) -> None:
        print(*lines, "", sep="\n", flush=True)
        if sys.stderr.isatty():
            from rich.console import Console  # slow to import, and of no use in a log

            status = Console(stderr=True).status("Compiling; later runs start at once")
            self._show = self.enter_context(status).update
            self._interval = _TERMINAL_SECONDS

    def _log(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)
