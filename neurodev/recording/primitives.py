"""Functions with one meaning in three settings: on a tape, in scalar numba code, and uncompiled."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

from neurodev.recording.tape import Value, current_tape

F = TypeVar("F", bound=Callable[..., Any])


class Primitive(NamedTuple):
    """How the compiler builds a primitive: by recording `recorded` on scalars."""

    recorded: Callable[..., Any]
    integers: bool  # whether it takes 64-bit integers rather than reals


def primitive(
    plain: Callable[..., Any], *, exact: bool = True, integers: bool = False
) -> Callable[[F], F]:
    """Mark a function of Values as a primitive, which `plain` computes on ordinary numbers.

    Where `plain` is not `exact` its last bit may depend on the CPU, so while a tape is recording
    even constants go through the recorded form.
    """

    def decorate(recorded: F) -> F:
        @functools.wraps(recorded)
        def dispatch(*arguments: Any) -> Any:
            tape = current_tape.get()
            if tape is None or (exact and not any(isinstance(x, Value) for x in arguments)):
                return plain(*arguments)
            if exact:
                return recorded(*arguments)
            reals = [tape.real(argument) for argument in arguments]
            if tape.plain:
                return _by_name(recorded.__name__, *reals)
            with tape.literals():
                return recorded(*reals)

        dispatch.primitive = Primitive(recorded, integers)  # type: ignore[attr-defined]
        return cast(F, dispatch)

    return decorate


def _by_name(function: str, x: Value) -> Any:
    if function == "sincos":
        return x.tape.apply("sin", x), x.tape.apply("cos", x)
    return x.tape.apply(function, x)
