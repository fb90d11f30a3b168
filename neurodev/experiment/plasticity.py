"""The text that names a run's rules, such as "none", "RULE+RULE" or "sham:RULE"."""

from collections.abc import Iterable
from typing import NamedTuple

from neurodev.experiment.registry import normal_name

NO_PLASTICITY = "none"
SHAM = "sham:"


class NamedRule(NamedTuple):
    name: str
    is_sham: bool = False  # if so, it has its genes and outputs but never acts

    @property
    def text(self) -> str:
        return SHAM + self.name if self.is_sham else self.name


def parse_plasticity(text: str) -> list[NamedRule]:
    written = [normal_name(part) for part in text.split("+")]
    if written == [NO_PLASTICITY]:
        return []
    return [NamedRule(normal_name(x.removeprefix(SHAM)), x.startswith(SHAM)) for x in written]


def plasticity_text(rules: Iterable[NamedRule]) -> str:
    return "+".join(rule.text for rule in rules) or NO_PLASTICITY
