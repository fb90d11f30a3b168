"""Run folders. docs/file-formats.md describes the format."""

import hashlib
import io
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from neurodev.config import Config
from neurodev.documents import parse, read_document, reading, to_json
from neurodev.errors import InputError
from neurodev.files import LOCK, PARTIAL, locked, make_folder, write_atomically, write_from
from neurodev.network import Array
from neurodev.progress import Champion, Counts, Progress, Record
from neurodev.results import Generation, RunResult

T = TypeVar("T")
RUN, HISTORY, CHECKPOINT = "run.json", "history.csv", "checkpoint.npz"
CHAMPION, RESULT = "champion.npz", "result.json"
STUDY = "study.json"
FILES = (RUN, HISTORY, CHECKPOINT, CHAMPION, RESULT)


@dataclass(frozen=True)
class Provenance:
    kind: str
    name: str
    package: str
    version: str
    code: str  # a digest of its source and of all that it calls


@dataclass(frozen=True)
class Manifest:
    """run.json."""

    neurodev: str
    settings: Config
    components: list[Provenance]

    @property
    def digest(self) -> str:
        """Ties the other files to these settings. The budget is free to grow."""
        settings = {name: value for name, value in self.settings.items() if name != "budget"}
        return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]

    def with_settings(self, **values: Any) -> "Manifest":
        return replace(self, settings=self.settings | values)

    def changed_since(self, earlier: "Manifest") -> list[str]:
        """The components whose code differs."""
        then = {(each.kind, each.name): each.code for each in earlier.components}
        return [now.name for now in self.components if then.get((now.kind, now.name)) != now.code]


@dataclass(frozen=True)
class Checkpoint:
    """What checkpoint.npz holds beside its arrays."""

    counts: Counts
    finalists: list[Record]
    seconds: float
    history_bytes: int  # what lies past this in history.csv is not part of the checkpoint
    history_crc: int


