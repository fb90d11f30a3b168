"""The command line: parse, call the API, print."""

import gc
import signal
import sys
import warnings
from io import TextIOWrapper
from typing import cast

from neurodev.cli.commands import app
from neurodev.errors import InputError, NeurodevError

BAD_INPUT, FAILURE = 2, 1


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
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILURE)
    finally:
        gc.freeze()
