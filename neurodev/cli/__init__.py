"""The command line: parse, call the API, print."""

import errno
import gc
import signal
import sys
import warnings
from io import TextIOWrapper
from typing import cast

from neurodev.cli.commands import app
from neurodev.errors import InputError, NeurodevError

BAD_INPUT, FAILURE = 2, 1
_MAKE_ROOM = ". What was saved is whole: make room, and then resume or repeat the command."


def main() -> None:
    # A scheduler's SIGTERM saves the run just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Importing numba makes a great many long-lived objects, and collecting among them is slow.
    gc.set_threshold(200_000)
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")  # for users' names
    warnings.formatwarning = lambda message, *_: f"Warning: {message}\n"
    try:
        app(prog_name="neurodev")
    except (NeurodevError, OSError, MemoryError) as error:
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        print(f"Error: {error}{_MAKE_ROOM * full}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILURE)
    finally:
        gc.freeze()
