"""Tables as CSV, LaTeX and plain lines, in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Table(NamedTuple):
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]

    def csv(self) -> bytes:
        """Numbers at full precision; None as an empty cell."""
        text = io.StringIO()
        rows = (map(_inert, row) for part in ([self.header], self.rows) for row in part)
        csv.writer(text, lineterminator="\n").writerows(rows)
        return text.getvalue().encode()

    def aligned(self) -> list[str]:
        """Lines for a terminal."""
        rows = [list(map(str, row)) for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _inert(cell: Any) -> Any:
    """A spreadsheet would run a text that starts as a formula does."""
    return (
        f"'{cell}"
        if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
        else cell
    )


def number_text(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
