"""Reading what users type: `--set` assignments and TOML files, into one nested dictionary."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from neurodev.errors import InputError
from neurodev.experiment.registry import KINDS, normal_name

Config: TypeAlias = dict[str, Any]
"""Top-level values, and one dictionary for each section. Names have `-` and keys have `_`."""


def parse_assignments(assignments: Iterable[str], option: str = "--set") -> dict[str, Any]:
    """`SECTION.KEY=VALUE` texts. A value is TOML, or else it is a bare word."""
    parsed = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals and text):
            raise InputError(f"{option} takes SECTION.KEY=VALUE, not '{assignment}'.")
        parsed[key] = _value(text)
    return parsed


def _value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        if text.startswith("[") and text.endswith("]"):  # a shell has eaten the words' quotes
            return [_value(item.strip()) for item in text[1:-1].split(",")]
        return text


def read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the config file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"The config file {path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The config file {path} is not valid TOML: {error}.") from None


def assignments_text(values: Mapping[str, Any]) -> str:
    """Settings as `--set` takes them."""
    return ", ".join(f"{key}={_value_text(value)}" for key, value in values.items())


def _value_text(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)
    return text.replace('"', "") or '""'


def merge(*layers: Mapping[str, Any]) -> Config:
    """One config from layers with nested or dotted keys. Later layers win."""
    config: Config = {}
    for layer in layers:
        spelled: dict[tuple[str, str], str] = {}
        for written, value in dotted(layer):
            section, _, key = written.partition(".")
            section = normal_name(section)
            key = normal_name(key).replace("-", "_")
            if section in KINDS and section != "plasticity" and not key:
                key = "name"  # `task = "x"` is short for `[task] name = "x"`
            if spelled.setdefault((section, key), written) != written:
                raise InputError(f"'{spelled[section, key]}' and '{written}' are the same setting.")
            if key and isinstance(config.setdefault(section, {}), dict):
                config[section][key] = value
            elif key or isinstance(config.get(section), dict):
                raise InputError(f"'{section}' is given both as a value and as a section.")
            else:
                config[section] = value
    return config


def dotted(layer: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
    for name, value in layer.items():
        if isinstance(value, Mapping):
            yield from ((f"{name}.{key}", inner) for key, inner in value.items())
        else:
            yield name, value
