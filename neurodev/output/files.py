"""Files that the user names for a command's output."""

from pathlib import Path

from neurodev.errors import InputError
from neurodev.storage.run_folder import FILES, RUN, STUDY


def output_path(given: str | Path) -> Path:
    """A file that a command may write, refused early if it cannot or must not be."""
    path = Path(given)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write to {path}: name a file in a folder that exists.")
    target = path.resolve()
    in_a_saved_folder = (target.parent / RUN).exists() or (target.parent / STUDY).exists()
    if target.name.lower() in (*FILES, STUDY) and in_a_saved_folder:
        raise InputError(f"{path} is part of a run or a study. Choose another name.")
    return path


def write_outputs(contents: dict[Path, bytes], force: bool) -> None:
    """Write all, through any link, pipe or device; or none, if one would replace other content."""
    for path, content in contents.items():
        if not force and _holds_something_else(path, content):
            raise InputError(
                f"{path} exists and holds something else. Choose another name, or add --force."
            )
    for path, content in contents.items():
        path.write_bytes(content)


def _holds_something_else(path: Path, content: bytes) -> bool:
    size = path.stat().st_size if path.is_file() else 0
    return size > 0 and (size != len(content) or path.read_bytes() != content)