class RunFolder:
    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self.manifest = path, manifest
        self._saved = Checkpoint(Counts(), [], 0.0, history_bytes=0, history_crc=0)

    @classmethod
    @contextmanager
    def create(cls, path: Path, manifest: Manifest) -> Iterator["RunFolder"]:
        """A new run folder, locked against other processes."""
        _refuse_occupied(path)
        make_folder(path)
        folder = cls(path, manifest)
        with folder.locked():
            _refuse_occupied(path)
            folder._write_json(RUN, manifest)
            yield folder

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        if not (path / RUN).is_file():
            reason = f"it has no {RUN}" if path.is_dir() else "there is no such folder"
            if (path / STUDY).is_file():
                reason = f"it holds a study, whose runs are in {path / 'runs'}"
            raise InputError(f"{path} is not a run folder: {reason}.")
        return cls(path, read_document(path / RUN, Manifest))

    @contextmanager
    def locked(self, patience: float = 0.0) -> Iterator[None]:
        with locked(self.path / LOCK, patience):
            for litter in self.path.glob(f".*{PARTIAL}"):
                litter.unlink()
            yield

    def reopen(self, budget: int) -> None:
        """Mark the run as unfinished, with this budget."""
        (self.path / RESULT).unlink(missing_ok=True)
        self.manifest = self.manifest.with_settings(budget=budget)
        self._write_json(RUN, self.manifest)

    def save_checkpoint(
        self, progress: Progress, rows: Sequence[Generation], seconds: float
    ) -> None:
        """The one save point. Of `rows` it keeps those that it lacks, up to `progress`.

        Interrupted at any point, it can be called again with the same rows.
        """
        counts, finalists, last = progress.counts, progress.finalists, self._saved
        text = self.append_history([row for row in rows if row.generation < counts.generations])
        size, crc = last.history_bytes + len(text), zlib.crc32(text, last.history_crc)
        arrays = {f"search.{name}": array for name, array in progress.search.items()}
        arrays["genomes"] = np.array([each.genome for each in finalists])
        saved = Checkpoint(counts, [each.record for each in finalists], seconds, size, crc)
        self._write_npz(CHECKPOINT, saved, arrays)
        self._saved = saved

    def load_checkpoint(self) -> tuple[Progress, float]:
        """The progress and the seconds that it took."""
        if not any((self.path / name).exists() for name in (CHECKPOINT, CHAMPION, RESULT)):
            return Progress(), 0.0  # killed before the first save
        saved, arrays = self._read_npz(CHECKPOINT, Checkpoint)
        with reading(self.path / HISTORY), (self.path / HISTORY).open("rb") as history:
            if zlib.crc32(history.read(saved.history_bytes)) != saved.history_crc:
                raise ValueError("it was cut short or edited")
        self._saved = saved
        with reading(self.path / CHECKPOINT):
            finalists = tuple(map(Champion, arrays.pop("genomes"), saved.finalists))
        search = {name.removeprefix("search."): array for name, array in arrays.items()}
        return Progress(saved.counts, search, finalists), saved.seconds

    def append_history(self, rows: Sequence[Generation]) -> bytes:
        """Write the rows that follow the checkpoint's right after those, and return the text."""
        offset, first = self._saved.history_bytes, self._saved.counts.generations
        lines = [row for row in rows if row.generation >= first]
        table = lines if offset else [Generation._fields, *lines]
        text = "".join(",".join(map(str, line)) + "\n" for line in table).encode()
        write_from(self.path / HISTORY, offset, text)
        return text

    def save_champion(self, champion: Champion) -> None:
        self._write_npz(CHAMPION, champion.record, {"genome": champion.genome})

    def load_champion(self) -> Champion:
        if not (self.path / CHAMPION).exists():
            raise InputError(
                f"{self.path} has no {CHAMPION}. If the run did not finish, `neurodev resume` it."
            )
        record, arrays = self._read_npz(CHAMPION, Record)
        with reading(self.path / CHAMPION):
            return Champion(arrays["genome"], record)

    def save_result(self, result: RunResult) -> None:
        self._write_json(RESULT, replace(result, out=Path()))

    def load_result(self) -> RunResult | None:
        path = self.path / RESULT
        return replace(read_document(path, RunResult), out=self.path) if path.exists() else None

    def load_history(self) -> Array:
        """A record for each generation."""
        with reading(self.path / HISTORY):
            kinds = [(name, float) for name in Generation._fields]
            return np.loadtxt(self.path / HISTORY, kinds, delimiter=",", skiprows=1, ndmin=1)

    def _write_json(self, name: str, content: Any) -> None:
        write_atomically(self.path / name, to_json(content).encode())

    def _write_npz(self, name: str, about: Any, arrays: Mapping[str, Array]) -> None:
        buffer, header = io.BytesIO(), to_json(about, settings=self.manifest.digest)
        np.savez(buffer, allow_pickle=False, about=np.array(header), **arrays)
        write_atomically(self.path / name, buffer.getvalue())

    def _read_npz(self, name: str, about: type[T]) -> tuple[T, dict[str, Array]]:
        path = self.path / name
        with reading(path), path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = str(arrays.pop("about"))
            parsed = parse(header, about, path)
            if json.loads(header)["settings"] != self.manifest.digest:
                raise ValueError(f"it belongs to other settings than those in {RUN}")
            return parsed, arrays


def is_free(path: Path) -> bool:
    """Whether a new run may be written here."""
    if not path.is_dir():
        return not path.exists()
    return all(file.name.endswith((LOCK, PARTIAL)) for file in path.iterdir())


def output_path(given: str | Path) -> Path:
    """A file that a command may write, refused early if it cannot or must not be."""
    path = Path(given)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write to {path}: name a file in a folder that exists.")
    target = path.resolve()
    if target.name.lower() in (*FILES, STUDY) and any(
        (target.parent / n).exists() for n in (RUN, STUDY)
    ):
        raise InputError(f"{path} is part of a run or a study. Choose another name.")
    return path


def _refuse_occupied(path: Path) -> None:
    if (path / RUN).exists():
        raise InputError(
            f"{path} already holds a run. Continue it with `neurodev resume`, or change --out."
        )
    if (path / STUDY).exists():
        raise InputError(f"{path} holds a study. Choose a new --out.")
    if not is_free(path):
        raise InputError(f"{path} exists and is not an empty folder. Choose a new --out.")
