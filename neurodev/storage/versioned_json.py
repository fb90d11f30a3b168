"""Versioned JSON documents, and the errors of reading files that may be damaged."""

import functools
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from neurodev.errors import InputError

T = TypeVar("T")
FORMAT = 1


def read_document(path: Path, kind: type[T]) -> T:
    with reading(path):
        return parse(path.read_bytes(), kind, path)


def to_json(content: Any, **more: str) -> str:
    return json.dumps({"format": FORMAT, **more, **asdict(content)}, indent=2, default=str) + "\n"


def parse(text: str | bytes, kind: type[T], path: Path) -> T:
    content = json.loads(text)
    if content["format"] != FORMAT:
        raise InputError(
            f"{path} has format {content['format']}, and this neurodev reads format {FORMAT}. "
            "Upgrade neurodev."
        )
    return cast(T, _adapter(kind).validate_python(content))


_adapter: Any = functools.cache(TypeAdapter)


@contextmanager
def reading(path: Path) -> Iterator[None]:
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
