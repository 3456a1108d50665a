"""The reader's characters, and labels as rows of numbers."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum

import numpy as np

CLASS_NAMES = tuple("0123456789.,-?/:+=()%")  # New ones go last: class numbers are public.
UNKNOWN = "?"  # letters, Chinese characters, other marks and crossed-out writing
SIGNS = ".,-/:+=()%"


class Spelling(IntEnum):
    """How much of the writing a set's labels spell out."""

    EXACT = 0
    POINTS = 1  # A comma is labelled as a point.
    DIGITS = 2  # Signs are left out.

    @classmethod
    def of(cls, labels: Iterable[str]) -> "Spelling":
        used = set("".join(labels))
        return cls.EXACT if "," in used else cls.POINTS if used & set(SIGNS) else cls.DIGITS

    def spell(self, text: str) -> str:
        """The text as such a label has it. A run of unknown characters is one "?"."""
        if self is Spelling.POINTS:
            text = text.replace(",", ".")
        elif self is Spelling.DIGITS:
            text = "".join(character for character in text if character not in SIGNS)
        return re.sub(r"\?+", UNKNOWN, text)


def value_of(text: str) -> str:
    """The text less what no hand shows clearly, and no value depends on.

    A comma counts as a point, and the flourish that closes an amount, as in "120.-", is dropped.
    """
    return text.replace(",", ".").rstrip(".-=") or text


def label_row(
    text: str, spelling: Spelling, length: int, names: Sequence[str] = CLASS_NAMES
) -> np.ndarray:
    """int64 [1 + length]: the spelling, then the class numbers, padded with -1."""
    return np.array([spelling, *map(names.index, text), *[-1] * (length - len(text))], np.int64)
