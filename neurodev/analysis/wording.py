"""Estimates and names in words."""

from collections.abc import Callable, Iterable

from neurodev.results.studies import Estimate
from neurodev.util.tables import number_text


def rounded(value: float) -> str:
    return number_text(float(f"{value:.3g}") + 0.0)


def estimate_text(
    estimate: Estimate | None, text: Callable[[float], str] = rounded, unknown: str = "-"
) -> str:
    """Such as "3 (1 to 8)", "3 (1 to ?)", "1 to 8" or "at least 1"."""
    if estimate is None:
        return unknown
    value, low, high = (
        None if x is None else text(x) for x in (estimate.value, estimate.low, estimate.high)
    )
    if value:
        return f"{value} ({low or '?'} to {high or '?'})" if low or high else value
    if low and high:
        return f"{low} to {high}"
    return f"at least {low}" if low else f"at most {high}" if high else unknown


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def quoted(name: str) -> str:
    return f"'{name}'"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
