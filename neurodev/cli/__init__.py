"""The command line: parse, call the API, print."""

import errno
import gc
import signal
import sys
import warnings
from io import TextIOWrapper
from typing import cast

from neurodev.errors import InputError, NeurodevError

BAD_INPUT = 2
FAILURE = 1
INTERRUPTED = 130
_MAKE_ROOM = ". What was saved is whole: make room, and then resume or repeat the command."


def main() -> None:
    # A scheduler's SIGTERM saves the run just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Importing numba makes a great many long-lived objects, and collecting among them is slow.
    gc.set_threshold(200_000)
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")  # for users' names
    warnings.formatwarning = lambda message, *_: f"Warning: {message}\n"
    try:
        from neurodev.cli.commands import app  # here, so that Ctrl-C during it is caught

        app(prog_name="neurodev")
    except BaseException as error:
        if _is_ctrl_c(error):
            print("Interrupted. Nothing that was saved is lost.", file=sys.stderr)
            sys.exit(INTERRUPTED)
        if not isinstance(error, NeurodevError | OSError | MemoryError):
            raise
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        print(f"Error: {error}{_MAKE_ROOM if full else ''}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILURE)
    finally:
        gc.freeze()


def _is_ctrl_c(error: BaseException | None) -> bool:
    """typer turns it into an exit, and a library that is being imported into an ImportError."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None
