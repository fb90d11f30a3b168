"""The errors that neurodev explains to its user in one message."""

from collections.abc import Iterable
from difflib import get_close_matches


class NeurodevError(Exception):
    """Something failed, and the message says what."""


class InputError(NeurodevError, ValueError):
    """A name, setting, file or folder that the user gave cannot be used."""


class PluginError(NeurodevError):
    """A component broke its contract or could not be compiled."""


class EndlessLoop(PluginError):
    """A compiled loop of a component went on for too long."""


class IllegalNetwork(PluginError):
    """An encoding developed a network that its layout does not allow."""


class NotRecordable(TypeError):
    """A function needed the actual number, where a stand-in was given to record it."""


def unknown(what: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the nearest one that is."""
    valid = sorted(choices)
    nearest = get_close_matches(name.lower(), valid, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return InputError(f"Unknown {what} '{name}'.{hint} Choices: {', '.join(valid) or 'none'}.")
