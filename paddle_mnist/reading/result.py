"""What reading a picture gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Literal

import numpy as np

from paddle_mnist.pictures.boxes import Place, enclosing

SURE = 0.85  # The least confidence that counts as "ok".
DOUBTED = 0.5  # The most confidence left when the ink itself speaks against a reading.
SIGNS = ".,-"
UNKNOWN = "?"  # A letter or a scribble.

Status = Literal["ok", "unsure", "blank", "error"]


@dataclass(frozen=True)
class Item:
    """One digit, letter or product."""

    label: int
    box: Place
    probabilities: np.ndarray = field(repr=False)  # of each class

    @property
    def confidence(self) -> float:
        return float(self.probabilities[self.label])


@dataclass(frozen=True)
class Field:
    """One number, date or time, a table's cell, or the one thing that a picture shows."""

    text: str  # "" if nothing is written there
    confidence: float  # the chance that the text is right
    box: Place
    items: list[Item] = field(default_factory=list, repr=False)  # Signs stand in the text only.
    seen: list[np.ndarray] = field(default_factory=list, repr=False)  # what the network was given

    @property
    def status(self) -> Status:
        """A place that may or may not be empty is "unsure", not "blank"."""
        if self.confidence < SURE:
            return "unsure"
        return "ok" if self.text else "blank"

    def to_json(self) -> dict:
        return {
            "text": self.text,
            "status": self.status,
            "confidence": round(self.confidence, 4),
            "box": list(self.box),
        }


def joined(fields: Sequence[Field], separator: str = "") -> Field:
    """Several fields as one."""
    return Field(
        separator.join(each.text for each in fields),
        prod(each.confidence for each in fields),
        enclosing([each.box for each in fields]),
        [item for each in fields for item in each.items],
        [image for each in fields for image in each.seen],
    )


@dataclass(repr=False)
class Reading:
    """`text`, `status`, `confidence` and `items` sum up the fields in `lines`."""

    path: str | None = None
    lines: list[list[Field]] = field(default_factory=list)
    message: str | None = None  # why the picture could not be opened

    @property
    def fields(self) -> list[Field]:
        return [each for line in self.lines for each in line]

    @property
    def text(self) -> str:
        return "\n".join(" ".join(each.text for each in line) for line in self.lines)

    @property
    def items(self) -> list[Item]:
        return [item for each in self.fields for item in each.items]

    @property
    def seen(self) -> list[np.ndarray]:
        return [image for each in self.fields for image in each.seen]

    @property
    def confidence(self) -> float:
        """The chance that the whole text is right; 0 where nothing was read."""
        return prod(each.confidence for each in self.fields) if self.lines else 0.0

    @property
    def status(self) -> Status:
        if self.message:
            return "error"
        if not self.lines:
            return "blank"
        return "ok" if self.confidence >= SURE else "unsure"

    def to_json(self) -> dict:
        return {
            "path": self.path,
            "status": self.status,
            "text": self.text,
            "confidence": round(self.confidence, 4),
            "items": [
                {
                    "label": item.label,
                    "confidence": round(item.confidence, 4),
                    "box": list(item.box),
                }
                for item in self.items
            ],
            "fields": [each.to_json() for each in self.fields],
            **({"message": self.message} if self.message else {}),
        }

    def __repr__(self) -> str:
        return f"Reading({self.text!r}, {self.status}, confidence {self.confidence:.2f})"
