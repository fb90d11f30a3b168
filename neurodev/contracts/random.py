"""Random streams that are functions of where they are used, never of what ran before."""

import hashlib
import math
from typing import Any, NamedTuple

import numpy as np

from neurodev.math import Real, cos, floor, log, sqrt
from neurodev.recording.primitives import primitive
from neurodev.recording.tape import COUNT, KEY, Value

_WORD = 2**64 - 1
_STRIDE = 0x9E3779B97F4A7C15


def key_of(*coordinates: int | str) -> int:
    """A 62-bit key for a seed, a purpose, a generation and the like."""
    digest = hashlib.blake2b(repr(coordinates).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 2


def generator(*coordinates: int | str) -> np.random.Generator:
    """The numpy generator that belongs to these coordinates."""
    return np.random.Generator(np.random.SFC64(key_of(*coordinates)))


def _splitmix(key: Any, index: Any) -> Any:
    """Output number `index` of the SplitMix64 generator that starts at `key`."""
    z = (key + (index + 1) * _STRIDE) & _WORD
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & _WORD
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & _WORD
    return z ^ (z >> 31)


def _signed(number: int) -> int:
    """The low 64 bits, as compiled code holds them."""
    return ((number + 2**63) & _WORD) - 2**63


@primitive(lambda key, index: _signed(_splitmix(int(key), int(index))), integers=True)
def branch(key: Any, index: Any) -> Any:
    """The key of the stream numbered `index` under `key`."""
    return _splitmix(key, index)


def shifted_key(key: int, index: int) -> int:
    """The key whose branch 0 is this key's branch `index`."""
    return _signed(key + index * _STRIDE)


@primitive(lambda bits: np.float64(((bits & _WORD) >> 11) * 2.0**-53), integers=True)
def _unit_interval(bits: Value) -> Real:
    precision = bits.tape.precision
    bits.tape.draws = True
    digits = np.finfo(precision).nmant + 1
    with bits.tape.literals():
        return (bits >> (64 - digits)).to(precision) * 2.0**-digits


def stream_key(lifetime_key: Any, user: Any, step: Any) -> Any:
    """The key of one user's draws at one step. No user's draws move another's."""
    return branch(branch(lifetime_key, user), step)


def start_stream(state: Any, key: Any) -> None:
    """Make a Random's state that of the stream with this key, before its first draw."""
    state[KEY] = key
    state[COUNT] = 0


def has_drawn(state: Any) -> Any:
    return state[COUNT] > 0


class Random(NamedTuple):
    """The draws of one component at one step of one lifetime.

    Attributes:
        state: The stream's key, and the number of draws so far.
    """

    state: Any

    def uniform(self, low: Real = 0.0, high: Real = 1.0) -> Real:
        """A number in [low, high)."""
        self.state[COUNT] += 1
        return low + (high - low) * _unit_interval(branch(self.state[KEY], self.state[COUNT]))

    def apart(self, number: int = 0) -> "Random":
        """One of any number of further streams, whose draws leave this one's alone."""
        state = self.state.copy()
        start_stream(state, branch(self.state[KEY], -number))
        return Random(state)

    def below(self, count: Real) -> Real:
        """One of the whole numbers 0 to count - 1, as a real."""
        return floor(self.uniform() * count)

    def normal(self) -> Real:
        """A standard normal number, by the Box-Muller transform."""
        return sqrt(-2.0 * log(1.0 - self.uniform())) * cos(self.uniform(0.0, 2 * math.pi))
