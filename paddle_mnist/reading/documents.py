"""The files of a folder that can be read."""

import logging
import os
from pathlib import Path

from paddle_mnist.data.importers.parts import natural_key
from paddle_mnist.errors import UserError
from paddle_mnist.pictures import SUFFIXES

EXPLAINED = ".read.png"  # what `infer --explain` saves
MOST_NAMED = 20

log = logging.getLogger(__name__)


def pictures_in(given: str | os.PathLike) -> list[str]:
    """A file as it was typed, or the pictures and PDFs in and below a folder, with 2 before 10."""
    if not Path(given).is_dir():
        return [os.fspath(given)]
    paths: list[str] = []
    skipped: list[str] = []
    walk = os.walk(Path(given), onerror=lambda error: skipped.append(error.filename))
    for parent, folders, files in walk:
        closed = [name for name in folders if name[0] == "." or Path(parent, name).is_symlink()]
        folders[:] = [name for name in folders if name not in closed]
        skipped += [str(Path(parent, name)) for name in closed]
        for name in files:
            path = Path(parent, name)
            is_wanted = path.suffix.lower() in {*SUFFIXES, ".pdf"} and path.is_file()
            is_wanted &= not name.startswith(".") and not name.endswith(EXPLAINED)
            (paths if is_wanted else skipped).append(str(path))
    if skipped:
        names = [os.path.relpath(path, given) for path in sorted(skipped, key=natural_key)]
        more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        log.warning(
            "Skipped in %s, as hidden, linked or not a picture or PDF to read: %s%s",
            *(given, ", ".join(names[:MOST_NAMED]), more),
        )
    if not paths:
        raise UserError(f"{given} holds no pictures. Name a picture, or a folder that has some.")
    return sorted(paths, key=natural_key)
