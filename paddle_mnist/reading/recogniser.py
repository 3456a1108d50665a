"""What every way of reading has in common."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

import numpy as np

from paddle_mnist.pictures import Picture
from paddle_mnist.reading.result import Field, joined

Piece = TypeVar("Piece")


class Recogniser(Protocol[Piece]):
    """Finding and reading are two steps, so that many pictures share a batch of the network."""

    @property
    def adviser(self) -> "Recogniser":
        """Who is asked which way up a table is."""
        return self

    def find(self, picture: Picture) -> list[list[Piece]]:
        """Lines of small cut-outs, one for each field."""

    def read(self, pieces: list[Piece], /) -> list[Field]:
        """One field for each cut-out."""

    def read_pages(self, found: Sequence[list[list[Piece]]]) -> list[list[list[Field]]]:
        """The lines of fields of several pictures, from what `find` gave for each."""
        fields = iter(self.read([piece for lines in found for line in lines for piece in line]))
        return [[[next(fields) for _ in line] for line in lines] for lines in found]

    def read_crops(self, crops: Sequence[np.ndarray]) -> list[Field]:
        """One field for each uint8 crop, such as a table's cell. Boxes are in the crop's pixels."""
        pages, fields = self.read_pages([self.find(crop) for crop in crops]), []
        for crop, lines in zip(crops, pages, strict=True):
            box = 0, 0, crop.shape[1], crop.shape[0]
            words = [word for line in lines for word in line]
            fields.append(replace(joined(words, " "), box=box) if words else Field("", 1, box))
        return fields
