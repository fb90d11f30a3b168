"""What a conformance check reports."""

from dataclasses import dataclass

from neurodev.recording.paths import Path


@dataclass(frozen=True)
class Finding:
    check: str
    problem: str  # empty if the check passed


@dataclass(frozen=True)
class Conformance:
    """What `check_plugin` found.

    Attributes:
        name: The component's.
        passed: Whether every check did.
        findings: Each `check`, with its `problem` if it failed.
        paths: Of a rule's or task's methods.
    """

    name: str
    passed: bool
    findings: list[Finding]
    paths: dict[str, Path]
