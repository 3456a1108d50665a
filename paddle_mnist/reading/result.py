"""What reading a picture gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Literal

import numpy as np

from paddle_mnist.data.lines.alphabet import UNKNOWN
from paddle_mnist.pictures.boxes import Place, enclosing
from paddle_mnist.pictures.cuts import Cut

SURE = 0.85  # The least confidence that counts as "ok".
SURE_IN_TABLE = 0.97  # Among a sheet's hundreds of marks, a wrong one that is "ok" is never found.
DOUBTED = 0.5  # The most confidence left when the ink itself speaks against a reading.
MOSTLY_WORDS = 0.6  # of its written cells; the reader takes a few names for numbers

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
    cut: Cut | None = field(default=None, repr=False, compare=False)  # how it looks, upright
    sure_from: float = field(default=SURE, repr=False)  # the confidence that makes it "ok"

    @property
    def status(self) -> Status:
        """A place that may or may not be empty is "unsure", not "blank"."""
        if self.confidence < self.sure_from:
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


def are_words(cells: Sequence[Field]) -> bool:
    """Whether a row or column holds names or headings rather than numbers."""
    words = sum(cell.text == UNKNOWN for cell in cells)
    return words >= max(2, MOSTLY_WORDS * sum(bool(cell.text) for cell in cells))


@dataclass(frozen=True)
class Table:
    """Every row has a cell for every column. A merged cell's text is in its top-left place."""

    box: Place
    rows: list[list[Field]]
    after: int = 0  # how many lines of loose fields stand above it
    is_one_field: bool = False  # It is only boxes, a digit in each, and so among the fields too.

    @property
    def texts(self) -> list[list[str]]:
        return [[cell.text for cell in row] for row in self.rows]

    @property
    def doubts(self) -> set[tuple[int, int]]:
        """Row and column of each cell to check: the unsure ones, but for names and headings."""
        names = [are_words(column) for column in zip(*self.rows, strict=True)]
        has_heading = are_words(self.rows[0])
        return {
            (y, x)
            for y, row in enumerate(self.rows)
            for x, cell in enumerate(row)
            if cell.status == "unsure"
            and not (cell.text == UNKNOWN and (names[x] or (y == 0 and has_heading)))
        }

    def to_json(self) -> dict:
        return {"box": list(self.box), "rows": [[c.to_json() for c in row] for row in self.rows]}


@dataclass(repr=False)
class Reading:
    """One page. `text`, `status`, `confidence` and `items` sum up its `lines` and `tables`."""

    path: str | None = None
    lines: list[list[Field]] = field(default_factory=list)  # what is written outside the tables
    message: str | None = None  # why the page could not be opened
    page: int = 1
    tables: list[Table] = field(default_factory=list)
    turned: int = 0  # degrees anticlockwise, to make it upright; boxes are not turned

    @property
    def fields(self) -> list[Field]:
        return [each for line in self.lines for each in line]

    @property
    def doubtful_fields(self) -> list[Field]:
        """The fields to check: the unsure ones, but for the titles and notes around a table."""
        has_tables = any(not table.is_one_field for table in self.tables)
        unsure = (each for each in self.fields if each.status == "unsure")
        return [each for each in unsure if not (has_tables and UNKNOWN in each.text)]

    @property
    def written(self) -> list[Field]:
        """The fields, and the cells that are not blank, from top to bottom."""
        return [each for _, row in self._rows() for each in row if each.status != "blank"]

    @property
    def text(self) -> str:
        """Spaces part the fields of a line, and tabs the cells of a row."""
        return "\n".join(between.join(each.text for each in row) for between, row in self._rows())

    @property
    def items(self) -> list[Item]:
        return [item for each in self.written for item in each.items]

    @property
    def seen(self) -> list[np.ndarray]:
        return [image for each in self.written for image in each.seen]

    @property
    def confidence(self) -> float:
        """The chance that the whole text is right; 0 where nothing was read."""
        written = self.written
        return prod(each.confidence for each in written) if written else 0.0

    @property
    def status(self) -> Status:
        if self.message:
            return "error"
        if not self.written:
            return "blank"
        are_all_ok = all(each.status == "ok" for each in self.written)
        return "ok" if are_all_ok and self.confidence >= SURE else "unsure"

    def _rows(self) -> list[tuple[str, list[Field]]]:
        rows = [(" ", line) for line in self.lines]
        for table in reversed(self.tables):
            if not table.is_one_field:
                rows[table.after : table.after] = [("\t", row) for row in table.rows]
        return rows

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
            "page": self.page,
            "fields": [each.to_json() for each in self.fields],
            "tables": [table.to_json() for table in self.tables],
            **({"message": self.message} if self.message else {}),
        }

    def __repr__(self) -> str:
        return f"Reading({self.text!r}, {self.status}, confidence {self.confidence:.2f})"
