"""The course's mnist.json.gz: [[images, labels], ...] for training, validation and test."""

import io
import re
from functools import partial
from typing import IO, Any

import numpy as np

from paddle_mnist.data import limits
from paddle_mnist.data.importers.file import CHUNK, File
from paddle_mnist.data.importers.parts import Arrays, Part, Split, split_of
from paddle_mnist.data.importers.values import compact
from paddle_mnist.errors import UserError

INNERMOST_LIST = re.compile(r"\[[^\[\]]*\]")
EXPECTED = "Expected [[images, labels], ...], with a list of numbers for each picture."


def course_part(file: File) -> Part | None:
    start = file.start.translate(None, b" \t\r\n\0").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if not start.startswith(b"[[[["):
        return None
    return Part("course", file.path, file.relative, [file], partial(_read, file))


def _read(file: File) -> Arrays:
    file.check_whole()
    arrays: Arrays = {}
    with file.open_text() as text:
        try:
            pairs, rows = _parse(text)
            splits: dict[int, list[Split]] = {
                1: [split_of(file.relative)],
                2: ["train", "test"],
                3: ["train", "validation", "test"],
            }
            for split, (images, labels) in zip(splits[len(pairs)], pairs, strict=True):
                keys = np.array(images)
                stacked = np.stack([rows[key] for key in keys.ravel()])
                arrays[split, "images"] = stacked.reshape(*keys.shape, -1)
                arrays[split, "labels"] = np.array(
                    [rows[key] for key in labels] if isinstance(labels, list) else rows[labels]
                )
        except (ValueError, TypeError, LookupError, OverflowError):
            raise UserError(f"it is cut off, uneven or not all numbers. {EXPECTED}") from None
    return arrays


def _parse(text: IO[str]) -> tuple[Any, dict[str, np.ndarray]]:
    """The JSON with each innermost list replaced by a key, and those lists as arrays by key.

    json.load would make a Python object of every pixel, at 32 bytes each.
    """
    from pydantic_core import from_json  # several times faster than json.loads on numbers

    rows: dict[str, np.ndarray] = {}

    def set_aside(match: re.Match[str]) -> str:
        key = str(len(rows))
        rows[key] = compact(np.array(from_json(match[0]), np.float32))
        return f'"{key}"'

    outline, rest = io.StringIO(), ""
    while chunk := text.read(CHUNK):
        whole, bracket, rest = (rest + chunk).rpartition("]")
        outline.write(INNERMOST_LIST.sub(set_aside, whole + bracket))
        limits.check_count(len(rows), limits.MAX_ROWS, "lists")
        limits.check_count(len(rest), limits.MAX_ROW_LENGTH, "characters in a list")
        if outline.tell() > 100 * len(rows) + CHUNK:
            raise ValueError("mostly other things than lists")
    return from_json(outline.getvalue() + rest), rows
