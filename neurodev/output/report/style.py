"""One look for every figure: Okabe and Ito's colours, which colour-blind readers can tell apart."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

BLUE, VERMILION, GREY = "#0072B2", "#D55E00", "#666666"
_COLOURS = (
    *("#000000", "#E69F00", "#56B4E9", "#009E73", VERMILION, BLUE, "#CC79A7"),
    *("#332288", "#999933", "#882255", "#888888", "#44AA99", "#661100"),  # after Paul Tol's
)
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^vD<>P*Xph"
_SETTINGS: Any = {
    "text.parse_math": False,  # a name with $ in it is a name
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "svg.hashsalt": "neurodev",
}


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_SETTINGS)


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout="constrained")


def looks(number: int) -> dict[str, Any]:
    """Of the n-th line. Dashes tell lines apart in black and white too."""
    return {"color": _COLOURS[number % len(_COLOURS)], "linestyle": _DASHES[number % len(_DASHES)]}


def marker(number: int) -> str:
    """Of the n-th line. With colour and dashes, no two of 156 lines look the same."""
    return _MARKERS[number % len(_MARKERS)]


def plain_logarithmic(axis: Any) -> None:
    """Tick labels without mathtext, which is switched off."""
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    low, high = axis.get_view_interval()

    def minor_label(value: float, _: object) -> str:
        first_digit = f"{value:e}"[0]
        return f"{value:,.10g}" if high < 10 * low and first_digit in "235" else ""

    axis.set_minor_formatter(minor_label)


def shortened(name: str, length: int = 44) -> str:
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"
