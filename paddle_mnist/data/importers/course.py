"""The course's mnist.json.gz: [[images, labels], ...] for training, validation and test."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import IO

import numpy as np

from paddle_mnist.data import limits
from paddle_mnist.data.importers.file import File
from paddle_mnist.data.importers.parts import PartArrays, SetPart, Wanted, in_order_of_splits
from paddle_mnist.errors import UserError

EXPECTED = "Expected [[images, labels], ...], with a list of numbers for each picture."
DEEPEST = 6  # lists within lists: splits, pair, pictures, channel, rows, pixels


def course_part(file: File) -> SetPart | None:
    start = file.start.translate(None, b" \t\r\n\0").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if not start.startswith(b"[[[["):
        return None
    return SetPart("course", file.path, file.relative, [file], partial(_read, file))


def _read(file: File, _: Wanted) -> PartArrays:
    from ijson import JSONError

    file.check_whole()
    with file.open_text() as text:
        try:
            # Pictures and labels differ in shape, so each run of one shape is one of the lists.
            arrays = [np.stack(list(run)) for _, run in groupby(_entries(text), np.shape)]
            return in_order_of_splits(arrays[::2], arrays[1::2], file.relative)
        except (JSONError, ValueError, TypeError, OverflowError):
            raise UserError(f"it is cut off, uneven or not all numbers. {EXPECTED}") from None


def _entries(text: IO[str]) -> Iterator[np.ndarray]:
    """Each picture and label in turn. json.load would keep every pixel, at 32 bytes each."""
    import ijson

    entries = ijson.sendable_list()
    parser = ijson.items_coro(entries, "item.item.item", use_float=True)
    count = length = depth = 0
    while piece := text.read(4096):
        parser.send(piece.encode())
        count += len(entries)
        length = 0 if entries else length + len(piece)
        depth += piece.count("[") + piece.count("{") - piece.count("]")
        limits.check_count(count, limits.MAX_ROWS, "pictures and labels")
        limits.check_count(length, limits.MAX_ROW_LENGTH, "characters in a list")
        limits.check_count(depth, DEEPEST, "lists inside one another")
        yield from (np.array(entry, np.float32) for entry in entries)
        entries.clear()
    parser.close()
