"""Writing a recorded function out again, as Python that needs only the `math` module."""

import math
from collections.abc import Callable
from typing import Any

from neurodev.recording.tape import MASK, Instruction, Tape

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "and": "and", "or": "or", "xor": "!="}
_FORMS = {
    **{name: f"{{}} {sign} {{}}" for name, sign in _SIGNS.items()},
    **{sign: f"{{}} {sign} {{}}" for sign in ("<", "<=", ">", ">=", "==", "!=")},
    **{name: f"math.{name}({{}})" for name in ("tanh", "log", "sqrt", "sin", "cos", "floor")},
    "exp": "math.exp(min({}, 709.0))",
    "neg": "-{}",
    "fabs": "abs({})",
    "fma": "{} * {} + {}",
    "minimum": "min({}, {})",
    "maximum": "max({}, {})",
    "copysign": "math.copysign({}, {})",
    "select": "{1} if {0} else {2}",
}


def python_source(function: Callable[..., Any], *arguments: str) -> list[str]:
    """The lines of the body of a function of numbers, whose arguments have these names."""
    with Tape("float64", plain=True) as tape, tape.literals():
        result = tape.real(function(*(tape.argument(name, "float64") for name in arguments)))
    texts: list[str] = []  # what stands for each instruction's result
    lines: list[str] = []
    for instruction in tape.instructions:
        if instruction.operation == "argument":
            texts.append(instruction.detail)
        elif instruction.operation == "literal":
            texts.append(_literal(instruction))
        else:
            operands = [texts[place] for place in instruction.operands]
            texts.append(f"v{len(lines)}")
            lines.append(f"{texts[-1]} = {_form(instruction).format(*operands)}")
    return [*lines, f"return {texts[result.place]}"]


def _form(instruction: Instruction) -> str:
    if instruction.operation == "convert":
        return "bool({})" if instruction.kind == MASK else "float({})"
    return _FORMS[instruction.operation]


def _literal(instruction: Instruction) -> str:
    number = bool(instruction.detail) if instruction.kind == MASK else instruction.detail
    if not math.isfinite(number):
        return f'float("{number}")'
    return f"({number!r})" if number < 0 else repr(number)
