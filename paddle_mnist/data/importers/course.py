"""The course's mnist.json.gz: [[images, labels], ...] for training, validation and test."""

from functools import partial

import numpy as np

from paddle_mnist.data import limits
from paddle_mnist.data.importers.file import CHUNK, File
from paddle_mnist.data.importers.parts import PartArrays, SetPart, Wanted, in_order_of_splits
from paddle_mnist.data.importers.values import to_images
from paddle_mnist.errors import UserError

EXPECTED = "Expected [[images, labels], ...], with a list of numbers for each picture."


def course_part(file: File) -> SetPart | None:
    start = file.start.translate(None, b" \t\r\n\0").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if not start.startswith(b"[[[["):
        return None
    return SetPart("course", file.path, file.relative, [file], partial(_read, file))


def _read(file: File, _: Wanted) -> PartArrays:
    from msgspec import DecodeError, Raw, json

    def as_images(pictures: list[Raw]) -> np.ndarray:
        images = np.empty((len(pictures), *np.shape(json.decode(pictures[0]))), np.float32)
        for image, text in zip(images, pictures, strict=True):
            image[:] = np.array(json.decode(text), np.float32).reshape(image.shape)
        return to_images(images)

    try:
        # Raw leaves each picture as text for now. As Python's numbers, a pixel takes 32 bytes.
        pairs = json.decode(_content(file), type=list[tuple[list[Raw], list]])
        images = [as_images(pictures) for pictures, _ in pairs]
        return in_order_of_splits(images, [np.array(labels) for _, labels in pairs], file.relative)
    except (DecodeError, ValueError, TypeError, LookupError, OverflowError, RecursionError):
        raise UserError(f"it is cut off, uneven or not all numbers. {EXPECTED}") from None


def _content(file: File) -> bytearray:
    """The text in UTF-8, within the limits."""
    file.check_whole()
    content, lists = bytearray(), 0
    with file.open_text() as text:
        while chunk := text.read(CHUNK):
            content += chunk.encode()
            lists += chunk.count("[")
            limits.check_count(lists, limits.MAX_ROWS, "lists")
            unclosed = len(content) - content.rfind(b"]")
            limits.check_count(unclosed, limits.MAX_ROW_LENGTH, "characters in a list")
    return content
