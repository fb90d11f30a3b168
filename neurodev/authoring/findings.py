"""What a conformance check reports."""

from dataclasses import dataclass

from neurodev.compiler.paths import Path


@dataclass(frozen=True)
class Finding:
    check: str
    problem: str  # empty if the check passed


@dataclass(frozen=True)
class Conformance:
    name: str
    passed: bool
    findings: list[Finding]
    paths: dict[str, Path]  # of a rule's or task's methods
