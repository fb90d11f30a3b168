"""Changing settings, with errors that name the setting and the nearest valid choice."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from neurodev.contracts.component import Settings
from neurodev.errors import InputError, unknown

S = TypeVar("S", bound=Settings)


def configure(base: S, section: str, values: Mapping[str, Any]) -> S:
    """`base` with `values` set, or an error that names the setting and the nearest valid choice."""
    prefix = f"{section}." if section else ""
    fields = type(base).model_fields
    if strays := values.keys() - fields.keys():
        keys = [*fields, "preset"] if base.presets else [*fields]
        raise unknown(f"{section} setting".strip(), min(strays), keys)
    try:
        changed = base.replace(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise InputError(f"{section}: {problem['msg'].removeprefix('Value error, ')}") from None
        key = str(problem["loc"][0])
        if problem["type"] == "literal_error":
            choices = problem["ctx"]["expected"].split("'")[1::2]
            raise unknown(f"value of {prefix}{key}", str(problem["input"]), choices) from None
        reason = problem["msg"].removeprefix("Value error, ").replace("a valid tuple", "a [list]")
        reason = reason.replace("Input should", "it should").replace("Tuple should", "it should")
        given = getattr(values.get(key), "name", values.get(key))
        raise InputError(f"{prefix}{key} cannot be {given!r}: {reason}.") from None
    if changed == base and changed.__pydantic_private__:  # they may have been set by hand
        changed.__pydantic_private__.update(base.__pydantic_private__ or {})
    return changed
