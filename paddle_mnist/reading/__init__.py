"""A model and a picture → what the picture says."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from paddle_mnist.errors import UserError
from paddle_mnist.pictures import Picture
from paddle_mnist.pictures.decode import path_of
from paddle_mnist.reading.by_glyph import GlyphRecogniser
from paddle_mnist.reading.by_line import LineRecogniser
from paddle_mnist.reading.recogniser import Recogniser
from paddle_mnist.reading.result import Field, Item, Reading
from paddle_mnist.reading.whole import ObjectRecogniser

if TYPE_CHECKING:
    from paddle_mnist.checkpoint import Predictor

__all__ = ["Field", "Item", "Reading", "read", "read_all", "recogniser_for"]

PICTURES_AT_ONCE = 64


def read(model: "Predictor", picture: Picture) -> Reading:
    """Read a path, bytes, a PIL image or an array. Raises UserError if it is no picture."""
    reading = next(read_all(model, [picture]))
    if reading.message:
        raise UserError(reading.message)
    return reading


def read_all(model: "Predictor", pictures: Iterable[Picture]) -> Iterator[Reading]:
    """Read pictures in order. One that cannot be opened gets the status "error"."""
    recogniser, remaining = recogniser_for(model), iter(pictures)
    while readings := _read_batch(recogniser, islice(remaining, PICTURES_AT_ONCE)):
        yield from readings


def recogniser_for(model: "Predictor") -> Recogniser:
    if model.info.kind == "lines":
        return LineRecogniser(model)
    if model.info.kind == "handwriting" and set(model.info.class_names) <= set("0123456789"):
        return GlyphRecogniser(model)
    return ObjectRecogniser(model)


def _read_batch(recogniser: Recogniser, pictures: Iterable[Picture]) -> list[Reading]:
    """The stages in order: find the fields of each picture, read them all, hand them back."""
    readings, found = [], []
    for picture in pictures:  # Only small cut-outs are kept of each, so memory stays flat.
        reading = Reading(path_of(picture))
        readings.append(reading)
        try:
            found.append((reading, recogniser.find(picture)))
        except UserError as error:
            reading.message = str(error)
    pieces = [piece for _, lines in found for line in lines for piece in line]
    fields = iter(recogniser.read(pieces))
    for reading, lines in found:
        reading.lines = [[next(fields) for _ in line] for line in lines]
    return readings
