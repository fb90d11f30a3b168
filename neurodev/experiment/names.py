"""Names for what users hand over as objects, and names that any file system accepts."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from neurodev.contracts.component import Component
from neurodev.contracts.rule import Rule
from neurodev.experiment.plasticity import NO_PLASTICITY

Plasticity: TypeAlias = str | Rule | Sequence[str | Rule]
"""A whole set of rules: a text such as "RULE+RULE", one rule, or a list."""


class Names:
    """Turns components into their names, and remembers those that came as objects."""

    def __init__(self) -> None:
        self.objects: list[Component] = []

    def of(self, component: object) -> Any:
        if not isinstance(component, Component):
            return component
        self.objects.append(component)
        return component.name

    def of_rules(self, plasticity: Plasticity | None) -> str | None:
        if plasticity is None:
            return None
        rules = [plasticity] if not isinstance(plasticity, list | tuple) else plasticity
        return "+".join(str(self.of(rule)) for rule in rules) or NO_PLASTICITY


def folder_name(*parts: str) -> str:
    return re.sub(r"[^a-z0-9+]+", "-", "-".join(parts).lower())[:80].strip("-") or "unnamed"


def numbered(name: str) -> Iterator[str]:
    """NAME, NAME-2, NAME-3 and so on."""
    yield name
    for number in itertools.count(2):
        yield f"{name}-{number}"
