"""Tables for pdflatex that need only the booktabs package, and fit any width of page."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

from anyascii import anyascii

from neurodev.util.tables import Table

_GREEK_NAMES = {  # Unicode's, where LaTeX has another
    "lamda": r"\lambda",
    "omicron": "o",
    "final sigma": r"\varsigma",
    "epsilon": r"\varepsilon",
    "phi": r"\varphi",
}
_SYMBOLS = {
    "≤": r"\leq",
    "≥": r"\geq",
    "≠": r"\neq",
    "≈": r"\approx",
    "∞": r"\infty",
    "±": r"\pm",
    "→": r"\to",
    "·": r"\cdot",
    "\N{MULTIPLICATION SIGN}": r"\times",
    "\N{MICRO SIGN}": r"\mu",
    "\N{GREEK LUNATE EPSILON SYMBOL}": r"\epsilon",
    "\N{GREEK PHI SYMBOL}": r"\phi",
}


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).partition("LETTER ")[2].lower()
    command = _GREEK_NAMES.get(name, f"\\{name}")
    return (
        "\\" + command.removeprefix("\\").removeprefix("var").title()
        if letter.isupper()
        else command
    )


# The other capitals look like Latin ones.
_MATHEMATICS = _SYMBOLS | {each: _greek(each) for each in "αβγδεζηθικλμνξοπρςστυφχψωΓΔΘΛΞΠΣΦΨΩ"}
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[*"},  # after a line break they would be its arguments
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{sign: f"${command}$" for sign, command in _MATHEMATICS.items()},
}
_PLAIN_LETTERS = set("àáâäãåæçèéêëìíîïñòóôöõøœßùúûüýÿčěřšžőűłńśźż")  # in every font encoding
_LINE_CHARACTERS = 70  # of the small font, across a narrow page
_LONGEST_WORD = 12  # that is never broken
_PIECE = re.compile(r".{1,10}[-+_.,:=/]|.{1,10}")  # of a longer word
_LINES_ON_A_PAGE = 36
_COLUMNS_ON_A_PAGE = 6


def latex(table: Table) -> bytes:
    """Cells wrap. A table too long or too wide for a page becomes several, one under the other."""
    header, *rows = (
        [" ".join(unicodedata.normalize("NFC", str(cell)).split()) for cell in row]
        for row in (table.header, *table.rows)
    )
    parts = []
    for first in range(1, max(2, len(header)), _COLUMNS_ON_A_PAGE - 1):
        head, *body = (
            [row[0], *row[first : first + _COLUMNS_ON_A_PAGE - 1]] for row in (header, *rows)
        )
        shares = _shares([head, *body])
        parts += [_tabular(head, page, shares) for page in _pages(body, shares)]
    return "\n\\medskip\n\n".join(parts).encode()


def _shares(rows: Sequence[Sequence[str]]) -> list[float]:
    """Of the line, for each column: room for its longest word, and what is left by need."""
    least = []
    wanted = []
    for column in zip(*rows, strict=True):
        longest = max(len(word) for cell in column for word in cell.split(" "))
        least.append(min(longest, _LONGEST_WORD) + 2)
        wanted.append(max(map(len, column)) + 2 - least[-1])
    spare = min(max(0, _LINE_CHARACTERS - sum(least)), sum(wanted))
    widths = [
        low + spare * more / max(1, sum(wanted)) for low, more in zip(least, wanted, strict=True)
    ]
    return [width / max(sum(widths), _LINE_CHARACTERS) for width in widths]


def _pages(rows: Sequence[Sequence[str]], shares: Sequence[float]) -> Iterator[list[Sequence[str]]]:
    page: list[Sequence[str]] = []
    lines = 0
    for row in rows:
        pairs = zip(row, shares, strict=True)
        height = max(
            1, *(math.ceil(len(cell) / (0.7 * share * _LINE_CHARACTERS)) for cell, share in pairs)
        )
        if page and lines + height > _LINES_ON_A_PAGE:
            yield page
            page = []
            lines = 0
        page.append(row)
        lines += height
    yield page


def _tabular(header: Sequence[str], rows: Sequence[Sequence[str]], shares: Sequence[float]) -> str:
    def line(row: Sequence[str]) -> str:
        return " & ".join(rf"\raggedright {_text(cell)}" for cell in row) + r" \tabularnewline"

    columns = "".join(
        rf"p{{\dimexpr {math.floor(1000 * share) / 1000}\linewidth-2\tabcolsep\relax}}"
        for share in shares
    )
    lines = [
        r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}\noindent",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", line(header), r"\midrule", *map(line, rows), r"\bottomrule"),
        r"\end{tabular}\endgroup%",
    ]
    return "\n".join(lines) + "\n"


def _text(cell: str) -> str:
    def word(match: re.Match[str]) -> str:
        pieces = _PIECE.findall(match[0]) if len(match[0]) > _LONGEST_WORD else [match[0]]
        return r"\allowbreak{}".join("".join(map(_sign, piece)) for piece in pieces)

    return re.sub(r"\S+", word, cell)


def _sign(sign: str) -> str:
    """Other scripts are transliterated, as pdflatex has no font for them."""
    if sign in _ESCAPES:
        return _ESCAPES[sign]
    if sign.lower() in _PLAIN_LETTERS - {"ß"} or sign == "ß":
        return sign
    return "".join(_ESCAPES.get(each, each) for each in anyascii(sign) if each.isprintable())
