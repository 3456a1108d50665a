"""A model and a picture → what the picture says."""

from collections.abc import Iterable, Iterator
from itertools import islice
from types import ModuleType
from typing import TYPE_CHECKING

from paddle_mnist.errors import UserError
from paddle_mnist.pictures import Picture
from paddle_mnist.pictures.decode import path_of
from paddle_mnist.reading import by_glyph, by_line, whole
from paddle_mnist.reading.result import Item, Reading

if TYPE_CHECKING:
    from paddle_mnist.checkpoint import Predictor

__all__ = ["Item", "Reading", "read", "read_all"]

PICTURES_AT_ONCE = 64


def read(model: "Predictor", picture: Picture) -> Reading:
    """Read a path, bytes, a PIL image or an array. Raises UserError if it is no picture."""
    reading = next(read_all(model, [picture]))
    if reading.message:
        raise UserError(reading.message)
    return reading


def read_all(model: "Predictor", pictures: Iterable[Picture]) -> Iterator[Reading]:
    """Read pictures in order. One that cannot be opened gets the status "error"."""
    method = _method(model)
    remaining = iter(pictures)
    while True:
        # Of each picture only its small cut-outs are kept, so memory stays flat.
        readings, waiting = [], []
        for picture in islice(remaining, PICTURES_AT_ONCE):
            reading = Reading(path_of(picture))
            readings.append(reading)
            try:
                waiting.append((reading, method.cut(model, picture)))
            except UserError as error:
                reading.message = str(error)
        if not readings:
            return
        answers = iter(
            method.answer(model, [part for _, lines in waiting for line in lines for part in line])
        )
        for reading, lines in waiting:
            reading.lines = [[next(answers) for _ in line] for line in lines]
        yield from readings


def _method(model: "Predictor") -> ModuleType:
    """Each method has `cut`, from a picture to lines of parts, and `answer`, which reads parts."""
    if model.info.kind == "lines":
        return by_line
    knows_digits = set(model.info.class_names) <= set("0123456789")
    return by_glyph if model.info.kind == "handwriting" and knows_digits else whole
