"""Writing files so that nothing is ever half written or written over."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from paddle_mnist.errors import UserError


def write_atomically(path: Path, content: bytes | str) -> None:
    """After any failure, `path` holds either what it held before or all of `content`."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise UserError(f"Could not write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def new_folder(parent: Path, stem: str, taken_in: Path | None = None) -> Path:
    """Make `parent/stem-N`, with a number that no folder in `parent` or `taken_in` has yet."""
    parent.mkdir(parents=True, exist_ok=True)
    siblings = [*parent.iterdir(), *(taken_in.glob("*") if taken_in else ())]
    matches = (re.fullmatch(rf"{re.escape(stem)}-(\d+)", path.name) for path in siblings)
    numbers = count(max((int(match[1]) for match in matches if match), default=0) + 1)
    while not claim(folder := parent / f"{stem}-{next(numbers)}"):
        pass
    return folder


def claim(folder: Path) -> bool:
    """Make the folder. Of several processes that try at once, exactly one gets True."""
    try:
        folder.mkdir(parents=True)
    except FileExistsError:
        return False
    return True


def empty_folder(folder: Path) -> Path:
    """The folder that the user named for new results, which must hold nothing yet."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not an empty folder. Choose another --output.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def results_folder(output: str | Path | None, stem: str) -> Path:
    """The user's choice, or else a new folder under `output/`."""
    return empty_folder(Path(output)) if output else new_folder(Path("output"), stem)


@contextmanager
def ascii_scratch_folder() -> Iterator[Path]:
    """On Windows, Paddle opens only ASCII paths, and the usual one holds the user's name."""
    places = [tempfile.gettempdir(), os.environ.get("PUBLIC"), os.environ.get("PROGRAMDATA")]
    usable = (place for place in places if place and place.isascii() and os.access(place, os.W_OK))
    with tempfile.TemporaryDirectory(dir=next(usable, None)) as folder:
        yield Path(folder)
