"""Run folders. docs/run-folders.md describes the format."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from neurodev.config import Config
from neurodev.errors import InputError
from neurodev.files import PARTIAL, write_atomically, write_from
from neurodev.network import Array
from neurodev.progress import Champion, Counts, Progress, Record
from neurodev.reports import Generation, RunResult

T = TypeVar("T")
FORMAT = 1
RUN, HISTORY, CHECKPOINT = "run.json", "history.csv", "checkpoint.npz"
CHAMPION, RESULT, LOCK = "champion.npz", "result.json", ".lock"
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


@dataclass(frozen=True)
class Checkpoint:
    """What checkpoint.npz holds beside its arrays."""

    counts: Counts
    champion: Record | None
    seconds: float
    history_bytes: int  # what lies past this in history.csv is not part of the checkpoint
    history_crc: int


class RunFolder:
    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self.manifest = path, manifest
        self._saved = Checkpoint(Counts(), None, 0.0, history_bytes=0, history_crc=0)

    @classmethod
    @contextmanager
    def create(cls, path: Path, manifest: Manifest) -> Iterator["RunFolder"]:
        """A new run folder, locked against other processes."""
        _refuse_occupied(path)
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot create the folder {path}: {error.strerror}.") from None
        folder = cls(path, manifest)
        with folder.locked():
            _refuse_occupied(path)
            folder._write_json(RUN, manifest)
            yield folder

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        if not (path / RUN).is_file():
            reason = f"it has no {RUN}" if path.is_dir() else "there is no such folder"
            raise InputError(f"{path} is not a run folder: {reason}.")
        with _reading(path / RUN):
            return cls(path, _parse((path / RUN).read_bytes(), Manifest, path / RUN))

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = FileLock(self.path / LOCK, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"Another process is running in {self.path}.") from None
        try:
            for litter in self.path.glob(f".*{PARTIAL}"):
                litter.unlink()
            yield
        finally:
            with suppress(OSError):  # Windows keeps an open file, and filelock removes it there
                (self.path / LOCK).unlink()
            lock.release()

    def reopen(self, budget: int) -> None:
        """Mark the run as unfinished, with this budget."""
        (self.path / RESULT).unlink(missing_ok=True)
        self.manifest = replace(self.manifest, settings=self.manifest.settings | {"budget": budget})
        self._write_json(RUN, self.manifest)

    def save_checkpoint(
        self, progress: Progress, rows: Sequence[Generation], seconds: float
    ) -> None:
        """The one save point. Of `rows` it keeps those that it lacks, up to `progress`.

        Interrupted at any point, it can be called again with the same rows.
        """
        counts, champion, last = progress.counts, progress.champion, self._saved
        text = self.append_history([row for row in rows if row.generation < counts.generations])
        size, crc = last.history_bytes + len(text), zlib.crc32(text, last.history_crc)
        arrays = {f"search.{name}": array for name, array in progress.search.items()}
        if champion:
            arrays["genome"] = champion.genome
        saved = Checkpoint(counts, champion.record if champion else None, seconds, size, crc)
        self._write_npz(CHECKPOINT, saved, arrays)
        self._saved = saved

    def load_checkpoint(self) -> tuple[Progress, float]:
        """The progress and the seconds that it took."""
        if not any((self.path / name).exists() for name in (CHECKPOINT, CHAMPION, RESULT)):
            return Progress(), 0.0  # killed before the first save
        saved, arrays = self._read_npz(CHECKPOINT, Checkpoint)
        with _reading(self.path / HISTORY), (self.path / HISTORY).open("rb") as history:
            if zlib.crc32(history.read(saved.history_bytes)) != saved.history_crc:
                raise ValueError("it was cut short or edited")
        self._saved = saved
        with _reading(self.path / CHECKPOINT):
            champion = Champion(arrays.pop("genome"), saved.champion) if saved.champion else None
        search = {name.removeprefix("search."): array for name, array in arrays.items()}
        return Progress(saved.counts, search, champion), saved.seconds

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
        with _reading(self.path / CHAMPION):
            return Champion(arrays["genome"], record)

    def save_result(self, result: RunResult) -> None:
        self._write_json(RESULT, replace(result, out=Path()))

    def load_result(self) -> RunResult | None:
        path = self.path / RESULT
        if not path.exists():
            return None
        with _reading(path):
            return replace(_parse(path.read_bytes(), RunResult, path), out=self.path)

    def _write_json(self, name: str, content: Any) -> None:
        write_atomically(self.path / name, _to_json(content).encode())

    def _write_npz(self, name: str, about: Any, arrays: Mapping[str, Array]) -> None:
        buffer, header = io.BytesIO(), _to_json(about, settings=self.manifest.digest)
        np.savez(buffer, allow_pickle=False, about=np.array(header), **arrays)
        write_atomically(self.path / name, buffer.getvalue())

    def _read_npz(self, name: str, about: type[T]) -> tuple[T, dict[str, Array]]:
        path = self.path / name
        with _reading(path), path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = str(arrays.pop("about"))
            parsed = _parse(header, about, path)
            if json.loads(header)["settings"] != self.manifest.digest:
                raise ValueError(f"it belongs to other settings than those in {RUN}")
            return parsed, arrays


def is_free(path: Path) -> bool:
    """Whether a new run may be written here."""
    if not path.is_dir():
        return not path.exists()
    return all(file.name == LOCK or file.suffix == PARTIAL for file in path.iterdir())


def _refuse_occupied(path: Path) -> None:
    if (path / RUN).exists():
        raise InputError(
            f"{path} already holds a run. Continue it with `neurodev resume`, or change --out."
        )
    if not is_free(path):
        raise InputError(f"{path} exists and is not an empty folder. Choose a new --out.")


def _to_json(content: Any, **more: str) -> str:
    return json.dumps({"format": FORMAT, **more, **asdict(content)}, indent=2, default=str) + "\n"


def _parse(text: str | bytes, kind: type[T], path: Path) -> T:
    content = json.loads(text)
    if content["format"] != FORMAT:
        raise InputError(
            f"{path} has format {content['format']}, and this neurodev reads format {FORMAT}. "
            "Upgrade neurodev."
        )
    return TypeAdapter(kind).validate_python(content)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path} is damaged: {where}: {problem['msg']}.") from None
    except KeyError as error:
        raise InputError(f"{path} is damaged: it lacks {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (ValueError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged: {error}.") from None
