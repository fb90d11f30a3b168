"""Keeping a `report` folder current, without losing what a user put or edited there."""

import hashlib
import itertools
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from neurodev.storage.versioned_json import reading
from neurodev.util.files import LOCK, locked, make_folder, write_atomically

REPORT = "report"
SUPERSEDED = "superseded"
_PATIENCE_SECONDS = 60.0  # for another shard of the study
_LIST = ".written.json"  # the digest of each file, as it was written
_USUAL_FILES = ("index.html", "figures/*.pdf", "figures/*.svg", "tables/*.csv", "tables/*.tex")


def write_report(folder: Path, files: Mapping[Path, bytes]) -> None:
    """Make `files` the report of this run or study. An edited old file is set aside."""
    report = folder / REPORT
    digests = {path.relative_to(report).as_posix(): _digest(data) for path, data in files.items()}
    make_folder(report)
    with locked(report / LOCK, _PATIENCE_SECONDS):
        for path, digest in _written(report).items():
            if digest == _digest(path.read_bytes()):
                path.unlink()
        _set_aside(folder, {*_written(report), *(path for path in files if path.exists())})
        for path, content in {report / _LIST: json.dumps(digests).encode(), **files}.items():
            make_folder(path.parent)
            write_atomically(path, content)


def set_report_aside(folder: Path) -> None:
    """For when the results that it shows are about to be superseded."""
    if (folder / REPORT).is_dir():
        with locked(folder / REPORT / LOCK, _PATIENCE_SECONDS):
            _set_aside(folder, _written(folder / REPORT))


def _written(report: Path) -> dict[Path, str | None]:
    """The files of the last report that still exist, with their digests if it listed them."""
    found = [path for pattern in _USUAL_FILES for path in report.glob(pattern) if path.is_file()]
    if not (report / _LIST).exists():
        return dict.fromkeys(found)
    with reading(report / _LIST):
        listed = dict(json.loads((report / _LIST).read_bytes()))
    digests = {report / name: digest for name, digest in listed.items()}
    return {path: digests[path] for path in found if path in digests}


def _set_aside(folder: Path, paths: Iterable[Path]) -> None:
    places = (folder / SUPERSEDED / f"{REPORT}-{number}" for number in itertools.count(1))
    place = next(each for each in places if not each.exists())
    for path in paths:
        target = place / path.relative_to(folder / REPORT)
        make_folder(target.parent)
        path.rename(target)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
