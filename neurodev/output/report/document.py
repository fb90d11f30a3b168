"""A report folder: one self-contained page, and its figures and tables as files of their own."""

import base64
import io
import warnings
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from neurodev.experiment.names import folder_name, numbered
from neurodev.output.report.latex import latex
from neurodev.results.champions import Report
from neurodev.storage.report_folder import REPORT, write_report
from neurodev.util.tables import Table

_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Document:
    """A page that is built from top to bottom. Nothing is written until `save`."""

    def __init__(self, folder: Path, title: str) -> None:
        self.folder = folder / REPORT
        self.title = title
        self._blocks: list[dict[str, Any]] = []
        self._files: dict[Path, bytes] = {}

    def heading(self, text: str, level: int = 2) -> None:
        self._blocks.append({"kind": "heading", "text": text, "level": level})

    def sentences(self, sentences: Iterable[str], verdict: bool = False) -> None:
        if listed := list(sentences):
            self._blocks.append({"kind": "verdict" if verdict else "text", "sentences": listed})

    def table(self, name: str, table: Table, caption: str = "") -> None:
        self._blocks.append({"kind": "table", "table": table, "caption": caption})
        self._add("tables", name, "tex", latex(table))

    def data(self, name: str, table: Table) -> None:
        self._add("tables", name, "csv", table.csv())

    def figure(self, name: str, figure: Figure, caption: str | None) -> None:
        """Without a caption it is only a file."""
        for kind, metadata in _UNDATED.items():
            picture = io.BytesIO()
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables have the name
                figure.savefig(picture, format=kind, metadata=metadata)
            figure.set_layout_engine("none")
            self._add("figures", name, kind, picture.getvalue())
            if kind == "svg" and caption:
                encoded = base64.b64encode(picture.getvalue()).decode()
                self._blocks.append({"kind": "figure", "svg": encoded, "caption": caption})

    def save(self) -> Report:
        source = (files(__package__) / "templates" / "page.html").read_text(encoding="utf-8")
        template = jinja2.Template(source, autoescape=True, trim_blocks=True)
        page = self.folder / "index.html"
        self._files[page] = template.render(title=self.title, blocks=self._blocks).encode()
        write_report(self.folder.parent, self._files)
        figures, tables = (
            [p for p in self._files if p.parent.name == n] for n in ("figures", "tables")
        )
        return Report(page, figures, tables)

    def _add(self, kind: str, name: str, suffix: str, content: bytes) -> None:
        stems = numbered(folder_name(name))
        paths = (self.folder / kind / f"{stem}.{suffix}" for stem in stems)
        self._files[next(path for path in paths if path not in self._files)] = content
